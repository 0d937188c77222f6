/* Operators that rearrange, repeat, surround or join whole tensors. */
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"

static bool lower_transpose(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape = { .rank = input->rank };
	struct qp_view from = { 0 };
	uint32_t seen = 0;

	if (!qp_op_rank(op, input, -1) ||
	    !qp_op_integers(op, op->in[1], "permutation", input->rank))
		return false;
	for (int i = 0, axis; i < input->rank; i++) {
		if (!qp_op_axis(op, qp_integer_at(op->in[1], i), input->rank, &axis))
			return false;
		if (seen >> axis & 1)
			return qp_refuse(op, "the permutation names axis %d twice", axis);
		seen |= 1U << axis;
		shape.size[i] = input->shape[axis];
		from.strides[QP_MAX_RANK - shape.rank + i] =
			qp_shape_product(qp_shape_of(input), axis + 1, input->rank);
	}
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_copy(op, shape, input, from, op->out[0], qp_dense_view(shape));
}

/* One layer for each axis that repeats, the innermost first. */
static bool lower_tile(struct qp_op *op)
{
	const struct qp_tensor *source = op->in[0];
	struct qp_shape done = qp_shape_of(source), shape = done;

	if (!qp_op_integers(op, op->in[1], "list of multiples", shape.rank))
		return false;
	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] *= qp_integer_at(op->in[1], axis);
	if (!qp_op_result(op, op->out[0], shape))
		return false;
	for (int axis = shape.rank - 1; axis >= 0; axis--) {
		int32_t times = qp_integer_at(op->in[1], axis),
			run = qp_shape_product(done, axis, done.rank);
		struct qp_shape box = { 3, { qp_shape_product(done, 0, axis), times, run } };
		struct qp_view from = { .strides = { [QP_MAX_RANK - 3] = run, 0, 1 } };

		if (times == 1)
			continue;
		done.size[axis] *= times;
		struct qp_tensor *target = qp_shapes_equal(done, shape)
		                                   ? op->out[0]
		                                   : qp_op_temporary(op, source, done);
		if (!target || !qp_op_copy(op, box, source, from, target, qp_dense_view(box)))
			return false;
		source = target;
	}
	return source == op->out[0] || qp_op_alias(op, source, op->out[0]);
}

static bool lower_fill(struct qp_op *op)
{
	if (!qp_op_integers(op, op->in[0], "shape", -1))
		return false;
	if (qp_tensor_elements(op->in[1]) != 1)
		return qp_refuse(op, "it has %d values to fill with, expected 1",
		                 qp_tensor_elements(op->in[1]));

	struct qp_shape shape = qp_shape_from(op->in[0]);
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_copy(op, shape, op->in[1], (struct qp_view){ 0 }, op->out[0],
	                  qp_dense_view(shape));
}

static bool lower_pad(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *paddings = op->in[1], *value = op->in[2];
	struct qp_layer layer = { .kernel = QP_PAD, .pad.value = op->out[0]->zero_point };
	struct qp_shape shape = qp_shape_of(input);

	if (!qp_op_int8(op, input) || !qp_op_integers(op, paddings, "padding", 2 * input->rank))
		return false;
	if (value) {
		if (value->type != QPLUG_INT8 || value->bytes != 1 || !value->data)
			return qp_refuse(op, "the value to pad with must be one constant int8");
		if (!qp_op_same_quantization(op, value, 0))
			return false;
		layer.pad.value = (int32_t)*(const int8_t *)value->data;
	}
	qp_shape_pad(shape, layer.pad.shape);
	for (int axis = 0, i = QP_MAX_RANK - shape.rank; axis < shape.rank; axis++, i++) {
		layer.pad.before[i] = qp_integer_at(paddings, 2 * axis);
		layer.pad.after[i] = qp_integer_at(paddings, 2 * axis + 1);
		if (layer.pad.before[i] < 0 || layer.pad.after[i] < 0)
			return qp_refuse(op, "negative padding is not supported; use a slice");
		shape.size[axis] += (int64_t)layer.pad.before[i] + layer.pad.after[i];
	}
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_emit(op, layer, input, NULL, op->out[0]);
}

/* Lays the inputs, which have these shapes, side by side along an axis. */
static bool join(struct qp_op *op, const struct qp_shape *parts, int axis)
{
	struct qp_shape shape = parts[0];

	shape.size[axis] = 0;
	for (int i = 0; i < op->in_count; i++) {
		if (parts[i].rank != shape.rank ||
		    !qp_shapes_equal(qp_shape_without(parts[i], axis),
		                     qp_shape_without(shape, axis)))
			return qp_refuse(op, "the shapes %s and %s cannot be joined along axis %d",
			                 qp_shape_text(op->memory, op->in[0]),
			                 qp_shape_text(op->memory, op->in[i]), axis);
		shape.size[axis] += parts[i].size[axis];
	}
	if (!qp_op_result(op, op->out[0], shape))
		return false;

	struct qp_view to = qp_dense_view(shape);
	for (int i = 0; i < op->in_count; i++) {
		if (op->in[i]->bytes &&
		    !qp_op_copy(op, parts[i], op->in[i], qp_dense_view(parts[i]), op->out[0], to))
			return false;
		to.offset += qp_shape_product(parts[i], axis, shape.rank);
	}
	return true;
}

static bool lower_concatenation(struct qp_op *op)
{
	enum {
		AXIS,
		ACTIVATION
	};
	struct qp_shape *parts = qp_allocate(op->memory, (size_t)op->in_count, sizeof(*parts));
	bool quantized = qplug_type_bytes(op->out[0]->type) == 1;
	int axis;

	if (qp_option_byte(op, ACTIVATION))
		return qp_refuse(
			op,
			"a fused activation is not supported here; make it an operator of its own");
	for (int i = 0; i < op->in_count; i++) {
		parts[i] = qp_shape_of(op->in[i]);
		if (quantized && !qp_op_same_quantization(op, op->in[i], 0))
			return false;
	}
	return qp_op_axis(op, qp_option_word(op, AXIS), parts[0].rank, &axis) &&
	       join(op, parts, axis);
}

static bool lower_pack(struct qp_op *op)
{
	enum {
		COUNT,
		AXIS
	};
	struct qp_shape *parts = qp_allocate(op->memory, (size_t)op->in_count, sizeof(*parts));
	int axis;

	if (qp_option_word(op, COUNT) != op->in_count)
		return qp_refuse(op, "values_count is %d, but it has %d inputs",
		                 qp_option_word(op, COUNT), op->in_count);
	if (!qp_op_axis(op, qp_option_word(op, AXIS), op->in[0]->rank + 1, &axis))
		return false;
	for (int i = 0; i < op->in_count; i++) {
		parts[i] = qp_shape_of(op->in[i]);
		if (!qp_op_rank(op, op->in[i], op->in[0]->rank) ||
		    !qp_shape_insert(op, &parts[i], axis, 1))
			return false;
	}
	return join(op, parts, axis);
}

const struct qp_operator_kind qp_arrange_operators[] = {
	{ "CONCATENATION", { 1, QP_ANY_NUMBER }, .lower = lower_concatenation, .options_type = 10 },
	{ "FILL", { 2, 2 }, .lower = lower_fill },
	{ "PACK", { 1, QP_ANY_NUMBER }, .lower = lower_pack, .options_type = 59 },
	{ "PAD", { 2, 3 }, .lower = lower_pad },
	{ "PADV2", { 2, 3 }, .lower = lower_pad },
	{ "TILE", { 2, 2 }, .lower = lower_tile },
	{ "TRANSPOSE", { 2, 2 }, .lower = lower_transpose },
	{ 0 },
};
