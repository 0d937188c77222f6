/* Operators that work along whole axes. */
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

/* Gives the result its shape, and sets a bit in `reduced` for each axis in the list. */
static bool start_reduction(struct qp_op *op, uint32_t *reduced)
{
	enum {
		KEEP_RANK
	};
	const struct qp_tensor *input = op->in[0], *axes = op->in[1];
	struct qp_shape shape = qp_shape_of(input);

	if (!qp_op_int8(op, input) || !qp_op_integers(op, axes, "axis list", -1))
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
	return qp_op_result(op, op->out[0], shape);
}

/* A max pool over rows that hold the reduced axes. */
static bool lower_reduce_max(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape = qp_shape_of(input);
	uint32_t reduced = 0;

	if (!start_reduction(op, &reduced) || !qp_op_same_quantization(op, input, 0))
		return false;

	int first = reduced ? __builtin_ctz(reduced) : 0, end = first + __builtin_popcount(reduced);
	struct qp_extent in = { qp_shape_product(shape, 0, first),
		                qp_shape_product(shape, first, end),
		                qp_shape_product(shape, end, shape.rank) };
	struct qp_window window = {
		1, in, { in.height, 1, in.channels }, { 1, 1, 1, 0 }, { in.width, 1, 1, 0 }
	};
	if (reduced >> end || in.width > QP_MAX_WINDOW)
		return qp_refuse(op,
		                 "its axes must be adjacent and span at most %d values; reduce "
		                 "them one at a time",
		                 QP_MAX_WINDOW);
	return qp_op_emit(op,
	                  (struct qp_layer){ .kernel = QP_MAX_POOL,
	                                     .pool = { window, qp_full_range(input) } },
	                  input, NULL, op->out[0]);
}

static bool lower_mean(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_tensor *out = op->out[0];
	struct qp_layer layer = { .kernel = QP_MEAN,
		                  .mean = { .in_zero = input->zero_point,
		                            .out_zero = out->zero_point } };

	if (!start_reduction(op, &layer.mean.reduced))
		return false;
	layer.mean.reduced <<= QP_MAX_RANK - input->rank;
	qp_shape_pad(qp_shape_of(input), layer.mean.shape);

	int32_t count = qp_tensor_elements(input) / qp_tensor_elements(out);
	if (count > QP_MAX_AVERAGED)
		return qp_refuse(op, "it averages more than the limit of %d values",
		                 QP_MAX_AVERAGED);
	layer.mean.rescale =
		divide_rescale(qp_rescale_of((double)input->scale / out->scale), count);
	return qp_op_emit(op, layer, input, NULL, out);
}

static bool lower_arg_max(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_tensor *out = op->out[0];
	struct qp_shape shape = qp_shape_of(input);
	struct qp_layer layer = { .kernel = QP_ARG_MAX };
	int axis;

	if (out->type != QPLUG_INT32 && out->type != QPLUG_INT64)
		return qp_refuse(op, "its output is %s, expected int32 or int64",
		                 qplug_type_name(out->type));
	if (!qp_op_quantized(op, input, QPLUG_INT8) || !qp_op_rank(op, input, -1) ||
	    !qp_op_integers(op, op->in[1], "axis", 1) ||
	    !qp_op_axis(op, qp_integer_at(op->in[1], 0), input->rank, &axis))
		return false;
	layer.arg_max = (struct qp_arg_max){
		.outer = qp_shape_product(shape, 0, axis),
		.depth = input->shape[axis],
		.inner = qp_shape_product(shape, axis + 1, shape.rank),
		.index_bytes = (int32_t)qplug_type_bytes(out->type),
	};
	return qp_op_result(op, out, qp_shape_without(shape, axis)) &&
	       qp_op_emit(op, layer, input, NULL, out);
}

static bool lower_softmax(struct qp_op *op)
{
	enum {
		BETA = 0,
		FRACTION_BITS = 26
	};
	const struct qp_tensor *input = op->in[0];
	struct qp_tensor *out = op->out[0];
	float beta = qp_table_float(op->options, BETA, 0);

	if (!qp_op_int8(op, input) || !qp_op_output_quantization(op, 256, INT8_MIN) ||
	    !qp_op_result(op, out, qp_shape_of(input)))
		return false;
	if (!(beta >= 0 && isfinite(beta)))
		return qp_refuse(op, "beta is %g, expected a finite number that is not negative",
		                 (double)beta);

	struct qp_rescale rescale =
		qp_rescale_of((double)beta * input->scale * (1 << FRACTION_BITS));
	int32_t radius = qp_input_radius(FRACTION_BITS, rescale);
	int32_t depth = input->rank ? input->shape[input->rank - 1] : 1;
	int32_t *exponentials = qp_allocate(op->memory, QP_BYTE_VALUES, sizeof(*exponentials));
	struct qp_layer layer = { .kernel = QP_SOFTMAX,
		                  .softmax = { qp_tensor_elements(input) / depth, depth,
		                               exponentials } };

	for (int32_t below = 0; below < QP_BYTE_VALUES && below <= radius; below++)
		exponentials[below] =
			qp_exponential(qp_apply_rescale(-below, rescale), FRACTION_BITS);
	return qp_op_emit(op, layer, input, NULL, out);
}

const struct qp_operator_kind qp_reduce_operators[] = {
	{ "ARG_MAX", { 2, 2 }, .lower = lower_arg_max },
	{ "MEAN", { 2, 2 }, .lower = lower_mean, .options_type = 27 },
	{ "REDUCE_MAX", { 2, 2 }, .lower = lower_reduce_max, .options_type = 27 },
	{ "SOFTMAX", { 1, 1 }, .lower = lower_softmax, .options_type = 9 },
	{ 0 },
};
