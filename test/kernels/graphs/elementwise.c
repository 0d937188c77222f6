/* Tables, conversions and arithmetic. */
#include <math.h>
#include <string.h>

#include "test/kernels/graphs/families.h"

int second_operand(struct graph_builder *b, const int32_t *shape, int32_t *strides)
{
	int32_t own[QP_MAX_RANK];
	int tensor = b->earlier;

	memcpy(own, shape, sizeof(own));
	if (b->graph->tensors[tensor].bytes != b->graph->tensors[b->current].bytes ||
	    (!b->branching && !between(b, 0, 3))) {
		for (int i = 2; i < QP_MAX_RANK; i++)
			own[i] = between(b, 0, 1) ? own[i] : 1;
		tensor = add_constant(b, b->graph->tensors[b->current].type, own[2],
		                      (struct qp_extent){ own[3], own[4], own[5] });
	}
	for (int i = 0; i < QP_MAX_RANK; i++)
		strides[i] = own[i] > 1 ? qp_dense_box(own).strides[i] : 0;
	return tensor;
}

void add_binary(struct graph_builder *b, enum qp_kernel_id kernel)
{
	const struct qp_window w = input_window(b);
	const bool sums = kernel == QP_ADD || kernel == QP_SUB, wild = !between(b, 0, 3);
	struct qp_layer layer = { .kernel = kernel,
		                  .binary = { .shape = { 1, 1, w.batch, w.in.height, w.in.width,
		                                         w.in.channels },
		                              .out = random_range(b) } };
	struct qp_binary *p = &layer.binary;

	memcpy(p->a.strides, qp_dense_box(p->shape).strides, sizeof(p->shape));
	layer.inputs[1] = second_operand(b, p->shape, p->b.strides);
	p->a.zero = zero_point(b);
	p->b.zero = zero_point(b);
	p->a.rescale = sums ? (struct qp_rescale){ 1 << 30, 0 } : random_rescale(b, 1, wild);
	p->b.rescale = wild ? p->a.rescale : random_rescale(b, 0.25 / between(b, 1, 4), false);
	p->rescale = random_rescale(b, sums ? ldexp(1, -QP_ADD_SHIFT) : 0.01, wild);
	append_layer(b, layer, w.batch, w.in);
}

void add_lookup(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	uint8_t *table = qp_allocate(&b->graph->memory, QP_BYTE_VALUES, 1);
	const bool toggles = !between(b, 0, 3);

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		table[i] = (uint8_t)(toggles ? i ^ 0x80 : between(b, 0, UINT8_MAX));
	append_layer(b,
	             (struct qp_layer){
			     .kernel = QP_LOOKUP,
			     .lookup = { (int32_t)b->graph->tensors[b->current].bytes, table } },
	             w.batch, w.in);
}

void add_table(struct graph_builder *b)
{
	const int input = b->current;

	add_lookup(b);
	if (between(b, 0, 1)) {
		b->earlier = input;
		add_binary(b, between(b, QP_ADD, QP_PRELU));
	}
}

void add_floats(struct graph_builder *b)
{
	const struct qp_window w = input_window(b);
	struct qp_convert p = { (int32_t)b->graph->tensors[b->current].bytes,
		                (float)between(b, 1, 1000) / 997, zero_point(b) };
	const int earlier = b->earlier;

	append_layer(b, (struct qp_layer){ .kernel = QP_DEQUANTIZE, .convert = p }, w.batch, w.in);
	retype(b, b->current, QPLUG_FLOAT32);
	p.scale *= between(b, 0, 1) ? 2 : (float)between(b, 1, 1000) / 499;
	p.zero = zero_point(b);
	append_layer(b, (struct qp_layer){ .kernel = QP_QUANTIZE, .convert = p }, w.batch, w.in);
	b->earlier = earlier;
}

void add_leak(struct graph_builder *b)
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

void add_halves(struct graph_builder *b)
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
			                       random_rescale(b, 1, wild),
			                       random_rescale(b, 0.1, wild),
			                       0,
			                       out };
		layer.ramp.below.multiplier *= PICK(b, 1, -1);
	} else {
		*p = (struct qp_binary){ { 1, 1, w.batch, w.in.height, w.in.width, w.in.channels },
			                 .a.rescale = { 1 << 30, 0 },
			                 .b.rescale = random_rescale(b, 0.25, false),
			                 random_rescale(b, 0x1p-15, wild),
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
	append_layer(b, layer, w.batch, w.in);
	retype(b, b->current, QPLUG_INT16);
}
