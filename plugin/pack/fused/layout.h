/* Gives each tensor its place, its encoding and its border. */
#ifndef QP_FUSED_LAYOUT_H
#define QP_FUSED_LAYOUT_H

#include "plugin/pack/fused/step.h"

struct qp_layout {
	struct qp_step *steps;
	int step_count;
	/* One for each tensor. */
	const struct qp_placement *placements;
	size_t scratch_bytes, state_bytes;
};

/*
 * Lays the steps' tensors out for their lead strategies. Where one cannot read its input where it
 * is, a step led by `copier` first copies it. The graph owns the result.
 */
struct qp_layout qp_lay_out(struct qp_graph *graph, const struct qp_step *steps, int count,
                            const struct qp_strategy *copier);

#endif
