/* Operators that give the same bytes another shape, or depend on a shape alone. */
#include <string.h>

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

/* Makes the result a constant, and returns its bytes, which are zero. NULL after a refusal. */
static void *start_constant(struct qp_op *op, struct qp_shape shape)
{
	struct qp_tensor *out = op->out[0];
	void *data = qp_op_result(op, out, shape)
	                     ? qp_op_table(op, qp_tensor_elements(out), qplug_type_bytes(out->type))
	                     : NULL;

	out->data = data;
	return data;
}

static bool spell(struct qp_op *op, struct qp_shape shape)
{
	const struct qp_tensor *out = op->out[0];
	void *data = out->type == QPLUG_INT64 || qp_op_type(op, out, QPLUG_INT32)
	                     ? start_constant(op, (struct qp_shape){ 1, { shape.rank } })
	                     : NULL;

	for (int axis = 0; data && axis < shape.rank; axis++)
		qplug_integer_store(out->type, data, (size_t)axis, shape.size[axis]);
	return data != NULL;
}

static bool lower_shape(struct qp_op *op)
{
	return spell(op, qp_shape_of(op->in[0]));
}

static bool lower_broadcast_args(struct qp_op *op)
{
	if (!qp_op_integers(op, op->in[0], "shape", -1) ||
	    !qp_op_integers(op, op->in[1], "shape", -1))
		return false;

	struct qp_shape shape = qp_shape_from(op->in[0]);
	return qp_shape_broadcast(&shape, qp_shape_from(op->in[1]))
	               ? spell(op, shape)
	               : qp_refuse(op, "its two shapes do not broadcast");
}

/* Its zeros are raw, whatever the zero point. */
static bool lower_zeros_like(struct qp_op *op)
{
	void *data = start_constant(op, qp_shape_of(op->in[0]));

	if (data && qp_op_is_legacy(op, op->out[0]))
		memset(data, INT8_MIN, op->out[0]->bytes);
	return data != NULL;
}

const struct qp_operator_kind qp_reshape_operators[] = {
	{ "BROADCAST_ARGS", { 2, 2 }, .lower = lower_broadcast_args },
	{ "EXPAND_DIMS", { 2, 2 }, .lower = lower_expand_dims },
	{ "RESHAPE", { 1, 2 }, .lower = lower_reshape, .options_type = 17 },
	{ "SHAPE", { 1, 1 }, .lower = lower_shape },
	{ "SQUEEZE", { 1, 1 }, .lower = lower_squeeze, .options_type = 30 },
	{ "ZEROS_LIKE", { 1, 1 }, .lower = lower_zeros_like },
	{ 0 },
};
