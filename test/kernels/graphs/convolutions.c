/* Layers with weights, and blocks made of them. */
#include <math.h>

#include "test/kernels/graphs/families.h"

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

void add_weights(struct graph_builder *b, struct qp_layer layer)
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
		rescales[c] = between(b, 0, dead_in) ? random_rescale(b, 1 / spread, wild)
		                                     : (struct qp_rescale){ 0 };
	}
	p->weights = weights;
	p->bias = bias;
	p->rescales = rescales;
	p->out = random_range(b);
	p->weight_zero = between(b, 0, 3) ? 0 : zero_point(b);
	if (b->wanted != QPLUG_INT8)
		widen(b, p, rescales);
	append_layer(b, layer, p->window.batch, p->window.out);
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
	append_layer(b, (struct qp_layer){ .kernel = QP_PAD, .pad = pad }, w.batch, w.out);
}

void add_convolution(struct graph_builder *b, enum qp_kernel_id kernel, int32_t in_zero)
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
		w->y = random_axis(b, w->in.height, true, &w->out.height);
		w->x = random_axis(b, w->in.width, true, &w->out.width);
	}
	add_weights(b, (struct qp_layer){ .kernel = kernel, .conv = p });
}

struct qp_window transposed_window(const struct graph_builder *b)
{
	struct qp_window w = input_window(b);

	w.y = (struct qp_axis){ between(b, 1, 4), between(b, 1, 2), 1, 0 };
	w.x = (struct qp_axis){ between(b, 1, 5), between(b, 1, 3), 1, 0 };
	w.y.pad = between(b, 0, w.y.kernel / 2);
	w.x.pad = between(b, 0, w.x.kernel / 2);
	w.out = (struct qp_extent){ w.in.height * w.y.stride + between(b, 0, 1),
		                    w.in.width * w.x.stride + between(b, 0, 2), between(b, 1, 17) };
	return w;
}

void add_transposed(struct graph_builder *b)
{
	const struct qp_conv p = { transposed_window(b), .groups = 1, .in_zero = zero_point(b) };

	add_weights(b, (struct qp_layer){ .kernel = QP_TRANSPOSE_CONV, .conv = p });
}

void add_branches(struct graph_builder *b)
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

void add_block(struct graph_builder *b)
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
