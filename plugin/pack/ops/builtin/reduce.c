/* Operators that reduce whole axes, or add up along one. */
#include <math.h>

#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"
#include "plugin/pack/support/model_limits.h"

/* Divides by `count`, keeping as many bits as the exponent's range allows. */
static struct qp_rescale divide_rescale(struct qp_rescale rescale, int32_t count)
{
	int32_t shift = qp_clamp(ilogb(count), 0, 31 + rescale.exponent);

	return (struct qp_rescale){ (int32_t)(((int64_t)rescale.multiplier << shift) / count),
		                    rescale.exponent - shift };
}

/* Shapes the result, and sets a bit in `reduced` for each listed axis of the padded shape. */
static bool start_reduction(struct qp_op *op, uint32_t *reduced)
{
	enum {
		KEEP_RANK
	};
	const struct qp_tensor *input = op->in[0], *axes = op->in[1];
	struct qp_shape shape = qp_shape_of(input);

	if (!qp_op_rank(op, input, -1) || !qp_op_integers(op, axes, "axis list", -1))
		return false;
	for (int i = 0, axis; i < qp_tensor_elements(axes); i++) {
		if (!qp_op_axis(op, qp_integer_at(axes, i), input->rank, &axis))
			return false;
		*reduced |= 1U << axis;
	}
	for (int axis = input->rank - 1; axis >= 0; axis--) {
		if (*reduced >> axis & 1 && qp_option_byte(op, KEEP_RANK))
			shape.size[axis] = 1;
		else if (*reduced >> axis & 1)
			shape = qp_shape_without(shape, axis);
	}
	*reduced <<= QP_MAX_RANK - input->rank;
	return qp_op_result(op, op->out[0], shape);
}

/* A maximum over adjacent axes is a pool over rows that hold them. */
static bool as_max_pool(const struct qp_reduce *p, struct qp_layer *layer)
{
	const int first = p->reduced ? __builtin_ctz(p->reduced) : 0,
		  end = first + __builtin_popcount(p->reduced);
	struct qp_extent in = { 1, 1, 1 };

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		*(axis < first ? &in.height
		  : axis < end ? &in.width
		               : &in.channels) *= p->shape[axis];
	if (p->type != QP_INT8 || p->operation != QP_LARGER || p->reduced >> end ||
	    in.width > QP_MAX_WINDOW)
		return false;
	*layer = (struct qp_layer){
		.kernel = QP_MAX_POOL,
		.pool = { { 1,
		            in,
		            { in.height, 1, in.channels },
		            { 1, 1, 1, 0 },
		            { in.width, 1, 1, 0 } },
		          qp_range_of(QP_INT8, 0) },
	};
	return true;
}

static bool emit_reduction(struct qp_op *op, enum qp_operation operation, bool divides)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_reduce p = { .type = qp_tensor_type(input), .operation = operation };
	struct qp_layer layer;

	if (!qp_op_type(op, op->out[0], input->type) || !start_reduction(op, &p.reduced))
		return false;
	qp_shape_pad(qp_shape_of(input), p.shape);
	p.count = divides ? qp_tensor_elements(input) / qp_tensor_elements(op->out[0]) : 0;
	if (!as_max_pool(&p, &layer))
		layer = (struct qp_layer){ .kernel = QP_REDUCE, .reduce = p };
	return qp_op_emit(op, layer, input, NULL, op->out[0]);
}

/* The variant is an enum qp_operation. */
static bool reduce_numbers(struct qp_op *op)
{
	return emit_reduction(op, op->variant, false);
}

static bool lower_extreme(struct qp_op *op)
{
	return qp_op_int8_or_16(op, op->in[0]) && qp_op_same_quantization(op, op->in[0], 0) &&
	       reduce_numbers(op);
}

static bool real_mean(struct qp_op *op)
{
	return qp_op_real(op, op->in[0]) && emit_reduction(op, QP_PLUS, true);
}

/* SUM has the variant QP_PLUS, and MEAN QP_QUOTIENT. */
static bool lower_sum(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_tensor *out = op->out[0];
	struct qp_layer layer = { .kernel = input->type == QPLUG_INT16 ? QP_MEAN_16 : QP_MEAN,
		                  .mean = { .in_zero = input->zero_point,
		                            .out_zero = out->zero_point } };

	if (!qp_op_int8_or_16(op, input) || !start_reduction(op, &layer.mean.reduced))
		return false;
	qp_shape_pad(qp_shape_of(input), layer.mean.shape);

	int32_t count = qp_tensor_elements(input) / qp_tensor_elements(out);
	if (count > QP_MAX_AVERAGED)
		return qp_refuse(op, "it adds up more than the limit of %d values",
		                 QP_MAX_AVERAGED);
	layer.mean.rescale = divide_rescale(qp_rescale_of((double)input->scale / out->scale),
	                                    op->variant == QP_QUOTIENT ? count : 1);
	return qp_op_emit(op, layer, input, NULL, out);
}

static bool read_axis(struct qp_op *op, int *axis)
{
	return qp_op_rank(op, op->in[0], -1) && qp_op_integers(op, op->in[1], "axis", 1) &&
	       qp_op_axis(op, qp_integer_at(op->in[1], 0), op->in[0]->rank, axis);
}

static bool lower_arg_extreme(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_tensor *out = op->out[0];
	struct qp_shape shape = qp_shape_of(input);
	int axis;

	if (out->type != QPLUG_INT32 && out->type != QPLUG_INT64)
		return qp_refuse(op, "its output is %s, expected int32 or int64",
		                 qplug_type_name(out->type));
	if (input->type == QPLUG_INT64)
		return qp_refuse_type(op, input);
	if (!read_axis(op, &axis))
		return false;

	const struct qp_arg_max p = { qp_lanes_along(shape, axis), qp_tensor_type(input),
		                      qp_tensor_type(out), op->variant == QP_SMALLER };
	return qp_op_result(op, out, qp_shape_without(shape, axis)) &&
	       qp_op_emit(op, (struct qp_layer){ .kernel = QP_ARG_MAX, .arg_max = p }, input, NULL,
	                  out);
}

/* Fills in all but the lanes and the direction. */
static bool start_cumsum(struct qp_op *op, struct qp_cumsum *p)
{
	const struct qp_tensor *input = op->in[0];

	p->type = qp_tensor_type(input);
	if (p->type == QP_FLOAT32)
		return qp_op_real(op, input);
	if (!qp_op_int8(op, input))
		return false;
	p->in_zero = input->zero_point;
	p->rescale = qp_rescale_of(2.0 * input->scale / (0x1p20 * op->out[0]->scale));
	p->out = qp_full_range(op->out[0]);
	return true;
}

static bool lower_cumsum(struct qp_op *op)
{
	enum {
		EXCLUSIVE,
		REVERSE
	};
	const struct qp_shape shape = qp_shape_of(op->in[0]);
	struct qp_cumsum p = { .exclusive = qp_option_byte(op, EXCLUSIVE),
		               .reverse = qp_option_byte(op, REVERSE) };
	int axis;

	if (!start_cumsum(op, &p) || !read_axis(op, &axis))
		return false;
	p.lanes = qp_lanes_along(shape, axis);
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_emit(op, (struct qp_layer){ .kernel = QP_CUMSUM, .cumsum = p }, op->in[0],
	                  NULL, op->out[0]);
}

/* Stacks the inputs, and takes the last of their running sums. */
static bool lower_add_n(struct qp_op *op)
{
	const struct qp_tensor *first = op->in[0], *sums;
	const int32_t count = qp_tensor_elements(first);
	const struct qp_shape row = { 1, { count } }, rows = { 2, { op->in_count, count } };
	struct qp_cumsum p = { .lanes = { 1, op->in_count, count } };
	struct qp_view place = qp_dense_view(row);

	if (!start_cumsum(op, &p) || !qp_op_result(op, op->out[0], qp_shape_of(first)))
		return false;

	struct qp_tensor *stack = qp_op_temporary(op, first, rows);
	for (int i = 0; stack && i < op->in_count; i++) {
		const struct qp_tensor *input = op->in[i];

		if (input->bytes != first->bytes || input->scale != first->scale ||
		    input->zero_point != first->zero_point)
			return qp_refuse(op, "its inputs must have one shape and one quantization");
		place.offset = i * count;
		if (!qp_op_copy(op, row, input, qp_dense_view(row), stack, place))
			return false;
	}
	sums = stack ? qp_op_emit_step(op, (struct qp_layer){ .kernel = QP_CUMSUM, .cumsum = p },
	                               stack, first->type, rows)
	             : NULL;
	return sums && qp_op_copy(op, row, sums, place, op->out[0], qp_dense_view(row));
}

const struct qp_operator_kind qp_reduce_operators[] = {
	{ "ADD_N", { 2, QP_ANY_NUMBER }, .lower = lower_add_n },
	{ "ARG_MAX", { 2, 2 }, lower_arg_extreme, .variant = QP_LARGER },
	{ "ARG_MIN", { 2, 2 }, lower_arg_extreme, .variant = QP_SMALLER },
	{ "CUMSUM", { 2, 2 }, lower_cumsum, .options_type = 102 },
	{ "MEAN", { 2, 2 }, lower_sum, real_mean, .variant = QP_QUOTIENT, .options_type = 27 },
	{ "REDUCE_ALL", { 2, 2 }, NULL, reduce_numbers, .variant = QP_SMALLER, .options_type = 27 },
	{ "REDUCE_ANY", { 2, 2 }, NULL, reduce_numbers, .variant = QP_LARGER, .options_type = 27 },
	{ "REDUCE_MAX",
	  { 2, 2 },
	  lower_extreme,
	  reduce_numbers,
	  .variant = QP_LARGER,
	  .options_type = 27 },
	{ "REDUCE_MIN",
	  { 2, 2 },
	  lower_extreme,
	  reduce_numbers,
	  .variant = QP_SMALLER,
	  .options_type = 27 },
	{ "REDUCE_PROD", { 2, 2 }, NULL, reduce_numbers, .variant = QP_TIMES, .options_type = 27 },
	{ "SUM", { 2, 2 }, lower_sum, reduce_numbers, .variant = QP_PLUS, .options_type = 27 },
	{ 0 },
};
