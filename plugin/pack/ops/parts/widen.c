#include "plugin/pack/ops/parts/widen.h"

#include <math.h>
#include <string.h>

#include "plugin/pack/support/model_limits.h"

/* The tensor as lanes whose depth goes along its scales. */
static bool find_channels(struct qp_op *op, const struct qp_tensor *tensor, struct qp_lanes *lanes)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);
	const int32_t axis = details->quantized_axis;

	*lanes = (struct qp_lanes){ 1, 1, qp_tensor_elements(tensor) };
	if (details->scales.count > 1 && axis >= 0 && axis < tensor->rank)
		*lanes = qp_lanes_along(qp_shape_of(tensor), axis);
	return details->scales.count == (size_t)lanes->depth ||
	       qp_refuse(op, "tensor '%s' of shape %s has %zu scales along axis %d", tensor->name,
	                 qp_shape_text(op->memory, tensor), details->scales.count, axis);
}

/*
 * The oldest dynamic-range models hold int8 weights in tensors of uint8 with the zero point 0, and
 * LiteRT reads them so.
 */
static int64_t stored_value(const struct qp_op *op, const struct qp_tensor *tensor, int32_t i,
                            int64_t zero)
{
	const int64_t value = qp_load(qp_tensor_type(tensor), tensor->data, i) -
	                      (qp_op_is_legacy(op, tensor) ? INT8_MIN : 0);

	return !zero && qp_op_details(op, tensor)->stored_type == QP_STORED_UINT8 ? (int8_t)value
	                                                                          : value;
}

static bool dequantize(struct qp_op *op, const struct qp_tensor *tensor, float *values)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);
	struct qp_lanes lanes;

	if (!find_channels(op, tensor, &lanes))
		return false;
	for (int32_t run = 0, i = 0; run < lanes.outer * lanes.depth; run++) {
		const size_t channel = (size_t)(run % lanes.depth);
		const float scale = qp_vector_float(details->scales, channel);
		const int64_t zero = qp_saturate(qp_vector_integer(
			details->zero_points, details->zero_points.count > 1 ? channel : 0, 8));

		if (!isfinite(scale))
			return qp_refuse(op, "tensor '%s' has the scale %g", tensor->name,
			                 (double)scale);
		for (int32_t end = i + lanes.inner; i < end; i++)
			values[i] = scale * (float)(stored_value(op, tensor, i, zero) - zero);
	}
	op->lowering->graph->authorities |= 1U << QP_BY_WIDENING;
	return true;
}

/* Once for each tensor, since an unrolled loop reads the same weights many times. */
static bool find_reals(struct qp_op *op, const struct qp_tensor *tensor, const float **reals)
{
	struct qp_lowering *lowering = op->lowering;
	const float **known = &lowering->widened[tensor - lowering->graph->tensors];
	const size_t bytes = (size_t)qp_tensor_elements(tensor) * sizeof(float);

	if (tensor->type == QPLUG_FLOAT32 && (uintptr_t)tensor->data % _Alignof(float) == 0)
		*known = tensor->data;
	if (!*known) {
		lowering->widened_bytes += bytes;
		if (lowering->widened_bytes > QP_MAX_MODEL_BYTES)
			return qp_refuse(op, "as float32, tensor '%s' " QP_TOO_MANY_CONSTANTS,
			                 tensor->name);

		float *values = qp_allocate(op->memory, bytes, 1);
		if (tensor->type == QPLUG_FLOAT32)
			memcpy(values, tensor->data, bytes);
		else if (!dequantize(op, tensor, values))
			return false;
		*known = values;
	}
	*reals = *known;
	return true;
}

const float *qp_op_real_values(struct qp_op *op, const struct qp_tensor *tensor, const char *role,
                               int32_t count)
{
	const float *reals = NULL;

	if (!tensor)
		return qp_op_table(op, count, sizeof(float));
	if (tensor->type != QPLUG_FLOAT32 && !qp_is_quantized(tensor))
		qp_refuse_type(op, tensor);
	else if (!tensor->data || qp_tensor_elements(tensor) != count)
		qp_record_refusal(op, "the %s must be a constant of %d values", role, count);
	else
		find_reals(op, tensor, &reals);
	return reals;
}

const struct qp_tensor *qp_op_widened(struct qp_op *op, const struct qp_tensor *tensor)
{
	if (tensor->type == QPLUG_FLOAT32 || !tensor->data)
		return qp_op_type(op, tensor, QPLUG_FLOAT32) ? tensor : NULL;
	return qp_op_real_constant(
		op, qp_shape_of(tensor),
		qp_op_real_values(op, tensor, "weights", qp_tensor_elements(tensor)));
}

const struct qp_tensor *qp_op_real_constant(struct qp_op *op, struct qp_shape shape,
                                            const float *values)
{
	return qp_op_constant(op, op->out[0], shape, values);
}
