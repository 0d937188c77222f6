#include "plugin/pack/passes/window.h"

#include "plugin/pack/support/model_limits.h"

bool qp_border_is_modest(double bytes, double padded_rows, double padded_row_bytes)
{
	/* Rows of a bordered tensor start on cache lines. */
	const double padded = padded_rows * (padded_row_bytes + 64);

	return padded < 64 * bytes + (16 << 20) && padded < 2.0 * QP_MAX_MODEL_TENSOR_BYTES;
}

bool qp_window_suits_border(const struct qp_window *w)
{
	const double pixel_bytes = (double)w->batch * w->in.channels;
	const double height = w->in.height + (double)qp_pad_before(w->y) +
	                      qp_pad_after(w->y, w->in.height, w->out.height);
	const double width = w->in.width + (double)qp_pad_before(w->x) +
	                     qp_pad_after(w->x, w->in.width, w->out.width);

	return qp_border_is_modest(pixel_bytes * w->in.height * w->in.width, height,
	                           width * pixel_bytes);
}
