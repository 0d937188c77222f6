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

static void read_operand(struct qp_operand *operand, const struct qp_tensor *tensor,
                         const int32_t *padded)
{
	struct qp_view view = qp_dense_view(qp_shape_of(tensor));

	operand->zero = tensor->zero_point;
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		operand->strides[axis] = padded[axis] == 1 ? 0 : view.strides[axis];
}

bool qp_op_broadcast(struct qp_op *op, struct qp_binary *binary)
{
	const struct qp_tensor *a = op->in[0], *b = op->in[1];
	struct qp_shape shape = { .rank = a->rank > b->rank ? a->rank : b->rank };
	int32_t from_a[QP_MAX_RANK], from_b[QP_MAX_RANK];

	if (!qp_op_rank(op, a, -1) || !qp_op_rank(op, b, -1))
		return false;
	qp_shape_pad(qp_shape_of(a), from_a);
	qp_shape_pad(qp_shape_of(b), from_b);
	for (int axis = 0, i = QP_MAX_RANK - shape.rank; axis < shape.rank; axis++, i++) {
		if (from_a[i] != from_b[i] && from_a[i] != 1 && from_b[i] != 1)
			return qp_refuse(op, "the shapes %s and %s do not broadcast",
			                 qp_shape_text(op->memory, a),
			                 qp_shape_text(op->memory, b));
		shape.size[axis] = from_a[i] == 1 ? from_b[i] : from_a[i];
	}
	qp_shape_pad(shape, binary->shape);
	read_operand(&binary->a, a, from_a);
	read_operand(&binary->b, b, from_b);
	binary->out = qp_full_range(op->out[0]);
	return qp_op_result(op, op->out[0], shape);
}
