#include "plugin/pack/passes/window.h"

#include <math.h>

#include "plugin/pack/support/model_limits.h"

bool qp_padding_adds_nothing(const struct qp_layer *layer)
{
	const size_t count = qp_is_real_convolution(layer) ? qp_layer_weight_count(layer) : 0;

	for (size_t i = 0; i < count; i++)
		if (!isfinite(layer->real_conv.weights[i]))
			return false;
	return true;
}

bool qp_layer_bounds(const struct qp_layer *layer, struct qp_real_bounds *bounds)
{
	*bounds = (struct qp_real_bounds){ -INFINITY, INFINITY };
	if (qp_is_real_convolution(layer))
		*bounds = (struct qp_real_bounds){ layer->real_conv.min, layer->real_conv.max };
	else if (qp_is_real_pool(layer))
		*bounds = (struct qp_real_bounds){ layer->real_pool.min, layer->real_pool.max };
	else if (layer->kernel == QP_COMBINE)
		*bounds = (struct qp_real_bounds){ layer->combine.min, layer->combine.max };
	else if (layer->kernel == QP_REAL && layer->real.function == QP_CLAMP)
		*bounds = (struct qp_real_bounds){ layer->real.min, layer->real.max };
	else
		return false;
	return true;
}

bool qp_reduction_lanes(const int32_t shape[QP_MAX_RANK], uint32_t reduced, struct qp_lanes *lanes)
{
	bool in_order = true;

	*lanes = (struct qp_lanes){ 1, 1, 1 };
	for (int axis = 0; axis < QP_MAX_RANK; axis++) {
		if (reduced >> axis & 1) {
			in_order &= lanes->inner == 1 || shape[axis] == 1;
			lanes->depth *= shape[axis];
		} else {
			*(lanes->depth > 1 ? &lanes->inner : &lanes->outer) *= shape[axis];
		}
	}
	return in_order;
}

bool qp_border_is_modest(double bytes, double padded_rows, double padded_row_bytes)
{
	/* Rows of a bordered tensor start on cache lines. */
	const double padded = padded_rows * (padded_row_bytes + 64);

	return padded < 64 * bytes + (16 << 20) && padded < 2.0 * QP_MAX_MODEL_TENSOR_BYTES;
}

bool qp_suits_border(const struct qp_layer *convolution)
{
	const struct qp_window *w = &convolution->conv.window;
	const size_t element_bytes =
		qp_is_real_convolution(convolution)
			? sizeof(float)
			: qplug_type_bytes((enum qplug_type)convolution->conv.in_type);
	const double pixel_bytes = (double)element_bytes * w->batch * w->in.channels;
	const double height = w->in.height + (double)qp_pad_before(w->y) +
	                      qp_pad_after(w->y, w->in.height, w->out.height);
	const double width = w->in.width + (double)qp_pad_before(w->x) +
	                     qp_pad_after(w->x, w->in.width, w->out.width);

	return qp_border_is_modest(pixel_bytes * w->in.height * w->in.width, height,
	                           width * pixel_bytes);
}
