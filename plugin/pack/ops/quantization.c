#include "plugin/pack/ops/quantization.h"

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

struct qp_range qp_full_range(const struct qp_tensor *tensor)
{
	return (struct qp_range){ tensor->zero_point, INT8_MIN, INT8_MAX };
}

bool qp_op_activation(struct qp_op *op, int field, struct qp_range *range)
{
	/* NONE, RELU, RELU_N1_TO_1 and RELU6. */
	static const float bounds[][2] = {
		{ -INFINITY, INFINITY }, { 0, INFINITY }, { -1, 1 }, { 0, 6 }
	};
	const struct qp_tensor *out = op->out[0];
	uint8_t code = (uint8_t)qp_option_byte(op, field);

	if (code >= sizeof(bounds) / sizeof(*bounds))
		return qp_refuse(
			op,
			"the fused activation %s is not supported; make it an operator of its own",
			code == 4   ? "TANH"
			: code == 5 ? "SIGN_BIT"
				    : "in the file");
	range->zero = out->zero_point;
	range->min = (int32_t)qp_quantize_one(bounds[code][0], out->scale, out->zero_point);
	range->max = (int32_t)qp_quantize_one(bounds[code][1], out->scale, out->zero_point);
	return true;
}

bool qp_op_output_quantization(struct qp_op *op, int steps, int32_t zero)
{
	const struct qp_tensor *out = op->out[0];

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

bool qp_op_lookup(struct qp_op *op, const uint8_t table[QP_BYTE_VALUES],
                  const struct qp_tensor *input, struct qp_tensor *output)
{
	struct qp_layer layer = { .kernel = QP_LOOKUP,
		                  .lookup = { qp_tensor_elements(input),
		                              qp_duplicate(op->memory, table, QP_BYTE_VALUES) } };

	return qp_op_emit(op, layer, input, NULL, output);
}
