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
	add(b, layer, p->window.batch, p->window.out);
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

	if (!b->branching && !between(b, 0, 5))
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
		tensor = qp_graph_add_tensor(b->graph, QPLUG_INT8, own[2],
		                             (struct qp_extent){ own[3], own[4], own[5] });
		int8_t *data = qp_allocate(&b->graph->memory, b->graph->tensors[tensor].bytes, 1);

		random_bytes(b->state, data, b->graph->tensors[tensor].bytes);
		b->graph->tensors[tensor].data = data;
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

static void add_arg_max(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_arg_max p = { { w.batch * w.in.height, w.in.width, w.in.channels },
		                      .index_type = QP_INT32 };

	add(b, (struct qp_layer){ .kernel = QP_ARG_MAX, .arg_max = p }, w.batch,
	    (struct qp_extent){ w.in.height, 1, w.in.channels });
	b->graph->tensors[b->current].type = QPLUG_INT32;
	b->graph->tensors[b->current].bytes *= sizeof(int32_t);
}

/* Out to floats and back, with a scale that makes many ties or with any other. */
static void add_floats(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_convert p = { (int32_t)b->graph->tensors[b->current].bytes,
		                (float)between(b, 1, 1000) / 997, zero_point(b) };
	const int earlier = b->earlier;

	add(b, (struct qp_layer){ .kernel = QP_DEQUANTIZE, .convert = p }, w.batch, w.in);
	b->graph->tensors[b->current].type = QPLUG_FLOAT32;
	b->graph->tensors[b->current].bytes *= sizeof(float);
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
		all[i] = (struct qp_resize_tap){ i * in / out, between(b, 0, in - 1),
			                         PICK(b, 512, 256, between(b, 0, 1023)) };
	return all;
}

static void add_resize(struct graph_builder *b, enum qp_kernel_id kernel)
{
	const struct qp_window w = input_window(b);
	const struct qp_extent out = { w.in.height * between(b, 1, 2),
		                       PICK(b, w.in.width * 2, between(b, 1, 20)), w.in.channels };
	const struct qp_resizing p = { w.batch, w.in, out, samples(b, w.in.height, out.height),
		                       samples(b, w.in.width, out.width) };

	add(b, (struct qp_layer){ .kernel = kernel, .resizing = p }, w.batch, out);
}

static void add_softmax(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t bytes = (int32_t)b->graph->tensors[b->current].bytes;
	const int32_t depth = bytes % 2 ? w.in.channels : PICK(b, 2, w.in.channels);
	int32_t *exponentials =
		qp_allocate(&b->graph->memory, QP_BYTE_VALUES, sizeof(*exponentials));
	const double rate = between(b, 1, 300) / 1000.0;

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

static void add_layer(struct graph_builder *b)
{
	const enum qp_kernel_id kernel = PICK(
		b, QP_CONV, QP_CONV, QP_CONV, QP_DEPTHWISE, QP_DEPTHWISE, QP_DEPTHWISE,
		QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_FULLY_CONNECTED,
		between(b, QP_ADD, QP_PRELU), between(b, QP_CONV, QP_RESIZE_BILINEAR),
		between(b, QP_CONV, QP_RESIZE_BILINEAR), between(b, QP_CONV, QP_RESIZE_BILINEAR));

	if (!between(b, 0, 3))
		reshape(b);
	if (b->graph->tensors[b->current].bytes < 500 && !between(b, 0, 3))
		add_memory(b);
	if (!between(b, 0, 9))
		add_branches(b);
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
	if (!between(&b, 0, 50))
		add_arg_max(&b);
	graph->inputs[graph->input_count++] = (struct qp_port){ "in", input };
	graph->outputs[graph->output_count++] = (struct qp_port){ "out", b.current };
}

struct qp_graph *random_graph(uint64_t *state)
{
	struct qp_graph *graph = empty_graph();

	add_random_chain(graph, state);
	return graph;
}
