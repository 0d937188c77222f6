#include "plugin/pack/ops/quantization.h"

#include <float.h>
#include <math.h>

#include "plugin/kernels/plain/convert.h"

struct qp_rescale qp_rescale_of(double ratio)
{
	int exponent;
	double multiplier = round(frexp(fmin(ratio, INT32_MAX), &exponent) * 0x1p31);

	if (multiplier == 0x1p31) {
		multiplier /= 2;
		exponent++;
	}
	if (exponent < -31)
		return (struct qp_rescale){ 0, 0 };
	return (struct qp_rescale){ (int32_t)multiplier, exponent };
}

int32_t qp_input_radius(int fraction_bits, struct qp_rescale rescale)
{
	int32_t largest_whole = INT32_MAX >> fraction_bits << fraction_bits;

	return rescale.exponent > 0 ? largest_whole >> rescale.exponent : largest_whole;
}

struct qp_rescale qp_op_changed_ratio(struct qp_op *op, double older, double newer)
{
	const struct qp_rescale before = qp_rescale_of(older), after = qp_rescale_of(newer);

	if (op->authority == QP_BY_LITERT)
		return after;
	op->lowering->graph->arithmetic_matters |=
		before.multiplier != after.multiplier || before.exponent != after.exponent;
	return op->lowering->newer_arithmetic ? after : before;
}

struct qp_range qp_full_range(const struct qp_tensor *tensor)
{
	const struct qplug_type_traits *type = qplug_type_traits(tensor->type);

	return (struct qp_range){ tensor->zero_point, (int32_t)type->least, (int32_t)type->most };
}

struct qp_range qp_range_between(const struct qp_tensor *tensor, struct qp_bounds bounds)
{
	const struct qp_range full = qp_full_range(tensor);

	return (struct qp_range){
		full.zero,
		qp_clamp(full.zero + qp_round_steps(bounds.min / tensor->scale), full.min,
		         full.max),
		qp_clamp(full.zero + qp_round_steps(bounds.max / tensor->scale), full.min,
		         full.max),
	};
}

struct qp_bounds qp_activation_bounds(enum qp_activation activation)
{
	static const struct qp_bounds bounds[] = {
		[QP_NO_ACTIVATION] = { -INFINITY, INFINITY },
		[QP_RELU] = { 0, INFINITY },
		[QP_RELU_N1_TO_1] = { -1, 1 },
		[QP_RELU6] = { 0, 6 },
		[QP_RELU_0_TO_1] = { 0, 1 },
	};

	return bounds[activation];
}

bool qp_op_bounds(struct qp_op *op, int field, struct qp_bounds *bounds)
{
	uint8_t code = (uint8_t)qp_option_byte(op, field);

	if (code > QP_RELU6)
		return qp_refuse(
			op,
			"the fused activation %s is not supported; make it an operator of its own",
			code == 4   ? "TANH"
			: code == 5 ? "SIGN_BIT"
				    : "in the file");
	*bounds = qp_activation_bounds(code);
	return true;
}

bool qp_op_finite_bounds(struct qp_op *op, int field, struct qp_bounds *bounds)
{
	if (!qp_op_bounds(op, field, bounds))
		return false;
	*bounds = (struct qp_bounds){ fmaxf(bounds->min, -FLT_MAX), fminf(bounds->max, FLT_MAX) };
	return true;
}

bool qp_op_activation(struct qp_op *op, int field, struct qp_range *range)
{
	struct qp_bounds bounds;

	if (!qp_op_bounds(op, field, &bounds))
		return false;
	*range = qp_range_between(op->out[0], bounds);
	return true;
}

bool qp_op_no_activation(struct qp_op *op, int field)
{
	return !qp_option_byte(op, field) ||
	       qp_refuse(
		       op,
		       "a fused activation is not supported here; make it an operator of its own");
}

bool qp_op_output_quantization(struct qp_op *op, int steps, int32_t zero)
{
	const struct qp_tensor *out = op->out[0];

	/* LiteRT's kernels for uint8 write that quantization whatever the model says. */
	if (qp_op_is_legacy(op, out))
		return true;
	/* Some converters work the scale out from a range, and land a little off. */
	return (out->zero_point == zero && fabsf(out->scale * (float)steps - 1) <= 1e-3f) ||
	       qp_refuse(op,
	                 "its output has scale %g and zero point %d, expected 1/%d and %d; use "
	                 "those, and a QUANTIZE after it",
	                 (double)out->scale, out->zero_point, steps, zero);
}

bool qp_op_same_quantization(struct qp_op *op, const struct qp_tensor *input, float tolerance)
{
	const struct qp_tensor *out = op->out[0];

	return (input->zero_point == out->zero_point &&
	        fabsf(input->scale - out->scale) <= tolerance) ||
	       qp_refuse(op,
	                 "it cannot rescale from scale %.9g and zero point %d to %.9g and %d; put "
	                 "a QUANTIZE before it",
	                 (double)input->scale, input->zero_point, (double)out->scale,
	                 out->zero_point);
}
