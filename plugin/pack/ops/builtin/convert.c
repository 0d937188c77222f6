/* Operators that change the type of each element. */
#include "plugin/pack/ops/legacy.h"
#include "plugin/pack/ops/parts/elementwise.h"
#include "plugin/pack/ops/parts/widen.h"
#include "plugin/pack/ops/quantization.h"

static bool check_quantized(struct qp_op *op, const struct qp_tensor *tensor)
{
	return qp_op_quantized(op, tensor, qp_is_quantized(tensor) ? tensor->type : QPLUG_INT32);
}

/* A uint8 tensor passes through an int8 twin. */
static bool convert_float(struct qp_op *op, const struct qp_tensor *integers)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0], *twin;
	const bool quantizes = integers == out;
	struct qp_layer layer = { .kernel = quantizes ? QP_QUANTIZE : QP_DEQUANTIZE,
		                  .convert = { qp_tensor_elements(in), integers->scale,
		                               integers->zero_point } };

	if (!qp_is_quantized(integers))
		return qp_refuse_type(op, integers);
	if (!check_quantized(op, integers) || !qp_op_result(op, out, qp_shape_of(in)))
		return false;
	if (integers->scale < QP_MIN_FLOAT_SCALE)
		return qp_refuse(op, "the scale %g is below the limit of %g",
		                 (double)integers->scale, (double)QP_MIN_FLOAT_SCALE);
	if (integers->type == QPLUG_INT16)
		layer.kernel = quantizes ? QP_QUANTIZE_16 : QP_DEQUANTIZE_16;
	if (integers->type != QPLUG_UINT8)
		return qp_op_emit(op, layer, in, NULL, out);

	twin = qp_op_temporary(op, integers, qp_shape_of(in));
	if (!twin)
		return false;
	twin->type = QPLUG_INT8;
	twin->zero_point = layer.convert.zero += INT8_MIN;
	if (quantizes)
		return qp_op_emit(op, layer, in, NULL, twin) && qp_op_toggle_sign(op, twin, out);
	return qp_op_toggle_sign(op, in, twin) && qp_op_emit(op, layer, twin, NULL, out);
}

static bool lower_quantize(struct qp_op *op)
{
	const struct qp_tensor *in = op->in[0], *out = op->out[0];

	if (in->type == QPLUG_FLOAT32)
		return convert_float(op, out);
	if (!check_quantized(op, in) || !check_quantized(op, out))
		return false;

	const struct qp_rescale ratio = qp_rescale_of((double)in->scale / out->scale);
	return qp_op_ramp(
		op, (struct qp_ramp){ .above = ratio, .below = ratio, .out = qp_full_range(out) });
}

/* The reader has expanded a constant that is sparse or of float16. */
static bool pass_constant(struct qp_op *op)
{
	return qp_op_result(op, op->out[0], qp_shape_of(op->in[0])) &&
	       qp_op_alias(op, op->in[0], op->out[0]);
}

static bool lower_dequantize(struct qp_op *op)
{
	if (op->out[0]->type != QPLUG_FLOAT32)
		return qp_refuse(op, "its output is %s, expected float32",
		                 qplug_type_name(op->out[0]->type));
	if (!op->in[0]->data || qp_op_details(op, op->in[0])->stored_type == QP_STORED_UINT8)
		return convert_float(op, op->in[0]);
	op->in[0] = qp_op_widened(op, op->in[0]);
	return op->in[0] && pass_constant(op);
}

static bool lower_cast(struct qp_op *op)
{
	const struct qp_tensor *in = op->in[0];
	struct qp_tensor *out = op->out[0];
	const struct qp_layer layer = {
		.kernel = QP_CAST,
		.cast = { qp_tensor_elements(in), qp_tensor_type(in), qp_tensor_type(out),
		          128 * (qp_op_is_legacy(op, in) - qp_op_is_legacy(op, out)) },
	};

	if (!qp_op_result(op, out, qp_shape_of(in)))
		return false;
	if (in->type == out->type && !layer.cast.in_offset)
		return qp_op_alias(op, in, out);
	return qp_op_emit(op, layer, in, NULL, out);
}

const struct qp_operator_kind qp_convert_operators[] = {
	{ "CAST", { 1, 1 }, .lower = lower_cast },
	{ "DENSIFY", { 1, 1 }, .lower = pass_constant },
	{ "DEQUANTIZE", { 1, 1 }, .lower = lower_dequantize },
	{ "QUANTIZE", { 1, 1 }, .lower = lower_quantize },
	{ 0 },
};
