/* For strategies whose kernel slides a window over a picture. */
#ifndef QP_FUSED_LOOPS_H
#define QP_FUSED_LOOPS_H

#include "plugin/pack/fused/step.h"

/* Of a convolution, pool or resize. A mean is a window as large as the axes that it reduces. */
struct qp_window qp_layer_window(const struct qp_layer *layer);

/* A window's loops, moving by one output; and its taps'. */
struct qp_window_loops {
	struct qp_loop images, rows, columns, tap_rows, tap_columns;
};

/* Also sets the call's input offset. */
struct qp_window_loops qp_plan_window_loops(const struct qp_step *step, struct qp_call *call);

/* The taps of a resize: those of each row, and then those of each column. */
struct qp_blob qp_resize_taps(struct qp_step *step);

/* Gaps may follow the rows of a single picture, or the pixels of a dense convolution. */
bool qp_window_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes);

#endif
