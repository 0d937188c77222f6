/* Elementwise operators with two inputs, which broadcast as NumPy's do. */
#include <math.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/ops/builtin/integer.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"

enum {
	ACTIVATION
};

static bool start(struct qp_op *op, struct qp_binary *binary)
{
	return qp_op_int8(op, op->in[0]) && qp_op_int8(op, op->in[1]) &&
	       qp_op_broadcast(op, binary);
}

/* With one side fixed, the layer is a function of a byte: run it on all of those. */
static bool emit_as_lookup(struct qp_op *op, struct qp_layer layer, int varying)
{
	const void *sides[2] = { op->in[0]->data, op->in[1]->data };
	uint8_t bytes[QP_BYTE_VALUES], table[QP_BYTE_VALUES];

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		bytes[i] = (uint8_t)i;
	sides[varying] = bytes;
	qp_shape_pad((struct qp_shape){ 1, { QP_BYTE_VALUES } }, layer.binary.shape);
	(varying ? &layer.binary.b : &layer.binary.a)->strides[QP_LAST_AXIS] = 1;
	qp_layer_evaluate(&layer, sides, (void *[]){ table });
	return qp_op_lookup(op, table, op->in[varying], op->out[0]);
}

static bool emit(struct qp_op *op, struct qp_layer layer)
{
	for (int side = 0; side < 2; side++)
		if (op->in[side]->data && qp_tensor_elements(op->in[side]) == 1)
			return emit_as_lookup(op, layer, 1 - side);
	return qp_op_emit(op, layer, op->in[0], op->in[1], op->out[0]);
}

static bool lower_add(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_ADD };
	double a = op->in[0]->scale, b = op->in[1]->scale, common = 2 * fmax(a, b);

	if (!start(op, &layer.binary) || !qp_op_activation(op, ACTIVATION, &layer.binary.out))
		return false;
	layer.binary.a.rescale = qp_rescale_of(a / common);
	layer.binary.b.rescale = qp_rescale_of(b / common);
	layer.binary.rescale =
		qp_rescale_of(common / ((1 << QP_ADD_SHIFT) * (double)op->out[0]->scale));
	return emit(op, layer);
}

/* As ADD, but every step is rounded to float. */
static bool lower_sub(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_SUB };
	float a = op->in[0]->scale, b = op->in[1]->scale, common = 2 * fmaxf(a, b);

	if (!start(op, &layer.binary) || !qp_op_activation(op, ACTIVATION, &layer.binary.out))
		return false;
	layer.binary.a.rescale = qp_rescale_of((float)(a / common));
	layer.binary.b.rescale = qp_rescale_of((float)(b / common));
	layer.binary.rescale =
		qp_rescale_of((float)(common / ((1 << QP_ADD_SHIFT) * op->out[0]->scale)));
	return emit(op, layer);
}

static struct qp_rescale product_rescale(const struct qp_op *op)
{
	return qp_rescale_of((double)op->in[0]->scale * op->in[1]->scale / op->out[0]->scale);
}

static bool lower_mul(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MUL };

	if (!start(op, &layer.binary) || !qp_op_activation(op, ACTIVATION, &layer.binary.out))
		return false;
	layer.binary.rescale = product_rescale(op);
	return emit(op, layer);
}

static bool lower_prelu(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_PRELU };

	if (!start(op, &layer.binary))
		return false;
	layer.binary.a.rescale = qp_rescale_of((double)op->in[0]->scale / op->out[0]->scale);
	layer.binary.rescale = product_rescale(op);
	return emit(op, layer);
}

static bool lower_maximum(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MAXIMUM };

	return start(op, &layer.binary) && emit(op, layer);
}

static bool lower_minimum(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MINIMUM };

	return start(op, &layer.binary) && emit(op, layer);
}

const struct qp_operator_kind qp_binary_operators[] = {
	{ "ADD", { 2, 2 }, .lower = lower_add, .fold = qp_fold_add, .options_type = 11 },
	{ "MAXIMUM", { 2, 2 }, .lower = lower_maximum, .fold = qp_fold_maximum },
	{ "MINIMUM", { 2, 2 }, .lower = lower_minimum, .fold = qp_fold_minimum },
	{ "MUL", { 2, 2 }, .lower = lower_mul, .fold = qp_fold_mul, .options_type = 21 },
	{ "PRELU", { 2, 2 }, .lower = lower_prelu },
	{ "SUB", { 2, 2 }, .lower = lower_sub, .fold = qp_fold_sub, .options_type = 28 },
	{ 0 },
};
