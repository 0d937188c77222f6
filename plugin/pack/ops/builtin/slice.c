/* Operators that take parts out of a tensor. */
#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/ops/op.h"

/* Along each axis, `box.size` elements from `start`, `step` apart. */
struct part {
	struct qp_shape box;
	int64_t start[QP_MAX_RANK], step[QP_MAX_RANK];
	/* A bit for each axis, of size 1, that the result lacks. */
	uint32_t dropped;
};

static struct part whole(const struct qp_tensor *input)
{
	return (struct part){ .box = qp_shape_of(input), .step = { 1, 1, 1, 1, 1, 1 } };
}

static bool take(struct qp_op *op, const struct qp_tensor *input, const struct part *part,
                 struct qp_tensor *output)
{
	struct qp_shape shape = part->box;

	if (!qp_op_rank(op, input, -1))
		return false;
	struct qp_view from = qp_dense_view(qp_shape_of(input));
	for (int axis = input->rank - 1; axis >= 0; axis--) {
		int32_t *stride = &from.strides[QP_MAX_RANK - input->rank + axis];
		int64_t first = part->start[axis], count = part->box.size[axis];
		int64_t last = first + (count - 1) * part->step[axis];

		if (count < 1 || first < 0 || first >= input->shape[axis] || last < 0 ||
		    last >= input->shape[axis])
			return qp_refuse(op,
			                 "the part that it takes along axis %d is empty or lies "
			                 "outside the shape %s",
			                 axis, qp_shape_text(op->memory, input));
		from.offset += (int32_t)first * *stride;
		if (count > 1)
			*stride *= (int32_t)part->step[axis];
		if (part->dropped >> axis & 1)
			shape = qp_shape_without(shape, axis);
	}
	return qp_op_result(op, output, shape) &&
	       qp_op_copy(op, part->box, input, from, output, qp_dense_view(part->box));
}

static bool lower_slice(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct part part = whole(input);

	if (!qp_op_integers(op, op->in[1], "start", input->rank) ||
	    !qp_op_integers(op, op->in[2], "size", input->rank))
		return false;
	for (int axis = 0; axis < input->rank; axis++) {
		int32_t size = qp_integer_at(op->in[2], axis);

		part.start[axis] = qp_integer_at(op->in[1], axis);
		part.box.size[axis] = size == -1 ? input->shape[axis] - part.start[axis] : size;
	}
	return take(op, input, &part, op->out[0]);
}

/* A bound of a Python slice: negative ones count from the end, and all are cut to the axis. */
static int32_t slice_bound(int32_t bound, int32_t size, int32_t step)
{
	return qp_clamp(bound < 0 ? bound + size : bound, step > 0 ? 0 : -1,
	                step > 0 ? size : size - 1);
}

static bool lower_strided_slice(struct qp_op *op)
{
	enum {
		BEGIN_MASK,
		END_MASK,
		ELLIPSIS_MASK,
		NEW_AXIS_MASK,
		SHRINK_MASK,
		OFFSET
	};
	const struct qp_tensor *input = op->in[0];
	struct part part = whole(input);
	int given = qp_clamp(qp_tensor_elements(op->in[1]), 0, input->rank);

	if (qp_option_word(op, ELLIPSIS_MASK) || qp_option_word(op, NEW_AXIS_MASK) ||
	    qp_option_byte(op, OFFSET))
		return qp_refuse(op, "ellipsis_mask, new_axis_mask and offset are not supported; "
		                     "index every axis, and reshape afterwards");
	if (!qp_op_integers(op, op->in[1], "start", given) ||
	    !qp_op_integers(op, op->in[2], "end", given) ||
	    !qp_op_integers(op, op->in[3], "stride", given))
		return false;
	part.dropped = (uint32_t)qp_option_word(op, SHRINK_MASK) & ((1U << given) - 1);
	for (int axis = 0; axis < given; axis++) {
		int32_t step = qp_integer_at(op->in[3], axis), size = input->shape[axis];
		int32_t begin = qp_integer_at(op->in[1], axis),
			end = qp_integer_at(op->in[2], axis);

		if (!step)
			return qp_refuse(op, "the stride along axis %d is 0", axis);
		if (qp_option_word(op, BEGIN_MASK) >> axis & 1)
			begin = step > 0 ? INT32_MIN : INT32_MAX;
		if (qp_option_word(op, END_MASK) >> axis & 1)
			end = step > 0 ? INT32_MAX : INT32_MIN;
		part.start[axis] = slice_bound(begin, size, step);
		part.step[axis] = step;

		int64_t distance = slice_bound(end, size, step) - part.start[axis];
		part.box.size[axis] = part.dropped >> axis & 1
		                              ? 1
		                              : (distance + step - (step > 0 ? 1 : -1)) / step;
	}
	return take(op, input, &part, op->out[0]);
}

/* Cuts an axis into one part for each output: equal ones, or as `sizes` says. */
static bool split(struct qp_op *op, const struct qp_tensor *input, int32_t stored_axis,
                  const struct qp_tensor *sizes, bool drop_axis)
{
	struct part part = whole(input);
	int axis;

	if (!qp_op_axis(op, stored_axis, input->rank, &axis))
		return false;
	int64_t rest = input->shape[axis];
	for (int i = 0; sizes && i < op->out_count; i++)
		rest -= qp_clamp(qp_integer_at(sizes, i), 0, INT32_MAX);
	part.dropped = drop_axis ? 1U << axis : 0;
	for (int i = 0; i < op->out_count; i++) {
		int64_t size = sizes       ? qp_integer_at(sizes, i)
		               : drop_axis ? 1
		                           : rest / op->out_count;

		part.box.size[axis] = size == -1 ? rest : size;
		if (!take(op, input, &part, op->out[i]))
			return false;
		part.start[axis] += part.box.size[axis];
	}
	return part.start[axis] == input->shape[axis] ||
	       qp_refuse(op, "its %d outputs do not add up to axis %d of the shape %s",
	                 op->out_count, axis, qp_shape_text(op->memory, input));
}

static bool lower_split(struct qp_op *op)
{
	return qp_op_integers(op, op->in[0], "axis", 1) &&
	       split(op, op->in[1], qp_integer_at(op->in[0], 0), NULL, false);
}

static bool lower_split_v(struct qp_op *op)
{
	return qp_op_integers(op, op->in[1], "list of sizes", op->out_count) &&
	       qp_op_integers(op, op->in[2], "axis", 1) &&
	       split(op, op->in[0], qp_integer_at(op->in[2], 0), op->in[1], false);
}

static bool lower_unpack(struct qp_op *op)
{
	enum {
		AXIS = 1
	};

	return split(op, op->in[0], qp_option_word(op, AXIS), NULL, true);
}

const struct qp_operator_kind qp_slice_operators[] = {
	{ "SLICE", { 3, 3 }, .lower = lower_slice },
	{ "SPLIT", { 2, 2 }, .lower = lower_split, .many_outputs = true },
	{ "SPLIT_V", { 3, 3 }, .lower = lower_split_v, .many_outputs = true },
	{ "STRIDED_SLICE", { 4, 4 }, .lower = lower_strided_slice, .options_type = 32 },
	{ "UNPACK", { 1, 1 }, .lower = lower_unpack, .options_type = 64, .many_outputs = true },
	{ 0 },
};
