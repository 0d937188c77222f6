/* Layers of float32, with padding and joining as copies, which is how those are lowered. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "plugin/pack/passes/window.h"
#include "test/kernels/graphs/families.h"

static void append_real(struct graph_builder *b, struct qp_layer layer, int32_t batch,
                        struct qp_extent out)
{
	append_layer(b, layer, batch, out);
	retype(b, b->current, QPLUG_FLOAT32);
}

static struct qp_real_bounds random_bounds(const struct graph_builder *b)
{
	static const struct qp_real_bounds all[] = {
		{ -FLT_MAX, FLT_MAX },
		{ -INFINITY, INFINITY },
		{ 0, FLT_MAX },
		{ 0, INFINITY },
		{ 0, 6 },
		{ -1, 1 },
	};

	return all[PICK(b, 0, between(b, 0, 5))];
}

static void add_real_weights(struct graph_builder *b, struct qp_layer layer)
{
	struct qp_real_conv *p = &layer.real_conv;
	const struct qp_real_bounds bounds = random_bounds(b);
	const size_t count = qp_layer_weight_count(&layer), channels = p->window.out.channels;
	float *values = qp_allocate(&b->graph->memory, count + channels, sizeof(*values));

	random_reals(b->state, values, count, 2 * sqrtf((float)channels / (float)count));
	random_reals(b->state, values + count, channels, 1);
	*p = (struct qp_real_conv){ p->window,  p->groups, bounds.min,
		                    bounds.max, values,    values + count };
	append_real(b, layer, p->window.batch, p->window.out);
}

/* Copies the whole of `input`, or with `fills` its one element, to a box in the latest result. */
static void copy_into(struct graph_builder *b, int input, bool fills, struct qp_extent corner,
                      struct qp_extent box)
{
	const int32_t *out = b->shape;
	struct qp_layer copy = qp_graph_copy(
		b->graph, &(struct qp_layer){ .operator_index = b->graph->layer_count }, input,
		b->current, (const int32_t[]){ 1, 1, out[0], box.height, box.width, box.channels });

	copy.copy.to = qp_dense_box((const int32_t[]){ 1, 1, out[0], out[1], out[2], out[3] });
	copy.copy.to.offset = (corner.height * out[2] + corner.width) * out[3] + corner.channels;
	if (fills)
		copy.copy.from = (struct qp_view){ 0 };
	if (box.height && box.width && box.channels)
		qp_graph_append(b->graph, &copy);
}

static void start_result(struct graph_builder *b, struct qp_extent extent)
{
	b->current = qp_graph_add_tensor(b->graph, QPLUG_FLOAT32, b->shape[0], extent);
	memcpy(b->shape, b->graph->tensors[b->current].shape, sizeof(b->shape));
}

/* Mostly with zeros. Channels are only added at the end. */
static void add_real_pad(struct graph_builder *b, struct qp_extent before, struct qp_extent after)
{
	const struct qp_extent in = input_window(b).in;
	const struct qp_extent out = { before.height + in.height + after.height,
		                       before.width + in.width + after.width,
		                       in.channels + after.channels };
	const int input = b->current;
	const int value = add_constant(b, QPLUG_FLOAT32, 1, (struct qp_extent){ 1, 1, 1 });
	const int32_t bottom = before.height + in.height, right = before.width + in.width;
	const struct qp_extent slabs[][2] = {
		{ { 0, 0, 0 }, { before.height, out.width, out.channels } },
		{ { bottom, 0, 0 }, { after.height, out.width, out.channels } },
		{ { before.height, 0, 0 }, { in.height, before.width, out.channels } },
		{ { before.height, right, 0 }, { in.height, after.width, out.channels } },
		{ { before.height, before.width, in.channels },
		  { in.height, in.width, after.channels } },
	};

	if (between(b, 0, 5))
		b->graph->tensors[value].data = qp_allocate(&b->graph->memory, 1, sizeof(float));
	start_result(b, out);
	for (size_t i = 0; i < sizeof(slabs) / sizeof(*slabs); i++)
		copy_into(b, value, true, slabs[i][0], slabs[i][1]);
	copy_into(b, input, false, before, in);
}

static void add_real_convolution(struct graph_builder *b, enum qp_kernel_id kernel,
                                 int32_t channels)
{
	if (!b->branching && !between(b, 0, 5))
		add_real_pad(b, (struct qp_extent){ between(b, 0, 2), between(b, 0, 2), 0 },
		             (struct qp_extent){ between(b, 0, 2), between(b, 0, 2), 0 });
	struct qp_real_conv p = { input_window(b), .groups = 1 };
	struct qp_window *w = &p.window;

	w->out.channels = channels;
	if (kernel == QP_REAL_DEPTHWISE) {
		p.groups = w->in.channels;
		w->out.channels =
			p.groups * (p.groups < 20 && !b->branching ? PICK(b, 1, 1, 1, 2, 8) : 1);
	} else if (!between(b, 0, 3)) {
		for (p.groups = between(b, 1, 8); w->in.channels % p.groups || channels % p.groups;)
			p.groups--;
	}
	if (kernel == QP_REAL_DEPTHWISE || between(b, 0, 1)) {
		w->y = random_axis(b, w->in.height, true, &w->out.height);
		w->x = random_axis(b, w->in.width, true, &w->out.width);
	}
	add_real_weights(b, (struct qp_layer){ .kernel = kernel, .real_conv = p });
}

static void add_real_transposed(struct graph_builder *b)
{
	const struct qp_real_conv p = { transposed_window(b), .groups = 1 };

	add_real_weights(b, (struct qp_layer){ .kernel = QP_REAL_TRANSPOSE_CONV, .real_conv = p });
}

static void add_function(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_real_bounds bounds = random_bounds(b);
	const struct qp_real p = { qp_tensor_elements(&b->graph->tensors[b->current]),
		                   PICK(b, QP_CLAMP, QP_CLAMP, QP_LOGISTIC,
		                        between(b, QP_ABS, QP_TANH), between(b, QP_ABS, QP_TANH)),
		                   0.1f, bounds.min, bounds.max };

	append_real(b, (struct qp_layer){ .kernel = QP_REAL, .real = p }, w.batch, w.in);
}

static void add_combination(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_real_bounds bounds = random_bounds(b);
	struct qp_layer layer = {
		.kernel = QP_COMBINE,
		.combine = { { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
		             .type = QP_FLOAT32,
		             PICK(b, QP_PLUS, between(b, QP_PLUS, QP_LEAK)),
		             bounds.min,
		             bounds.max },
	};
	struct qp_combine *p = &layer.combine;

	memcpy(p->a.strides, qp_dense_box(p->shape).strides, sizeof(p->shape));
	layer.inputs[1] = second_operand(b, p->shape, p->b.strides);
	append_real(b, layer, w.batch, w.in);
	if (between(b, 0, 1))
		return;

	struct qp_layer *last = &b->graph->layers[b->graph->layer_count - 1];

	last->inputs[1] = last->inputs[0];
	last->inputs[0] = layer.inputs[1];
	last->combine.a = p->b;
	last->combine.b = p->a;
}

static void add_tail(struct graph_builder *b)
{
	for (int count = PICK(b, 0, 1, 2, between(b, 0, 7)); count > 0; count--)
		(between(b, 0, 1) ? add_function : add_combination)(b);
}

/* A residual around a convolution, padded to as many channels as that gives. */
static void add_real_block(struct graph_builder *b)
{
	const struct graph_builder fork = *b;
	const int32_t more = PICK(b, 0, 4, between(b, 1, 40));

	b->branching = true;
	if (between(b, 0, 1))
		add_real_convolution(b, QP_REAL_DEPTHWISE, 0);
	add_real_convolution(b, more ? QP_REAL_CONV : PICK(b, QP_REAL_CONV, QP_REAL_DEPTHWISE),
	                     fork.shape[3] + more);

	const int result = b->current;

	*b = fork;
	if (more)
		add_real_pad(b, (struct qp_extent){ 0 }, (struct qp_extent){ 0, 0, more });
	b->earlier = result;
	b->branching = true;
	add_combination(b);
	b->branching = false;
}

/* The latest result beside a convolution of it. */
static void add_joined(struct graph_builder *b)
{
	const struct qp_extent first = input_window(b).in;
	const int input = b->current;

	b->branching = true;
	add_real_convolution(b, PICK(b, QP_REAL_CONV, QP_REAL_DEPTHWISE), channel_count(b));
	add_tail(b);
	b->branching = false;

	const struct qp_extent second = input_window(b).in;
	const int branch = b->current;

	start_result(b, (struct qp_extent){ first.height, first.width,
	                                    first.channels + second.channels });
	copy_into(b, input, false, (struct qp_extent){ 0 }, first);
	copy_into(b, branch, false, (struct qp_extent){ 0, 0, first.channels }, second);
}

static void add_real_pool(struct graph_builder *b)
{
	const struct qp_real_bounds bounds = random_bounds(b);
	struct qp_real_pool p = { input_window(b), bounds.min, bounds.max };

	p.window.y = random_axis(b, p.window.in.height, false, &p.window.out.height);
	p.window.x = random_axis(b, p.window.in.width, false, &p.window.out.width);
	append_real(b,
	            (struct qp_layer){ .kernel = PICK(b, QP_REAL_AVERAGE_POOL, QP_REAL_MAX_POOL),
	                               .real_pool = p },
	            p.window.batch, p.window.out);
}

static void add_reduction(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_reduce p = { { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
		               PICK(b, 8, 16, 24, 24, 32, 40),
		               QP_FLOAT32,
		               PICK(b, QP_PLUS, QP_PLUS, QP_TIMES, QP_LARGER, QP_SMALLER),
		               0 };
	const struct qp_extent out = { p.reduced & 8 ? 1 : w.in.height,
		                       p.reduced & 16 ? 1 : w.in.width,
		                       p.reduced & 32 ? 1 : w.in.channels };

	if (p.operation == QP_PLUS && between(b, 0, 2))
		p.count = w.in.height / out.height * (w.in.width / out.width) *
		          (w.in.channels / out.channels);
	append_real(b, (struct qp_layer){ .kernel = QP_REDUCE, .reduce = p }, w.batch, out);
}

static void add_real_resize(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const struct qp_extent out = { between(b, 1, 12), between(b, 1, 20), w.in.channels };
	struct qp_real_resizing p = { w.batch, w.in, out, .type = QP_FLOAT32 };

	p.rows = real_resize_taps(b, resize_taps(b, w.in.height, out.height), out.height);
	p.columns = real_resize_taps(b, resize_taps(b, w.in.width, out.width), out.width);
	append_real(b, (struct qp_layer){ .kernel = QP_RESIZE_REAL, .real_resizing = p }, w.batch,
	            out);
}

/* Takes each column a few times, or now and then the first in place of the last. */
static void add_widening(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t times = between(b, 1, 3), width = w.in.width * times;
	int32_t *indices = qp_allocate(&b->graph->memory, width, sizeof(*indices));
	struct qp_layer layer = {
		.kernel = QP_GATHER,
		.gather = { 1,
		            w.batch * w.in.height,
		            width,
		            4 * w.in.channels,
		            1,
		            { w.in.width },
		            QP_INT32 },
	};

	for (int32_t i = 0, end = width - !between(b, 0, 3); i < end; i++)
		indices[i] = i / times;
	layer.inputs[1] =
		qp_graph_add_tensor(b->graph, QPLUG_INT32, 1, (struct qp_extent){ 1, 1, width });
	b->graph->tensors[layer.inputs[1]].data = indices;
	append_real(b, layer, w.batch, (struct qp_extent){ w.in.height, width, w.in.channels });
}

static void add_real_softmax(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	const int32_t depth = w.in.channels * PICK(b, 1, 1, w.in.width);
	const struct qp_real_rows p = { qp_tensor_elements(&b->graph->tensors[b->current]) / depth,
		                        depth, (float)PICK(b, 2, 2, 1, 60) / 2 };

	append_real(b, (struct qp_layer){ .kernel = QP_REAL_SOFTMAX, .real_rows = p }, w.batch,
	            w.in);
}

static void add_real_cells(struct graph_builder *b)
{
	const int32_t rows = b->shape[0] * b->shape[1] * b->shape[2], steps = rows % 2 ? 1 : 2;
	const struct qp_real_lstm_cell p = { rows / steps, between(b, 1, 40), 0, PICK(b, 1, steps),
		                             (float)between(b, 0, 2) };
	struct qp_layer product = { .kernel = QP_REAL_CONV,
		                    .real_conv = { input_window(b), .groups = 1 } };

	product.real_conv.window.out.channels = QP_GATE_COUNT * p.units;
	add_real_weights(b, product);
	append_cells(b, (struct qp_layer){ .kernel = QP_REAL_LSTM_CELL, .real_lstm_cell = p },
	             QPLUG_FLOAT32, rows);
}

static void add_dense_or_depthwise(struct graph_builder *b)
{
	add_real_convolution(b, PICK(b, QP_REAL_CONV, QP_REAL_CONV, QP_REAL_DEPTHWISE),
	                     channel_count(b));
}

void add_real_layer(struct graph_builder *b)
{
	static void (*const families[])(struct graph_builder *) = {
		add_dense_or_depthwise, add_dense_or_depthwise, add_dense_or_depthwise,
		add_real_block,         add_real_block,         add_joined,
		add_real_transposed,    add_real_pool,          add_reduction,
		add_real_resize,        add_real_softmax,       add_copy,
		add_function,           add_combination,        add_real_cells,
		add_widening,
	};

	if (!between(b, 0, 5))
		reshape(b);
	families[between(b, 0, sizeof(families) / sizeof(*families) - 1)](b);
	if (between(b, 0, 1))
		add_tail(b);
}
