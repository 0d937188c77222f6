/* Elementwise operators with two inputs, which broadcast as NumPy's do. */
#include <math.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/evaluate.h"
#include "plugin/pack/ops/quantization.h"
#include "plugin/pack/ops/table.h"

enum {
	ACTIVATION
};

static void read_operand(struct qp_operand *operand, const struct qp_tensor *tensor,
                         const int32_t *padded)
{
	struct qp_view view = qp_dense_view(qp_shape_of(tensor));

	operand->zero = tensor->zero_point;
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		operand->strides[axis] = padded[axis] == 1 ? 0 : view.strides[axis];
}

bool qp_op_broadcast(struct qp_op *op, struct qp_binary *binary)
{
	const struct qp_tensor *a = op->in[0], *b = op->in[1];
	struct qp_shape shape = { .rank = a->rank > b->rank ? a->rank : b->rank };
	int32_t from_a[QP_MAX_RANK], from_b[QP_MAX_RANK];

	if (!qp_op_rank(op, a, -1) || !qp_op_rank(op, b, -1))
		return false;
	qp_shape_pad(qp_shape_of(a), from_a);
	qp_shape_pad(qp_shape_of(b), from_b);
	for (int axis = 0, i = QP_MAX_RANK - shape.rank; axis < shape.rank; axis++, i++) {
		if (from_a[i] != from_b[i] && from_a[i] != 1 && from_b[i] != 1)
			return qp_refuse(op, "the shapes %s and %s do not broadcast",
			                 qp_shape_text(op->memory, a),
			                 qp_shape_text(op->memory, b));
		shape.size[axis] = from_a[i] == 1 ? from_b[i] : from_a[i];
	}
	qp_shape_pad(shape, binary->shape);
	read_operand(&binary->a, a, from_a);
	read_operand(&binary->b, b, from_b);
	binary->out = qp_full_range(op->out[0]);
	return qp_op_result(op, op->out[0], shape);
}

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
	qp_layer_evaluate(&layer, sides[0], sides[1], table);
	return qp_op_lookup(op, table, op->in[varying], op->out[0]);
}

static bool emit(struct qp_op *op, struct qp_layer layer)
{
	for (int side = 0; side < 2; side++)
		if (op->in[side]->data && op->in[side]->bytes == 1)
			return emit_as_lookup(op, layer, 1 - side);
	return qp_op_emit(op, layer, op->in[0], op->in[1], op->out[0]);
}

bool qp_lower_add(struct qp_op *op)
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
bool qp_lower_sub(struct qp_op *op)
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

bool qp_lower_mul(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MUL };

	if (!start(op, &layer.binary) || !qp_op_activation(op, ACTIVATION, &layer.binary.out))
		return false;
	layer.binary.rescale = product_rescale(op);
	return emit(op, layer);
}

bool qp_lower_prelu(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_PRELU };

	if (!start(op, &layer.binary))
		return false;
	layer.binary.a.rescale = qp_rescale_of((double)op->in[0]->scale / op->out[0]->scale);
	layer.binary.rescale = product_rescale(op);
	return emit(op, layer);
}

bool qp_lower_maximum(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MAXIMUM };

	return start(op, &layer.binary) && emit(op, layer);
}

bool qp_lower_minimum(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MINIMUM };

	return start(op, &layer.binary) && emit(op, layer);
}
