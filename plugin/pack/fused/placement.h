/* Where a tensor of the fused form lives, and in what form. The same on every CPU path. */
#ifndef QP_FUSED_PLACEMENT_H
#define QP_FUSED_PLACEMENT_H

#include <stdbool.h>

#include "plugin/kernels/runtime/step.h"
#include "plugin/kernels/tuned/pieces.h"

struct qp_placement {
	/* The binding that holds it, or -1 for a constant or a tensor in scratch or state. */
	int binding;
	/* In scratch or state, of its first element. */
	size_t offset;
	/* Or NULL. It is a part of that tensor, whose other bytes fill any gaps between its rows.
	 */
	const struct qp_placement *whole;
	/* Only for a window that slides: it lies qp_lap() times `slide_bytes` further on. */
	int32_t slide_bytes, laps;
	/* Whether only tuned kernels touch it. They may then read past its end. */
	bool tuned_only;
	/* Whether it is in the CPU path's own encoding of int8, rather than the model's. */
	bool encoded;
	/* Whether its bytes may reach a binding or the state, where any NaN must be the usual one.
	 */
	bool shows_nan;
	/*
	 * Only if it has a border or gaps: its rows are `pitch` apart, with whole rows of
	 * `border_value` above and below, and at least `left` and `right` bytes of it at their
	 * sides.
	 */
	int32_t row_bytes, pitch;
	int32_t above, below, left, right;
	int32_t border_value;
};

/* The stride between rows, for a kernel that sees rows of `row_bytes`. */
static inline int32_t qp_placement_pitch(const struct qp_placement *placement, int32_t row_bytes)
{
	return placement->row_bytes == row_bytes ? placement->pitch : row_bytes;
}

/* A distance in the dense tensor, as one where the tensor lives. */
static inline int32_t qp_placement_distance(const struct qp_placement *placement, int32_t bytes)
{
	if (!placement->row_bytes)
		return bytes;
	return bytes / placement->row_bytes * placement->pitch + bytes % placement->row_bytes;
}

/* The bytes of border before the first element. */
static inline int32_t qp_placement_lead(const struct qp_placement *placement)
{
	return qp_divide_up(placement->above * placement->pitch + placement->left, QP_ALIGNMENT) *
	       QP_ALIGNMENT;
}

#endif
