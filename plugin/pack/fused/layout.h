/* Where each tensor of the fused form lives, and in what form. The same on every CPU path. */
#ifndef QP_FUSED_LAYOUT_H
#define QP_FUSED_LAYOUT_H

#include "plugin/pack/graph.h"

struct qp_home {
	/* The binding that holds it, or -1 for a constant or a tensor in scratch. */
	int binding;
	/* In scratch, of its first element. */
	size_t offset;
	/* Whether it is in the CPU path's own encoding, rather than the model's. */
	bool native;
	/* The first layer that writes it, which also fills its border. */
	int first_writer;
	/*
	 * Only if it has a border: its rows are `pitch` apart, with whole rows of `border_value`
	 * above and below, and at least `left` and `right` bytes of it at their sides.
	 */
	int32_t row_bytes, pitch;
	int32_t above, below, left, right;
	int32_t border_value;
};

struct qp_layout {
	/* One for each tensor. */
	struct qp_home *homes;
	size_t scratch_bytes;
};

/* Adds a copy to the graph wherever a convolution cannot read its input where it is. */
struct qp_layout qp_lay_out(struct qp_graph *graph);

/* The step between rows, for a kernel that sees rows of `row_bytes`. */
static inline int32_t qp_home_pitch(const struct qp_home *home, int32_t row_bytes)
{
	return home->row_bytes == row_bytes ? home->pitch : row_bytes;
}

/* The bytes of border before the first element. */
int32_t qp_home_lead(const struct qp_home *home);

#endif
