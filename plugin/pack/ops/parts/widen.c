#include "plugin/pack/ops/parts/widen.h"

#include <math.h>
#include <string.h>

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

static bool dequantize(struct qp_op *op, const struct qp_tensor *tensor, float *values)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);
	const int32_t shift = qp_op_is_legacy(op, tensor) ? INT8_MIN : 0;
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
			values[i] =
				scale * (float)(qp_load(qp_tensor_type(tensor), tensor->data, i) -
			                        shift - zero);
	}
	op->widens = true;
	return true;
}

const float *qp_op_real_values(struct qp_op *op, const struct qp_tensor *tensor, const char *role,
                               int32_t count)
{
	if (!tensor)
		return qp_op_table(op, count, sizeof(float));
	if (tensor->type != QPLUG_FLOAT32 && !qp_is_quantized(tensor)) {
		qp_refuse_type(op, tensor);
		return NULL;
	}
	if (!tensor->data || qp_tensor_elements(tensor) != count) {
		qp_record_refusal(op, "the %s must be a constant of %d values", role, count);
		return NULL;
	}
	if (tensor->type == QPLUG_FLOAT32 && (uintptr_t)tensor->data % _Alignof(float) == 0)
		return tensor->data;

	float *values = qp_op_table(op, count, sizeof(*values));
	if (values && tensor->type == QPLUG_FLOAT32)
		return memcpy(values, tensor->data, tensor->bytes);
	return values && dequantize(op, tensor, values) ? values : NULL;
}
