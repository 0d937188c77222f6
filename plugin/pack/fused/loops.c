#include "plugin/pack/fused/loops.h"

#include <string.h>

#include "plugin/pack/passes/window.h"

struct qp_window qp_layer_window(const struct qp_layer *layer)
{
	struct qp_lanes lanes;

	if (layer->kernel == QP_MEAN || layer->kernel == QP_REDUCE) {
		if (layer->kernel == QP_MEAN)
			lanes = (struct qp_lanes){ layer->mean.shape[3], layer->mean.shape[4],
				                   layer->mean.shape[5] };
		else
			qp_reduction_lanes(layer->reduce.shape, layer->reduce.reduced, &lanes);
		return (struct qp_window){ lanes.outer,
			                   { 1, lanes.depth, lanes.inner },
			                   { 1, 1, lanes.inner },
			                   { 1, 1, 1, 0 },
			                   { lanes.depth, 1, 1, 0 } };
	}
	if (layer->kernel == QP_RESIZE_NEAREST || layer->kernel == QP_RESIZE_BILINEAR)
		return (struct qp_window){ .batch = layer->resizing.batch,
			                   layer->resizing.in,
			                   layer->resizing.out };
	if (layer->kernel == QP_RESIZE_REAL)
		return (struct qp_window){ .batch = layer->real_resizing.batch,
			                   layer->real_resizing.in,
			                   layer->real_resizing.out };
	return qp_layer_weight_count(layer) ? layer->conv.window : layer->pool.window;
}

static int64_t pixel_bytes(const struct qp_step *step, enum qp_role role, struct qp_extent extent)
{
	return extent.channels * (int64_t)qplug_type_bytes(qp_step_tensor(step, role)->type);
}

/* Where a row is one pixel, its gap counts as the row's. */
static bool has_pixel_gaps(const struct qp_step *step, enum qp_role role, struct qp_extent extent)
{
	return extent.width > 1 &&
	       step->placements[role]->row_bytes == pixel_bytes(step, role, extent);
}

static int64_t pixel_pitch(const struct qp_step *step, enum qp_role role, struct qp_extent extent)
{
	return has_pixel_gaps(step, role, extent) ? step->placements[role]->pitch
	                                          : pixel_bytes(step, role, extent);
}

static int64_t row_pitch(const struct qp_step *step, enum qp_role role, struct qp_extent extent)
{
	const int64_t bytes = extent.width * pixel_pitch(step, role, extent);

	return has_pixel_gaps(step, role, extent)
	               ? bytes
	               : qp_placement_pitch(step->placements[role], (int32_t)bytes);
}

/* A loop of one pass gets no strides: they might not fit, and equal layers should look equal. */
static struct qp_loop loop(int32_t count, int64_t in_stride, int64_t out_stride)
{
	return count > 1 ? (struct qp_loop){ count, (int32_t)in_stride, (int32_t)out_stride }
	                 : (struct qp_loop){ .count = 1 };
}

struct qp_window_loops qp_plan_window_loops(const struct qp_step *step, struct qp_call *call)
{
	const struct qp_window w = qp_layer_window(step->layer);
	const int64_t pixel = pixel_pitch(step, QP_FIRST, w.in);
	const int64_t out_pixel = pixel_pitch(step, QP_RESULT, w.out);
	const int64_t in_pitch = row_pitch(step, QP_FIRST, w.in);
	const int64_t out_pitch = row_pitch(step, QP_RESULT, w.out);

	call->offsets[QP_FIRST] = (int32_t)(-w.y.pad * in_pitch - w.x.pad * pixel);
	return (struct qp_window_loops){
		.images = loop(w.batch, w.in.height * in_pitch, w.out.height * out_pitch),
		.rows = loop(w.out.height, w.y.stride * in_pitch, out_pitch),
		.columns = loop(w.out.width, w.x.stride * pixel, out_pixel),
		.tap_rows = loop(w.y.kernel, w.y.dilation * in_pitch, 0),
		.tap_columns = loop(w.x.kernel, w.x.dilation * pixel, 0),
	};
}

_Static_assert(sizeof(struct qp_real_tap) == sizeof(struct qp_resize_tap),
               "one table holds either");

struct qp_blob qp_resize_taps(struct qp_step *step)
{
	const struct qp_layer *layer = step->layer;
	const struct qp_extent out = qp_layer_window(layer).out;
	const bool floats = layer->kernel == QP_RESIZE_REAL;
	const size_t rows = out.height, count = rows + out.width;
	struct qp_resize_tap *taps = qp_allocate(&step->memory, count, sizeof(*taps));

	memcpy(taps, floats ? (const void *)layer->real_resizing.rows : layer->resizing.rows,
	       rows * sizeof(*taps));
	memcpy(taps + rows,
	       floats ? (const void *)layer->real_resizing.columns : layer->resizing.columns,
	       (count - rows) * sizeof(*taps));
	return (struct qp_blob){ (uint8_t *)taps, count * sizeof(*taps) };
}

bool qp_window_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes)
{
	const struct qp_window window = qp_layer_window(step->layer);
	const struct qp_extent extent = role == QP_RESULT ? window.out : window.in;
	const bool dense = step->layer->kernel == QP_REAL_CONV ||
	                   (step->layer->kernel == QP_CONV &&
	                    qp_layer_has_type(step->graph, step->layer, QPLUG_INT8));

	if (dense && row_bytes == pixel_bytes(step, role, extent) &&
	    (role == QP_RESULT || (window.x.kernel == 1 && !qp_window_pads(&window))))
		return true;
	return window.batch == 1 && extent.width * pixel_bytes(step, role, extent) == row_bytes;
}
