#include "test/kernels/random_graph.h"

#include <math.h>
#include <string.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/graph/edit.h"

#define PICK(b, ...)                                                                               \
	((const int32_t[]){                                                                        \
		__VA_ARGS__ })[between(b, 0, sizeof((int32_t[]){ __VA_ARGS__ }) / 4 - 1)]

struct graph_builder {
	uint64_t *state;
	struct qp_graph *graph;
	/* The latest result, and an earlier one for a second operand. */
	int current, earlier;
	/* The shape that the next layer sees in the latest result. */
	int32_t shape[4];
	/* While branches are built, windows keep the shape and the sum takes both. */
	bool branching;
	/* The type of a convolution's result. */
	enum qplug_type wanted;
};

int32_t random_between(uint64_t *state, int32_t low, int32_t high)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (int32_t)(low +
	                 (int64_t)((*state >> 32) * (uint64_t)((int64_t)high - low + 1) >> 32));
}

void random_bytes(uint64_t *state, int8_t *bytes, size_t count)
{
	int style = random_between(state, 0, 9);

	for (size_t i = 0; i < count; i++) {
		int32_t noise = random_between(state, INT8_MIN, INT8_MAX);

		bytes[i] = (int8_t)(style == 0   ? INT8_MIN
		                    : style == 1 ? INT8_MAX
		                    : style == 2 ? (noise < 0 ? INT8_MIN : INT8_MAX)
		                                 : noise);
	}
}

static int32_t between(const struct graph_builder *b, int32_t low, int32_t high)
{
	return random_between(b->state, low, high);
}

static int32_t zero_point(const struct graph_builder *b)
{
	return PICK(b, -128, -128, 127, 0, between(b, -128, 127), between(b, -30, 30));
}

static struct qp_range range(const struct graph_builder *b)
{
	int32_t zero = zero_point(b);

	return (struct qp_range){ zero, PICK(b, INT8_MIN, zero, between(b, INT8_MIN, zero)),
		                  PICK(b, INT8_MAX, INT8_MAX, between(b, zero, INT8_MAX)) };
}

/* Near `real`, unless `wild`. Short multipliers make exact ties. */
static struct qp_rescale rescale(const struct graph_builder *b, double real, bool wild)
{
	struct qp_rescale result = { between(b, 1 << 30, INT32_MAX), ilogb(real) + 1 };

	if (wild) {
		result.multiplier = PICK(b, 0, 1 << 30, 3 << 29, INT32_MAX, result.multiplier);
		result.exponent = PICK(b, result.exponent, result.exponent, between(b, -31, 31));
	}
	return result;
}

static int32_t channel_count(const struct graph_builder *b)
{
	return PICK(b, 1, 3, 4, 8, 8, 16, 16, 24, 32, 40, 48, 64, 80, between(b, 1, 20),
	            between(b, 60, 70), between(b, 1, 140));
}

static struct qp_window input_window(const struct graph_builder *b)
{
	const int32_t *shape = b->shape;

	return (struct qp_window){ shape[0],
		                   { shape[1], shape[2], shape[3] },
		                   { shape[1], shape[2], shape[3] },
		                   { 1, 1, 1, 0 },
		                   { 1, 1, 1, 0 } };
}

static void add(struct graph_builder *b, struct qp_layer layer, int32_t batch, struct qp_extent out)
{
	layer.operator_name = "RANDOM";
	layer.operator_index = b->graph->layer_count;
	qp_layer_connect(&layer, b->current, qp_graph_add_tensor(b->graph, QPLUG_INT8, batch, out));
	layer.input_count = qp_layer_kernel(&layer)->input_count;
	qp_graph_append(b->graph, &layer);
	if (between(b, 0, 1))
		b->earlier = b->current;
	b->current = layer.outputs[0];
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}

static void retype(const struct graph_builder *b, int tensor, enum qplug_type type)
{
	b->graph->tensors[tensor].type = type;
	b->graph->tensors[tensor].bytes *= qplug_type_bytes(type);
}

/* Keeps the low bytes, which show any difference. */
static void add_narrowing(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_tensor *in = &b->graph->tensors[b->current];
	const struct qp_cast p = { qp_tensor_elements(in), (enum qp_type)in->type, QP_INT8, 0 };

	add(b, (struct qp_layer){ .kernel = QP_CAST, .cast = p }, w.batch, w.in);
	b->earlier = b->current;
}

static int add_constant(const struct graph_builder *b, enum qplug_type type, int32_t batch,
                        struct qp_extent extent)
{
	const int tensor = qp_graph_add_tensor(b->graph, type, batch, extent);
	int8_t *data = qp_allocate(&b->graph->memory, b->graph->tensors[tensor].bytes, 1);

	random_bytes(b->state, data, b->graph->tensors[tensor].bytes);
	b->graph->tensors[tensor].data = data;
	return tensor;
}

static struct qp_axis axis(const struct graph_builder *b, int32_t in, bool dilates, int32_t *out)
{
	struct qp_axis axis = { PICK(b, 1, 3, 3, 3, between(b, 1, 9)), PICK(b, 1, 1, 1, 2, 2, 3),
		                dilates ? PICK(b, 1, 1, 1, 1, 2, 3) : 1, 0 };
	if (b->branching)
		axis.stride = 1;
	if (dilates && !between(b, 0, 40))
		axis.dilation = PICK(b, 100, 3000, 50000);
	int32_t span = (axis.kernel - 1) * axis.dilation + 1;

	if (span <= in && !b->branching && !between(b, 0, 2)) {
		*out = (in - span) / axis.stride + 1;
		return axis;
	}
	*out = (in + axis.stride - 1) / axis.stride;
	axis.pad = qp_clamp((*out - 1) * axis.stride + span - in, 0, INT32_MAX) / 2;
	return axis;
}

/* The same layer, from int8 or int16 to the type that the builder wants. */
static void widen(struct graph_builder *b, struct qp_conv *p, struct qp_rescale *rescales)
{
	const int32_t channels = p->window.out.channels;
	int64_t *bias = qp_allocate(&b->graph->memory, channels, sizeof(*bias));

	p->in_type = (enum qp_type)b->graph->tensors[b->current].type;
	p->out_type = (enum qp_type)b->wanted;
	p->out = (struct qp_range){ 0, PICK(b, INT16_MIN, 0), PICK(b, INT16_MAX, INT16_MAX, 6000) };
	if (p->out_type == QP_INT32)
		p->out = (struct qp_range){ 0, INT32_MIN, INT32_MAX };
	for (int32_t c = 0; c < channels; c++) {
		bias[c] = (int64_t)p->bias[c] * 256;
		if (p->out_type == QP_INT32)
			rescales[c] = (struct qp_rescale){ 1 << 30, 1 };
		else if (p->in_type == QP_INT8)
			rescales[c].exponent = qp_clamp(rescales[c].exponent + 8, -31, 31);
	}
	if (p->in_type == QP_INT8)
		return;
	p->in_zero = p->weight_zero = 0;
	if (between(b, 0, 3)) {
		p->wide_bias = bias;
		p->bias = NULL;
	}
}

static void add_weights(struct graph_builder *b, struct qp_layer layer)
{
	struct qp_conv *p = &layer.conv;
	const int32_t channels = p->window.out.channels;
	const size_t count = qp_layer_weight_count(&layer);
	int8_t *weights = qp_allocate(&b->graph->memory, count, 1);
	int32_t *bias = qp_allocate(&b->graph->memory, channels, sizeof(*bias));
	struct qp_rescale *rescales = qp_allocate(&b->graph->memory, channels, sizeof(*rescales));
	const double spread = 128 * sqrt((double)count / channels);
	const int32_t wild_in = PICK(b, 1, 50, 100000, 100000);
	const int32_t dead_in = PICK(b, 1, 100000, 100000);

	random_bytes(b->state, weights, count);
	for (int32_t c = 0; c < channels; c++) {
		bool wild = !between(b, 0, wild_in);

		bias[c] = wild && !between(b, 0, 3) ? between(b, INT32_MIN, INT32_MAX)
		                                    : between(b, -50, 50) * (int32_t)spread;
		rescales[c] = between(b, 0, dead_in) ? rescale(b, 1 / spread, wild)
		                                     : (struct qp_rescale){ 0 };
	}
	p->weights = weights;
	p->bias = bias;
	p->rescales = rescales;
	p->out = range(b);
	p->weight_zero = between(b, 0, 3) ? 0 : zero_point(b);
	if (b->wanted != QPLUG_INT8)
		widen(b, p, rescales);
	if (p->weight_zero)
		layer.kernel = layer.kernel == QP_DEPTHWISE        ? QP_OFFSET_DEPTHWISE
		               : layer.kernel == QP_TRANSPOSE_CONV ? QP_OFFSET_TRANSPOSE_CONV
		                                                   : QP_OFFSET_CONV;
	add(b, layer, p->window.batch, p->window.out);
	retype(b, b->current, b->wanted);
}

static void add_pad(struct graph_builder *b, int32_t value)
{
	struct qp_window w = input_window(b);
	struct qp_pad pad = { { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
		              { 0, 0, 0, between(b, 0, 2), between(b, 0, 2) },
		              { 0, 0, 0, between(b, 0, 2), between(b, 0, 2) },
		              value };

	w.out.height += pad.before[3] + pad.after[3];
	w.out.width += pad.before[4] + pad.after[4];
	add(b, (struct qp_layer){ .kernel = QP_PAD, .pad = pad }, w.batch, w.out);
}

static void add_convolution(struct graph_builder *b, enum qp_kernel_id kernel, int32_t in_zero)
{
	if (!b->branching && b->wanted == QPLUG_INT8 && !between(b, 0, 5))
		add_pad(b, PICK(b, in_zero, in_zero, 1));
	struct qp_conv p = { input_window(b), .groups = 1, .in_zero = in_zero };
	struct qp_window *w = &p.window;

	w->out.channels = channel_count(b);
	if (kernel == QP_DEPTHWISE) {
		p.groups = w->in.channels;
		w->out.channels =
			p.groups * (p.groups < 20 && !b->branching ? PICK(b, 1, 1, 1, 2, 3, 8) : 1);
	} else if (kernel == QP_CONV && !between(b, 0, 2)) {
		for (p.groups = between(b, 1, 8); w->in.channels % p.groups;)
			p.groups--;
		w->out.channels = (w->out.channels + p.groups - 1) / p.groups * p.groups;
	}
	if (kernel != QP_FULLY_CONNECTED) {
		w->y = axis(b, w->in.height, true, &w->out.height);
		w->x = axis(b, w->in.width, true, &w->out.width);
	}
	add_weights(b, (struct qp_layer){ .kernel = kernel, .conv = p });
}

static void add_transposed(struct graph_builder *b)
{
	struct qp_conv p = { input_window(b), .groups = 1, .in_zero = zero_point(b) };
	struct qp_window *w = &p.window;

	w->y = (struct qp_axis){ between(b, 1, 4), between(b, 1, 2), 1, 0 };
	w->x = (struct qp_axis){ between(b, 1, 5), between(b, 1, 3), 1, 0 };
	w->y.pad = between(b, 0, w->y.kernel / 2);
	w->x.pad = between(b, 0, w->x.kernel / 2);
	w->out = (struct qp_extent){ w->in.height * w->y.stride + between(b, 0, 1),
		                     w->in.width * w->x.stride + between(b, 0, 2),
		                     between(b, 1, 17) };
	add_weights(b, (struct qp_layer){ .kernel = QP_TRANSPOSE_CONV, .conv = p });
}

static void add_pool(struct graph_builder *b, enum qp_kernel_id kernel)
{
	struct qp_pool p = { input_window(b), range(b) };

	if (kernel == QP_AVERAGE_POOL && between(b, 0, 1))
		kernel = QP_UNSIGNED_AVERAGE_POOL;
	p.window.y = axis(b, p.window.in.height, false, &p.window.out.height);
	p.window.x = axis(b, p.window.in.width, false, &p.window.out.width);
	add(b, (struct qp_layer){ .kernel = kernel, .pool = p }, p.window.batch, p.window.out);
}

static void add_mean(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_mean p = { { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
		             PICK(b, 8, 16, 24, 24, 32, 40),
		             zero_point(b),
		             zero_point(b),
		             { 0 } };
	const struct qp_extent out = { p.reduced & 8 ? 1 : w.in.height,
		                       p.reduced & 16 ? 1 : w.in.width,
		                       p.reduced & 32 ? 1 : w.in.channels };

	p.rescale = rescale(b,
	                    (double)w.batch * out.height * out.width * out.channels /
	                            (double)b->graph->tensors[b->current].bytes,
	                    !between(b, 0, 3));
	add(b, (struct qp_layer){ .kernel = QP_MEAN, .mean = p }, w.batch, out);
}

/* An earlier result of the same size, or a constant that broadcasts along some axes. */
static int second_operand(struct graph_builder *b, const int32_t *shape, int32_t *strides)
{
	int32_t own[QP_MAX_RANK];
	int tensor = b->earlier;

	memcpy(own, shape, sizeof(own));
	if (b->graph->tensors[tensor].bytes != b->graph->tensors[b->current].bytes ||
	    (!b->branching && !between(b, 0, 3))) {
		for (int i = 2; i < QP_MAX_RANK; i++)
			own[i] = between(b, 0, 1) ? own[i] : 1;
		tensor = add_constant(b, QPLUG_INT8, own[2],
		                      (struct qp_extent){ own[3], own[4], own[5] });
	}
	for (int i = 0; i < QP_MAX_RANK; i++)
		strides[i] = own[i] > 1 ? qp_dense_box(own).strides[i] : 0;
	return tensor;
}

static void add_binary(struct graph_builder *b, enum qp_kernel_id kernel)
{
	const struct qp_window w = input_window(b);
	const bool sums = kernel == QP_ADD || kernel == QP_SUB, wild = !between(b, 0, 3);
	struct qp_layer layer = { .kernel = kernel,
		                  .binary = { .shape = { 1, 1, w.batch, w.in.height, w.in.width,
		                                         w.in.channels },
		                              .out = range(b) } };
	struct qp_binary *p = &layer.binary;

	memcpy(p->a.strides, qp_dense_box(p->shape).strides, sizeof(p->shape));
	layer.inputs[1] = second_operand(b, p->shape, p->b.strides);
	p->a.zero = zero_point(b);
	p->b.zero = zero_point(b);
	p->a.rescale = sums ? (struct qp_rescale){ 1 << 30, 0 } : rescale(b, 1, wild);
	p->b.rescale = wild ? p->a.rescale : rescale(b, 0.25 / between(b, 1, 4), false);
	p->rescale = rescale(b, sums ? ldexp(1, -QP_ADD_SHIFT) : 0.01, wild);
	add(b, layer, w.batch, w.in);
}

static void add_lookup(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	uint8_t *table = qp_allocate(&b->graph->memory, QP_BYTE_VALUES, 1);
	const bool toggles = !between(b, 0, 3);

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		table[i] = (uint8_t)(toggles ? i ^ 0x80 : between(b, 0, UINT8_MAX));
	add(b,
	    (struct qp_layer){ .kernel = QP_LOOKUP,
	                       .lookup = { (int32_t)b->graph->tensors[b->current].bytes, table } },
	    w.batch, w.in);
}

/* Perhaps combined with its own input, as in x * LOGISTIC(x). */
static void add_table(struct graph_builder *b)
{
	const int input = b->current;

	add_lookup(b);
	if (between(b, 0, 1)) {
		b->earlier = input;
		add_binary(b, between(b, QP_ADD, QP_PRELU));
	}
}

/* Along the channels of each pixel, or along longer runs. */
static void add_arg_max(struct graph_builder *b)
{
	const int32_t bytes = (int32_t)b->graph->tensors[b->current].bytes;
	const int32_t outer = b->shape[0] * PICK(b, 1, b->shape[1], b->shape[1] * b->shape[2]);
	const int32_t inner = PICK(b, 1, b->shape[3]);
	const struct qp_arg_max p = { { outer, bytes / outer / inner, inner },
		                      QP_INT8,
		                      PICK(b, QP_INT32, QP_INT64),
		                      between(b, 0, 1) };

	add(b, (struct qp_layer){ .kernel = QP_ARG_MAX, .arg_max = p }, 1,
	    (struct qp_extent){ outer, 1, inner });
	retype(b, b->current, (enum qplug_type)p.index_type);
}

/* Out to floats and back, with a scale that makes many ties or with any other. */
static void add_floats(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_convert p = { (int32_t)b->graph->tensors[b->current].bytes,
		                (float)between(b, 1, 1000) / 997, zero_point(b) };
	const int earlier = b->earlier;

	add(b, (struct qp_layer){ .kernel = QP_DEQUANTIZE, .convert = p }, w.batch, w.in);
	retype(b, b->current, QPLUG_FLOAT32);
	p.scale *= between(b, 0, 1) ? 2 : (float)between(b, 1, 1000) / 499;
	p.zero = zero_point(b);
	add(b, (struct qp_layer){ .kernel = QP_QUANTIZE, .convert = p }, w.batch, w.in);
	b->earlier = earlier;
}

/* Reorders the axes of a picture, and cuts or reverses some. */
static void add_copy(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t in[QP_MAX_RANK] = { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels };
	const int turn = PICK(b, 0, 0, 1, 2);
	struct qp_copy p = { 1, { 1, 1, w.batch }, qp_dense_box(in), { 0 } };

	for (int i = 0; i < 3; i++) {
		int32_t size = in[3 + (i + turn) % 3];
		int32_t stride = qp_dense_box(in).strides[3 + (i + turn) % 3];
		bool reverses = !between(b, 0, 5);

		p.shape[3 + i] = between(b, 0, 2) ? size : between(b, 1, size);
		p.from.strides[3 + i] = reverses ? -stride : stride;
		p.from.offset += stride * (reverses ? size - 1 : size - p.shape[3 + i]);
	}
	p.to = qp_dense_box(p.shape);
	add(b, (struct qp_layer){ .kernel = QP_COPY, .copy = p }, w.batch,
	    (struct qp_extent){ p.shape[3], p.shape[4], p.shape[5] });
}

static struct qp_resize_tap *samples(const struct graph_builder *b, int32_t in, int32_t out)
{
	struct qp_resize_tap *all = qp_allocate(&b->graph->memory, out, sizeof(*all));

	for (int32_t i = 0; i < out; i++)
		all[i] = (struct qp_resize_tap){ i * in / out,
			                         between(b, 0, 3)
			                                 ? qp_clamp(i * in / out + 1, 0, in - 1)
			                                 : between(b, 0, in - 1),
			                         PICK(b, 512, 256, between(b, 0, 1023)) };
	return all;
}

static struct qp_real_tap *real_samples(const struct graph_builder *b,
                                        const struct qp_resize_tap *taps, int32_t count)
{
	struct qp_real_tap *all = qp_allocate(&b->graph->memory, count, sizeof(*all));

	for (int32_t i = 0; i < count; i++)
		all[i] = (struct qp_real_tap){ taps[i].low, taps[i].high,
			                       (float)taps[i].fraction /
			                               (float)PICK(b, 1024, 1031) };
	return all;
}

static void add_resize(struct graph_builder *b, enum qp_kernel_id kernel)
{
	const struct qp_window w = input_window(b);
	const struct qp_extent out = { w.in.height * between(b, 1, 3),
		                       PICK(b, w.in.width * 2, between(b, 1, 20)), w.in.channels };
	const struct qp_resizing p = { w.batch, w.in, out, samples(b, w.in.height, out.height),
		                       samples(b, w.in.width, out.width) };
	struct qp_layer layer = { .kernel = kernel, .resizing = p };

	if (kernel == QP_RESIZE_BILINEAR && between(b, 0, 1))
		layer = (struct qp_layer){ .kernel = QP_RESIZE_REAL,
			                   .real_resizing = {
						   w.batch, w.in, out, QP_INT8,
						   real_samples(b, p.rows, out.height),
						   real_samples(b, p.columns, out.width) } };
	add(b, layer, w.batch, out);
}

static void add_softmax(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t bytes = (int32_t)b->graph->tensors[b->current].bytes;
	const int32_t depth = bytes % 2 ? w.in.channels
	                                : PICK(b, 2, w.in.channels, w.in.channels,
	                                       w.in.width * w.in.channels, bytes);
	int32_t *exponentials =
		qp_allocate(&b->graph->memory, QP_BYTE_VALUES, sizeof(*exponentials));
	const double rate = PICK(b, 0, 2, between(b, 1, 300), between(b, 1, 300)) / 1000.0;

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		exponentials[i] = (int32_t)(INT32_MAX * exp(-rate * i));
	add(b,
	    (struct qp_layer){ .kernel = QP_SOFTMAX,
	                       .softmax = { bytes / depth, depth, exponentials } },
	    w.batch, w.in);
}

/* Reads a tensor as the colours of a picture, one after another. */
static void add_interleaving(struct graph_builder *b)
{
	const int32_t pixels = (int32_t)b->graph->tensors[b->current].bytes / 3;
	const int32_t height = pixels % 2 ? 1 : 2;
	struct qp_copy p = { 1,
		             { 1, 1, 1, height, pixels / height, 3 },
		             { 0, { 0, 0, 0, pixels / height, 1, pixels } },
		             { 0 } };

	p.to = qp_dense_box(p.shape);
	if (pixels)
		add(b, (struct qp_layer){ .kernel = QP_COPY, .copy = p }, 1,
		    (struct qp_extent){ height, pixels / height, 3 });
}

/* Sees the same bytes in another shape. */
static void reshape(struct graph_builder *b)
{
	int32_t left = (int32_t)b->graph->tensors[b->current].bytes;

	for (int axis = 0; axis < 4; axis++) {
		int32_t size = axis == 0 ? PICK(b, 1, 1, 1, 2) : PICK(b, 1, between(b, 1, 20));

		while (left % size)
			size--;
		b->shape[axis] = size;
		left /= size;
	}
	b->shape[left > 200 ? between(b, 1, 2) : between(b, 1, 3)] *= left;
}

/* Two windows over one tensor, perhaps seen in two shapes, and their sum. */
static void add_branches(struct graph_builder *b)
{
	const struct graph_builder fork = *b;
	const int32_t zero = zero_point(b);

	b->branching = true;
	add_convolution(b, QP_DEPTHWISE, zero);
	const int first = b->current;

	*b = fork;
	b->branching = true;
	if (!between(b, 0, 3))
		reshape(b);
	add_convolution(b, QP_DEPTHWISE, PICK(b, zero, zero, 1));
	b->earlier = first;
	add_binary(b, QP_ADD);
	b->branching = false;
}

/* The larger of x and x times a constant. */
static void add_leak(struct graph_builder *b)
{
	const int input = b->current;
	const struct qp_extent one = { 1, 1, 1 };

	add_binary(b, QP_MUL);

	struct qp_layer *product = &b->graph->layers[b->graph->layer_count - 1];

	product->inputs[1] = add_constant(b, QPLUG_INT8, 1, one);
	memset(product->binary.b.strides, 0, sizeof(product->binary.b.strides));
	b->earlier = input;
	add_binary(b, QP_MAXIMUM);
}

/* A dense convolution that keeps the picture's size, perhaps an activation, perhaps a residual. */
static void add_block(struct graph_builder *b)
{
	const int input = b->current, activation = between(b, 0, 3);
	const int32_t taps = PICK(b, 1, 3, 3, 3);
	struct qp_conv p = { input_window(b), .groups = 1, .in_zero = zero_point(b) };

	p.window.y = p.window.x = (struct qp_axis){ taps, 1, 1, taps / 2 };
	p.window.out.channels = PICK(b, p.window.in.channels, channel_count(b));
	add_weights(b, (struct qp_layer){ .kernel = QP_CONV, .conv = p });
	b->branching = true;
	if (activation < 2)
		(activation ? add_table : add_leak)(b);
	if (p.window.out.channels == p.window.in.channels) {
		b->earlier = input;
		add_binary(b, PICK(b, QP_ADD, between(b, QP_ADD, QP_PRELU)));

		struct qp_layer *last = &b->graph->layers[b->graph->layer_count - 1];

		if (between(b, 0, 1)) {
			last->inputs[1] = last->inputs[0];
			last->inputs[0] = input;
		}
	}
	b->branching = false;
}

static int add_run(struct graph_builder *b, int32_t count)
{
	return qp_graph_add_tensor(b->graph, QPLUG_INT8, 1, (struct qp_extent){ 1, 1, count });
}

struct run_end {
	int tensor;
	int32_t offset;
};

/* Returns the tensor written. */
static int copy_run(struct graph_builder *b, struct run_end from, struct run_end to, int32_t count)
{
	const struct qp_layer owner = { .operator_index = b->graph->layer_count };
	struct qp_layer copy = qp_graph_copy(b->graph, &owner, from.tensor, to.tensor,
	                                     (const int32_t[]){ 1, 1, 1, 1, 1, count });

	copy.copy.from.offset = from.offset;
	copy.copy.to.offset = to.offset;
	qp_graph_append(b->graph, &copy);
	return to.tensor;
}

/*
 * A window of earlier rows and the latest result. The state is cut to size before the two are
 * joined, after, or both. Now and then the wrong rows are kept, or the old state is read in place
 * of the window.
 */
static void add_memory(struct graph_builder *b)
{
	const int32_t row = b->shape[2] * b->shape[3], fresh = b->shape[0] * b->shape[1] * row;
	const int32_t past = between(b, 1, 6) * row,
		      dropped = PICK(b, 0, fresh, between(b, 0, fresh));
	const int32_t held = past + dropped, cut = fresh - dropped;
	const int state = add_run(b, held), read = add_run(b, held);
	const struct qp_extent extent = { (past + fresh) / row, b->shape[2], b->shape[3] };
	const int window = qp_graph_add_tensor(b->graph, QPLUG_INT8, 1, extent);
	int8_t *initial = qp_allocate(&b->graph->memory, held, 1);

	random_bytes(b->state, initial, held);
	b->graph->tensors[state].is_state = true;
	b->graph->tensors[state].initial = between(b, 0, 3) ? initial : NULL;
	b->graph->warm_up_samples += past / fresh + 1;
	copy_run(b, (struct run_end){ state, 0 }, (struct run_end){ read, 0 }, held);
	copy_run(b, (struct run_end){ read, between(b, 0, 9) ? dropped : 0 },
	         (struct run_end){ window, 0 }, past);
	copy_run(b, (struct run_end){ b->current, 0 }, (struct run_end){ window, past }, fresh);
	const int kept = copy_run(b, (struct run_end){ window, between(b, 0, 9) ? cut : 0 },
	                          (struct run_end){ add_run(b, held), 0 }, held);

	copy_run(b, (struct run_end){ kept, 0 }, (struct run_end){ state, 0 }, held);
	b->current = b->earlier = between(b, 0, 9) ? window : read;
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}

/* On int16: a ramp, or arithmetic with a constant that broadcasts along some axes. */
static void add_halves(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_range out = { PICK(b, 0, 0, 100), PICK(b, INT16_MIN, 0), INT16_MAX };
	const bool wild = !between(b, 0, 3);
	struct qp_layer layer = { .kernel = PICK(b, QP_ADD, QP_SUB, QP_MUL, QP_RAMP) };
	struct qp_binary *p = &layer.binary;
	int32_t own[QP_MAX_RANK];

	if (layer.kernel == QP_RAMP) {
		layer.ramp = (struct qp_ramp){ qp_tensor_elements(&b->graph->tensors[b->current]),
			                       QP_INT16,
			                       QP_INT16,
			                       PICK(b, 0, -7),
			                       rescale(b, 1, wild),
			                       rescale(b, 0.1, wild),
			                       0,
			                       out };
		layer.ramp.below.multiplier *= PICK(b, 1, -1);
	} else {
		*p = (struct qp_binary){ { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
			                 .a.rescale = { 1 << 30, 0 },
			                 .b.rescale = rescale(b, 0.25, false),
			                 rescale(b, 0x1p-15, wild),
			                 out,
			                 QP_INT16 };
		for (int i = 0; i < QP_MAX_RANK; i++)
			own[i] = between(b, 0, 2) ? p->shape[i] : 1;
		for (int i = 0; i < QP_MAX_RANK; i++) {
			p->a.strides[i] = qp_dense_box(p->shape).strides[i];
			p->b.strides[i] = own[i] > 1 ? qp_dense_box(own).strides[i] : 0;
		}
		layer.inputs[1] = add_constant(b, QPLUG_INT16, own[2],
		                               (struct qp_extent){ own[3], own[4], own[5] });
	}
	add(b, layer, w.batch, w.in);
	retype(b, b->current, QPLUG_INT16);
}

/* Out to int16 or int32, perhaps through more layers of int16, and back. */
static void add_wide(struct graph_builder *b)
{
	b->wanted = between(b, 0, 5) ? QPLUG_INT16 : QPLUG_INT32;
	add_convolution(b, PICK(b, QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_CONV), zero_point(b));
	for (int more = b->wanted == QPLUG_INT16 ? between(b, 0, 3) : 0; more > 0; more--) {
		if (between(b, 0, 1))
			add_convolution(b, between(b, QP_CONV, QP_FULLY_CONNECTED), 0);
		else
			add_halves(b);
	}
	b->wanted = QPLUG_INT8;
	add_narrowing(b);
}

/* Every pixel of a row with every pixel of another or, as in SVDF, each with its own. */
static void add_matmul(struct graph_builder *b)
{
	const bool pairs = !between(b, 0, 2);

	if (pairs && between(b, 0, 1)) {
		b->wanted = QPLUG_INT16;
		add_convolution(b, QP_FULLY_CONNECTED, zero_point(b));
		b->wanted = QPLUG_INT8;
	}
	const enum qplug_type type = b->graph->tensors[b->current].type;
	const int32_t stacks = b->shape[0] * b->shape[1], rows = b->shape[2], depth = b->shape[3];
	const bool by_itself = rows < 100 && between(b, 0, 1);
	const int32_t columns = pairs || by_itself ? rows : channel_count(b);
	struct qp_layer layer = { .kernel = QP_MATMUL };
	int32_t *bias = qp_allocate(&b->graph->memory, columns, sizeof(*bias));

	for (int32_t i = 0; i < columns; i++)
		bias[i] = between(b, -50000, 50000);
	layer.matmul = (struct qp_matmul){
		.each = { { 1, 1, 1, stacks, pairs ? 1 : rows, columns },
		          { { [3] = rows * depth, pairs ? 0 : depth, pairs ? depth : 0 },
		            zero_point(b),
		            { 0 } },
		          { { [3] = by_itself ? rows * depth : 0, 0, depth },
		            type == QPLUG_INT8 ? zero_point(b) : 0,
		            { 0 } },
		          rescale(b, (type == QPLUG_INT8 ? 0.01 : 1e-7) / sqrt(depth),
		                  !between(b, 0, 5)),
		          range(b),
		          (enum qp_type)type },
		.depth = depth,
		.bias = between(b, 0, 1) ? bias : NULL,
	};
	layer.inputs[1] =
		by_itself ? b->current
			  : add_constant(b, type, 1, (struct qp_extent){ 1, columns, depth });
	add(b, layer, 1, (struct qp_extent){ stacks, pairs ? 1 : rows, columns });
	b->earlier = b->current;
}

static uint16_t *sigmoid_points(const struct graph_builder *b)
{
	uint16_t *points = qp_allocate(&b->graph->memory, QP_SIGMOID_POINTS, sizeof(*points));

	for (int i = 0; i < QP_SIGMOID_POINTS; i++)
		points[i] = (uint16_t)fmin(65536 / (1 + exp(-i / 24.0)), UINT16_MAX);
	return points;
}

/* The steps of an LSTM whose recurrent products are noise. Each passes its cell to the next. */
static void add_cells(struct graph_builder *b)
{
	const int32_t rows = b->shape[0] * b->shape[1] * b->shape[2], steps = rows % 2 ? 1 : 2;
	const int32_t batch = rows / steps, units = channel_count(b), shift = between(b, -4, 14);
	const struct qp_extent each = { 1, 1, units }, gates = { 1, 1, QP_GATE_COUNT * units };
	const enum qplug_type type = PICK(b, QPLUG_INT8, QPLUG_INT16);
	const int32_t clip = PICK(b, INT16_MAX, between(b, 1, INT16_MAX));
	struct qp_layer product = { .kernel = QP_FULLY_CONNECTED,
		                    .conv = { input_window(b), .groups = 1 } };
	struct qp_layer layer = {
		.kernel = QP_LSTM_CELL,
		.operator_name = "RANDOM",
		.input_count = 3,
		.output_count = 3,
		.lstm_cell = { batch,
		               units,
		               0,
		               PICK(b, 1, steps),
		               (enum qp_type)type,
		               rescale(b, 0x1p-15, false),
		               rescale(b, 0x1p-17, !between(b, 0, 5)),
		               rescale(b, type == QPLUG_INT8 ? 0x1p-23 : 0x1p-15, false),
		               { 3 << (shift > 0 ? shift : 0), shift < 0 ? -shift : 0 },
		               { 0, -clip, clip },
		               type == QPLUG_INT8 ? range(b) : qp_range_of(QP_INT16, 0),
		               sigmoid_points(b) },
	};

	product.conv.window.out.channels = gates.channels;
	b->wanted = QPLUG_INT16;
	add_weights(b, product);
	b->wanted = QPLUG_INT8;
	layer.inputs[0] = b->current;
	layer.outputs[1] = add_constant(b, QPLUG_INT16, batch, each);
	layer.outputs[2] = qp_graph_add_tensor(b->graph, type, rows, each);
	for (int32_t t = 0; t < steps; t++) {
		layer.operator_index = b->graph->layer_count;
		layer.lstm_cell.first_row = layer.lstm_cell.row_step == 1 ? t * batch : t;
		layer.inputs[1] = add_constant(b, QPLUG_INT16, batch, gates);
		layer.inputs[2] = layer.outputs[1];
		layer.outputs[0] = qp_graph_add_tensor(b->graph, type, batch, each);
		layer.outputs[1] = qp_graph_add_tensor(b->graph, QPLUG_INT16, batch, each);
		qp_graph_append(b->graph, &layer);
	}
	b->earlier = b->current = layer.outputs[PICK(b, 0, 1, 2, 2)];
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
	if (b->graph->tensors[b->current].type != QPLUG_INT8)
		add_narrowing(b);
}

static void add_layer(struct graph_builder *b)
{
	const enum qp_kernel_id kernel = PICK(
		b, QP_CONV, QP_CONV, QP_CONV, QP_DEPTHWISE, QP_DEPTHWISE, QP_DEPTHWISE,
		QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_LOOKUP,
		between(b, QP_ADD, QP_PRELU), between(b, QP_CONV, QP_RESIZE_BILINEAR),
		between(b, QP_CONV, QP_RESIZE_BILINEAR), between(b, QP_CONV, QP_RESIZE_BILINEAR));

	if (!between(b, 0, 3))
		reshape(b);
	if (b->graph->tensors[b->current].bytes < 500 && !between(b, 0, 3))
		add_memory(b);
	if (!between(b, 0, 9))
		add_branches(b);
	else if (!between(b, 0, b->shape[1] < 4 || b->shape[2] < 4 ? 15 : 2))
		add_block(b);
	else if (b->graph->tensors[b->current].bytes < 100 * (size_t)b->shape[3] &&
	         !between(b, 0, 5))
		(!between(b, 0, 1) ? add_wide : between(b, 0, 2) ? add_matmul : add_cells)(b);
	else if (kernel <= QP_FULLY_CONNECTED)
		add_convolution(b, kernel, zero_point(b));
	else if (kernel == QP_TRANSPOSE_CONV)
		add_transposed(b);
	else if (kernel <= QP_MAX_POOL)
		add_pool(b, kernel);
	else if (kernel == QP_MEAN)
		add_mean(b);
	else if (kernel <= QP_PRELU)
		add_binary(b, kernel);
	else if (kernel == QP_LOOKUP)
		add_table(b);
	else if (kernel == QP_SOFTMAX)
		add_softmax(b);
	else if (kernel <= QP_DEQUANTIZE)
		add_floats(b);
	else if (kernel == QP_ARG_MAX)
		add_interleaving(b);
	else if (kernel <= QP_PAD)
		add_copy(b);
	else
		add_resize(b, kernel);
}

struct qp_graph *empty_graph(void)
{
	struct qp_graph *graph = qp_graph_clone(&(struct qp_graph){ 0 });

	graph->inputs = qp_allocate(&graph->memory, MAX_CHAINS, sizeof(*graph->inputs));
	graph->outputs = qp_allocate(&graph->memory, MAX_CHAINS, sizeof(*graph->outputs));
	return graph;
}

void add_random_chain(struct qp_graph *graph, uint64_t *state)
{
	struct graph_builder b = { .state = state, .graph = graph };
	const struct qp_extent in = { PICK(&b, 1, between(&b, 1, 12), between(&b, 1, 12)),
		                      PICK(&b, 1, between(&b, 1, 8), between(&b, 1, 20),
		                           between(&b, 1, 20)),
		                      channel_count(&b) };
	const int input = qp_graph_add_tensor(graph, QPLUG_INT8, PICK(&b, 1, 1, 1, 1, 1, 2, 3), in);

	b.current = b.earlier = input;
	memcpy(b.shape, graph->tensors[input].shape, sizeof(b.shape));
	for (int count = between(&b, 1, 4); count > 0 && graph->tensors[b.current].bytes < 40000;
	     count--)
		add_layer(&b);
	if (b.current == input)
		add_lookup(&b);
	if (!between(&b, 0, 15))
		add_arg_max(&b);
	graph->inputs[graph->input_count++] = (struct qp_port){ "in", input };
	graph->outputs[graph->output_count++] = (struct qp_port){ "out", b.current };
}

static void add_dense(struct graph_builder *b, struct qp_window window, int32_t channels)
{
	struct qp_layer layer = { .kernel = QP_CONV,
		                  .conv = { window, .groups = 1, zero_point(b) } };

	layer.conv.window.out.channels = channels;
	add_weights(b, layer);
	/* Or the pruner might leave too few weights. */
	b->graph->outputs[b->graph->output_count++] = (struct qp_port){ "out", b->current };
}

struct qp_graph *large_graph(uint64_t *state)
{
	struct graph_builder b = { .state = state, .graph = empty_graph() };
	const struct qp_extent in[] = { { PICK(&b, 1, 3, 7), PICK(&b, 1, between(&b, 1, 14)),
		                          between(&b, 400, 420) },
		                        { 1, 1, 1024 } };

	for (int i = 0; i < 2; i++) {
		b.current = qp_graph_add_tensor(b.graph, QPLUG_INT8, 1, in[i]);
		b.graph->inputs[b.graph->input_count++] = (struct qp_port){ "in", b.current };
		memcpy(b.shape, b.graph->tensors[b.current].shape, sizeof(b.shape));

		struct qp_window w = input_window(&b);

		if (i == 0 && between(&b, 0, 1))
			w.x = (struct qp_axis){ 2, 1, between(&b, 1, 2), 1 };
		add_dense(&b, w, i ? 1024 : PICK(&b, 32, 48, 80, 96, between(&b, 128, 200)));
	}
	return b.graph;
}

struct qp_graph *random_graph(uint64_t *state)
{
	if (!random_between(state, 0, 49))
		return large_graph(state);

	struct qp_graph *graph = empty_graph();

	add_random_chain(graph, state);
	return graph;
}
