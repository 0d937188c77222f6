/* Elementwise operators with one input. On bytes, each is worked out here for all 256. */
#include <math.h>

#include "plugin/pack/ops/parts/curves.h"
#include "plugin/pack/ops/parts/elementwise.h"
#include "plugin/pack/ops/quantization.h"

/* Takes the input less its zero point. The result is saturated to int8. */
typedef int64_t byte_function(const struct qp_op *op, int32_t value);

static bool tabulate(struct qp_op *op, byte_function *function)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0];
	uint8_t table[QP_BYTE_VALUES];

	for (int32_t x = INT8_MIN; x <= INT8_MAX; x++)
		table[(uint8_t)x] =
			(uint8_t)qp_clamp(function(op, x - in->zero_point), INT8_MIN, INT8_MAX);
	return qp_op_result(op, out, qp_shape_of(in)) && qp_op_lookup(op, table, in, out);
}

/* The function that the operator's `variant` names. */
static struct qp_real function_of(const struct qp_op *op)
{
	enum {
		SLOPE = 0,
		APPROXIMATE = 0
	};
	struct qp_real real = { .count = qp_tensor_elements(op->in[0]), .function = op->variant };

	if (real.function == QP_LEAKY_RELU)
		real.slope = qp_table_float(op->options, SLOPE, 0);
	if (real.function == QP_GELU && qp_option_byte(op, APPROXIMATE))
		real.function = QP_GELU_BY_TANH;
	return real;
}

static bool emit_real(struct qp_op *op, struct qp_real real)
{
	return qp_op_real(op, op->in[0]) && qp_op_result(op, op->out[0], qp_shape_of(op->in[0])) &&
	       qp_op_emit(op, (struct qp_layer){ .kernel = QP_REAL, .real = real }, op->in[0], NULL,
	                  op->out[0]);
}

static bool check_slope(struct qp_op *op)
{
	return isfinite(function_of(op).slope) || qp_refuse(op, "alpha is not a finite number");
}

static bool real_function(struct qp_op *op)
{
	return check_slope(op) && emit_real(op, function_of(op));
}

/* Here and in lower_relu(), the variant is an enum qp_activation. */
static bool real_relu(struct qp_op *op)
{
	const struct qp_bounds bounds = qp_activation_bounds(op->variant);

	return emit_real(op, (struct qp_real){ qp_tensor_elements(op->in[0]), QP_CLAMP, 0,
	                                       bounds.min, bounds.max });
}

static float apply_function(const struct qp_op *op, float x)
{
	const struct qp_real real = function_of(op);

	/* For int8, TFLite Micro rounds the exponential before it subtracts. */
	if (real.function == QP_ELU && x < 0)
		return (float)qp_exp(x) - 1;
	return real.function == QP_LOGISTIC ? 1 / (1 + (float)qp_exp(-x)) : qp_real_one(&real, x);
}

static int64_t through_float(const struct qp_op *op, int32_t value)
{
	const struct qp_tensor *out = op->out[0];

	return out->zero_point +
	       qp_round_steps(apply_function(op, op->in[0]->scale * (float)value) *
	                      (1 / out->scale));
}

/* A function whose table the reference fills in float. */
static bool lower_through_float(struct qp_op *op)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0];

	if (op->variant != QP_GELU || in->type != QPLUG_INT16)
		return qp_op_int8(op, in) && tabulate(op, through_float);
	if (!qp_op_int8_or_16(op, in) || !qp_op_result(op, out, qp_shape_of(in)))
		return false;

	const struct qp_curve curve = { qp_tensor_elements(in),
		                        qp_fit_curve(op, in, out, apply_function) };
	return qp_op_emit(op, (struct qp_layer){ .kernel = QP_CURVE, .curve = curve }, in, NULL,
	                  out);
}

static struct qp_rescale plain_ratio(struct qp_op *op)
{
	const float in = op->in[0]->scale, out = op->out[0]->scale;

	return qp_op_changed_ratio(op, in / out, (double)in / out);
}

static bool lower_relu(struct qp_op *op)
{
	const struct qp_tensor *in = op->in[0];

	if (!qp_op_int8_or_16(op, in))
		return false;

	/* TFLite Micro's RELU6 ignores the output's quantization. */
	const bool raw = op->variant == QP_RELU6 && !qp_op_is_legacy(op, in);
	const struct qp_rescale ratio = raw ? qp_rescale_of(1) : plain_ratio(op);

	return qp_op_ramp(
		op, (struct qp_ramp){ .above = ratio,
	                              .below = ratio,
	                              .out = qp_range_between(raw ? in : op->out[0],
	                                                      qp_activation_bounds(op->variant)) });
}

static bool lower_leaky_relu(struct qp_op *op)
{
	const float slope = function_of(op).slope, in = op->in[0]->scale, out = op->out[0]->scale;

	return check_slope(op) && qp_op_int8_or_16(op, op->in[0]) &&
	       qp_op_ramp(op, (struct qp_ramp){
				      .above = plain_ratio(op),
				      .below = qp_op_changed_ratio(op, fabsf(in * slope / out),
	                                                           fabs((double)in * slope / out)),
				      .negates = slope < 0,
				      .out = qp_full_range(op->out[0]) });
}

static bool lower_abs(struct qp_op *op)
{
	if (!qp_op_int8_or_16(op, op->in[0]))
		return false;

	const struct qp_rescale ratio = plain_ratio(op);
	return qp_op_ramp(op, (struct qp_ramp){ .above = ratio,
	                                        .below = { -ratio.multiplier, ratio.exponent },
	                                        .out = qp_full_range(op->out[0]) });
}

/* Zero and all below it give the largest value. */
static int64_t reciprocal_root(const struct qp_op *op, int32_t value)
{
	const int32_t fraction_bits = 20;
	struct qp_rescale root = qp_inverse_root(value);
	struct qp_rescale ratio =
		qp_rescale_of(1.0 / (qp_sqrt(op->in[0]->scale) * op->out[0]->scale));

	if (value <= 0)
		return INT8_MAX;
	root.exponent += fraction_bits;
	ratio.exponent -= fraction_bits;
	return (int64_t)op->out[0]->zero_point + qp_apply_rescale(qp_apply_rescale(1, root), ratio);
}

static bool lower_rsqrt(struct qp_op *op)
{
	return qp_op_int8(op, op->in[0]) && tabulate(op, reciprocal_root);
}

static struct qp_sigmoid_input sigmoid_input(const struct qp_op *op)
{
	const float scale = op->in[0]->scale;
	double multiplier = (double)scale * 4096 * 3;
	int32_t shift = 0;

	if (qp_is_power_of_two(scale, -12))
		return (struct qp_sigmoid_input){ 3, 0 };
	if (op->variant == QP_TANH && qp_is_power_of_two(scale, -11))
		return (struct qp_sigmoid_input){ 6, 0 };
	for (; multiplier <= INT16_MAX / 2.0 && shift <= 30; shift++)
		multiplier *= 2;
	return (struct qp_sigmoid_input){ (int32_t)fmin(multiplier, INT32_MAX), shift };
}

static bool sigmoid_16(struct qp_op *op, enum qp_kernel_id kernel)
{
	const struct qp_tensor *in = op->in[0];

	if (!qp_op_int8_or_16(op, in) || !qp_op_output_quantization(op, 32768, 0) ||
	    !qp_op_result(op, op->out[0], qp_shape_of(in)))
		return false;

	const struct qp_sigmoid sigmoid = { qp_tensor_elements(in), sigmoid_input(op),
		                            qp_sigmoid_points(op) };
	return qp_op_emit(op, (struct qp_layer){ .kernel = kernel, .sigmoid = sigmoid }, in, NULL,
	                  op->out[0]);
}

/* Brings the value to 27 fraction bits. Returns -1 or 1 if it lies beyond them, else 0. */
static int widen(const struct qp_op *op, int32_t *value)
{
	struct qp_rescale rescale = qp_rescale_of(op->in[0]->scale * 0x1p27);
	int32_t radius = qp_input_radius(27, rescale);

	if (*value <= -radius || *value >= radius)
		return *value <= -radius ? -1 : 1;
	*value = qp_apply_rescale(*value, rescale);
	return 0;
}

static int64_t logistic(const struct qp_op *op, int32_t value)
{
	int beyond = widen(op, &value);

	if (beyond || !value)
		return beyond * INT64_C(128);
	int32_t share = qp_reciprocal(qp_exponential(value < 0 ? value : -value, 27));
	return qp_rounding_shift(value < 0 ? INT32_MAX - share : share, 23) + INT8_MIN;
}

static bool lower_logistic(struct qp_op *op)
{
	if (op->in[0]->type == QPLUG_INT16)
		return sigmoid_16(op, QP_LOGISTIC_16);
	if (qp_op_is_legacy(op, op->in[0]))
		return lower_through_float(op);
	return qp_op_int8(op, op->in[0]) && qp_op_output_quantization(op, 256, INT8_MIN) &&
	       tabulate(op, logistic);
}

static int64_t hyperbolic_tangent(const struct qp_op *op, int32_t value)
{
	int beyond = widen(op, &value);

	if (beyond || !value)
		return beyond * INT64_C(128);
	/* Reading the value with one fraction bit less doubles it. */
	int32_t twice = qp_twice_reciprocal(qp_exponential(value < 0 ? value : -value, 26));
	int32_t size = qp_saturate(INT64_C(4) * (twice - (1 << 29)));
	return qp_rounding_shift(value < 0 ? -size : size, 24);
}

static bool lower_tanh(struct qp_op *op)
{
	if (op->in[0]->type == QPLUG_INT16)
		return sigmoid_16(op, QP_TANH_16);
	if (qp_op_is_legacy(op, op->in[0]))
		return lower_through_float(op);
	return qp_op_int8(op, op->in[0]) && qp_op_output_quantization(op, 128, 0) &&
	       tabulate(op, hyperbolic_tangent);
}

/* HARD_SWISH computes in 16 bits, on the input times 128. */
static int32_t saturate16(int64_t x)
{
	return qp_clamp(x, INT16_MIN, INT16_MAX);
}

static int32_t high_multiply16(int32_t x, struct qp_rescale rescale)
{
	int32_t multiplier = saturate16((rescale.multiplier + (INT64_C(1) << 15)) >> 16);

	return (x * multiplier + (1 << 14)) >> 15;
}

/* From 16 up, TFLite Micro's rounding mask overflows, and leaves 1 or -1 where 0 belongs. */
static int32_t rounding_shift16(int32_t x, int32_t shift)
{
	return shift < 16 ? qp_rounding_shift(x, shift) : x < 0 ? -1 : 1;
}

static struct qp_rescale swish_rescale(const struct qp_op *op, float scale)
{
	float fine_scale = op->in[0]->scale / 128;

	return qp_rescale_of((float)(fine_scale / scale));
}

static int64_t hard_swish(const struct qp_op *op, int32_t value)
{
	struct qp_rescale to_out = swish_rescale(op, op->out[0]->scale),
			  to_gate = swish_rescale(op, 3.0f / 32768);
	int32_t fine = value * 128, gate;

	if (to_gate.exponent > 0)
		gate = saturate16(
			INT64_C(2) *
			high_multiply16(saturate16(fine * (INT64_C(1) << (to_gate.exponent - 1))),
		                        to_gate));
	else
		gate = rounding_shift16(high_multiply16(fine, to_gate), -to_gate.exponent);
	int32_t product = ((gate + 32768) >> 1) * high_multiply16(fine, to_out) / 32768;
	return op->out[0]->zero_point + rounding_shift16(product, -to_out.exponent);
}

static bool lower_hard_swish(struct qp_op *op)
{
	if (!qp_op_int8(op, op->in[0]))
		return false;
	if (swish_rescale(op, op->out[0]->scale).exponent > 0)
		return qp_refuse(op, "its output's scale must be more than 1/128 of its input's; "
		                     "calibrate with data that reaches above zero");
	return tabulate(op, hard_swish);
}

const struct qp_operator_kind qp_activation_operators[] = {
	{ "ABS", { 1, 1 }, lower_abs, real_function, .variant = QP_ABS },
	{ "CEIL", { 1, 1 }, NULL, real_function, .variant = QP_CEIL },
	{ "COS", { 1, 1 }, NULL, real_function, .variant = QP_COS },
	{ "ELU", { 1, 1 }, lower_through_float, real_function, .variant = QP_ELU },
	{ "EXP", { 1, 1 }, lower_through_float, real_function, .variant = QP_EXP },
	{ "FLOOR", { 1, 1 }, NULL, real_function, .variant = QP_FLOOR },
	{ "GELU",
	  { 1, 1 },
	  lower_through_float,
	  real_function,
	  .variant = QP_GELU,
	  .options_type = 116 },
	{ "HARD_SWISH", { 1, 1 }, lower_hard_swish, real_function, .variant = QP_HARD_SWISH },
	{ "LEAKY_RELU",
	  { 1, 1 },
	  lower_leaky_relu,
	  real_function,
	  .variant = QP_LEAKY_RELU,
	  .options_type = 75 },
	{ "LOG", { 1, 1 }, NULL, real_function, .variant = QP_LOG },
	{ "LOGISTIC", { 1, 1 }, lower_logistic, real_function, .variant = QP_LOGISTIC },
	{ "NEG", { 1, 1 }, NULL, real_function, .variant = QP_NEG },
	{ "RELU", { 1, 1 }, lower_relu, real_relu, .variant = QP_RELU },
	{ "RELU6", { 1, 1 }, lower_relu, real_relu, .variant = QP_RELU6 },
	{ "RELU_0_TO_1", { 1, 1 }, lower_relu, real_relu, .variant = QP_RELU_0_TO_1 },
	{ "RELU_N1_TO_1", { 1, 1 }, lower_relu, real_relu, .variant = QP_RELU_N1_TO_1 },
	{ "ROUND", { 1, 1 }, NULL, real_function, .variant = QP_ROUND },
	{ "RSQRT", { 1, 1 }, lower_rsqrt, real_function, .variant = QP_RSQRT },
	{ "SIN", { 1, 1 }, NULL, real_function, .variant = QP_SIN },
	{ "SQRT", { 1, 1 }, NULL, real_function, .variant = QP_SQRT },
	{ "SQUARE", { 1, 1 }, NULL, real_function, .variant = QP_SQUARE },
	{ "TANH", { 1, 1 }, lower_tanh, real_function, .variant = QP_TANH },
	{ 0 },
};
