/* Operators that give the same bytes another shape. */
#include "plugin/pack/ops/op.h"

static bool alias(struct qp_op *op, struct qp_shape shape)
{
	return qp_op_result(op, op->out[0], shape) && qp_op_alias(op, op->in[0], op->out[0]);
}

/* Works out the size that is given as -1, if there is one. */
static struct qp_shape stretched(struct qp_shape shape, int64_t elements)
{
	for (int axis = 0; axis < shape.rank; axis++)
		if (shape.size[axis] > 0)
			elements /= shape.size[axis];
	for (int axis = 0; axis < shape.rank; axis++) {
		if (shape.size[axis] == -1) {
			shape.size[axis] = elements;
			break;
		}
	}
	return shape;
}

static bool lower_reshape(struct qp_op *op)
{
	enum {
		NEW_SHAPE
	};
	const struct qp_tensor *input = op->in[0], *sizes = op->in[1], *out = op->out[0];
	const struct qp_tensor_details *details = qp_op_details(op, out);
	struct qp_vector option = qp_table_vector(op->options, NEW_SHAPE, 4);
	struct qp_shape shape = qp_shape_of(out);

	/* TFLite Micro reads only the output's stored shape, so that wins whenever it fits. */
	if (out->bytes == input->bytes && !details->open_rank)
		return alias(op, shape);
	if (sizes) {
		if (!qp_op_integers(op, sizes, "new shape", -1))
			return false;
		shape = qp_shape_from(sizes);
	} else if (option.count && option.count <= QP_MAX_RANK) {
		shape.rank = (int)option.count;
		for (size_t axis = 0; axis < option.count; axis++)
			shape.size[axis] = qp_vector_integer(option, axis, 4);
	} else if (details->open_axes) {
		shape.size[__builtin_ctz(details->open_axes)] = -1;
	}
	return alias(op, stretched(shape, qp_tensor_elements(input)));
}

static bool lower_squeeze(struct qp_op *op)
{
	enum {
		AXES
	};
	struct qp_vector axes = qp_table_vector(op->options, AXES, 4);
	struct qp_shape shape = qp_shape_of(op->in[0]);
	uint32_t chosen = axes.count ? 0 : UINT32_MAX;
	int axis;

	for (size_t i = 0; i < axes.count && i < QP_MAX_RANK; i++) {
		if (!qp_op_axis(op, (int32_t)qp_vector_integer(axes, i, 4), shape.rank, &axis))
			return false;
		chosen |= 1U << axis;
	}
	for (axis = shape.rank - 1; axis >= 0; axis--)
		if (chosen >> axis & 1 && shape.size[axis] == 1)
			shape = qp_shape_without(shape, axis);
	return alias(op, shape);
}

static bool lower_expand_dims(struct qp_op *op)
{
	struct qp_shape shape = qp_shape_of(op->in[0]);
	int axis;

	return qp_op_integers(op, op->in[1], "axis", 1) &&
	       qp_op_axis(op, qp_integer_at(op->in[1], 0), shape.rank + 1, &axis) &&
	       qp_shape_insert(op, &shape, axis, 1) && alias(op, shape);
}

const struct qp_operator_kind qp_reshape_operators[] = {
	{ "EXPAND_DIMS", { 2, 2 }, .lower = lower_expand_dims },
	{ "RESHAPE", { 1, 2 }, .lower = lower_reshape, .options_type = 17 },
	{ "SQUEEZE", { 1, 1 }, .lower = lower_squeeze, .options_type = 30 },
	{ 0 },
};
