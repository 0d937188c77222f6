/* Elementwise operators with one input. Each is worked out here, for all 256 bytes. */
#include <math.h>

#include "plugin/kernels/plain/convert.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"

/* Takes the input less its zero point. The result is saturated to the output's type. */
typedef int64_t byte_function(const struct qp_op *op, int32_t value);

static bool tabulate(struct qp_op *op, byte_function *function)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0];
	int32_t lowest_in = in->type == QPLUG_UINT8 ? 0 : INT8_MIN,
		lowest_out = out->type == QPLUG_UINT8 ? 0 : INT8_MIN;
	uint8_t table[QP_BYTE_VALUES];

	for (int32_t x = lowest_in; x < lowest_in + QP_BYTE_VALUES; x++)
		table[(uint8_t)x] = (uint8_t)qp_clamp(function(op, x - in->zero_point), lowest_out,
		                                      lowest_out + UINT8_MAX);
	return qp_op_result(op, out, qp_shape_of(in)) && qp_op_lookup(op, table, in, out);
}

static int64_t scaled(int32_t value, double ratio)
{
	return qp_apply_rescale(value, qp_rescale_of(ratio));
}

static int64_t relu(const struct qp_op *op, int32_t value)
{
	const struct qp_tensor *in = op->in[0], *out = op->out[0];

	return out->zero_point + (value > 0 ? scaled(value, (float)(in->scale / out->scale)) : 0);
}

static bool lower_relu(struct qp_op *op)
{
	return qp_op_int8(op, op->in[0]) && tabulate(op, relu);
}

/* TFLite Micro's RELU6 ignores the output's quantization. */
static int64_t relu6(const struct qp_op *op, int32_t value)
{
	return op->in[0]->zero_point + qp_clamp(value, 0, qp_round_steps(6 / op->in[0]->scale));
}

static bool lower_relu6(struct qp_op *op)
{
	return qp_op_int8(op, op->in[0]) && tabulate(op, relu6);
}

static float leaky_alpha(const struct qp_op *op)
{
	return qp_table_float(op->options, 0, 0);
}

static int64_t leaky_relu(const struct qp_op *op, int32_t value)
{
	if (value >= 0)
		return relu(op, value);
	float product = op->in[0]->scale * leaky_alpha(op);
	int64_t result = scaled(value, fabsf(product / op->out[0]->scale));
	return op->out[0]->zero_point + (product < 0 ? -result : result);
}

static bool lower_leaky_relu(struct qp_op *op)
{
	if (!isfinite(leaky_alpha(op)))
		return qp_refuse(op, "alpha is not a finite number");
	return qp_op_int8(op, op->in[0]) && tabulate(op, leaky_relu);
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

static int64_t requantize(const struct qp_op *op, int32_t value)
{
	return op->out[0]->zero_point + scaled(value, (double)op->in[0]->scale / op->out[0]->scale);
}

static bool check_byte_tensor(struct qp_op *op, const struct qp_tensor *tensor)
{
	return qp_op_quantized(op, tensor, tensor->type == QPLUG_UINT8 ? QPLUG_UINT8 : QPLUG_INT8);
}

/* The float kernels take int8. A uint8 tensor passes through a twin with its top bit flipped. */
static bool convert_float(struct qp_op *op, enum qp_kernel_id kernel, const struct qp_tensor *bytes)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0], *twin;
	struct qp_layer layer = { .kernel = kernel,
		                  .convert = { qp_tensor_elements(in), bytes->scale,
		                               bytes->zero_point } };
	uint8_t toggle_sign[QP_BYTE_VALUES];

	if (!check_byte_tensor(op, bytes) || !qp_op_result(op, out, qp_shape_of(in)))
		return false;
	if (bytes->scale < QP_MIN_FLOAT_SCALE)
		return qp_refuse(op, "the scale %g is below the limit of %g", (double)bytes->scale,
		                 (double)QP_MIN_FLOAT_SCALE);
	if (bytes->type == QPLUG_INT8)
		return qp_op_emit(op, layer, in, NULL, out);

	twin = qp_op_temporary(op, bytes, qp_shape_of(in));
	if (!twin)
		return false;
	twin->type = QPLUG_INT8;
	twin->zero_point = layer.convert.zero += INT8_MIN;
	for (int i = 0; i < QP_BYTE_VALUES; i++)
		toggle_sign[i] = (uint8_t)(i ^ 0x80);
	if (kernel == QP_QUANTIZE)
		return qp_op_emit(op, layer, in, NULL, twin) &&
		       qp_op_lookup(op, toggle_sign, twin, out);
	return qp_op_lookup(op, toggle_sign, in, twin) && qp_op_emit(op, layer, twin, NULL, out);
}

static bool lower_quantize(struct qp_op *op)
{
	if (op->in[0]->type == QPLUG_FLOAT32)
		return convert_float(op, QP_QUANTIZE, op->out[0]);
	return check_byte_tensor(op, op->in[0]) && check_byte_tensor(op, op->out[0]) &&
	       tabulate(op, requantize);
}

static bool lower_dequantize(struct qp_op *op)
{
	if (op->out[0]->type != QPLUG_FLOAT32)
		return qp_refuse(op, "its output is %s, expected float32",
		                 qplug_type_name(op->out[0]->type));
	if (op->folds && qp_op_details(op, op->in[0])->scales.count > 1)
		return qp_refuse_type(op, op->out[0]);
	return convert_float(op, QP_DEQUANTIZE, op->in[0]);
}

const struct qp_operator_kind qp_activation_operators[] = {
	{ "DEQUANTIZE", { 1, 1 }, .lower = lower_dequantize },
	{ "HARD_SWISH", { 1, 1 }, .lower = lower_hard_swish },
	{ "LEAKY_RELU", { 1, 1 }, .lower = lower_leaky_relu, .options_type = 75 },
	{ "LOGISTIC", { 1, 1 }, .lower = lower_logistic },
	{ "QUANTIZE", { 1, 1 }, .lower = lower_quantize },
	{ "RELU", { 1, 1 }, .lower = lower_relu },
	{ "RELU6", { 1, 1 }, .lower = lower_relu6 },
	{ "TANH", { 1, 1 }, .lower = lower_tanh },
	{ 0 },
};
