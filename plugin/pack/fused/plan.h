/* Cuts a graph into steps, and chooses how each CPU path runs each one. */
#ifndef QP_FUSED_PLAN_H
#define QP_FUSED_PLAN_H

#include "plugin/pack/fused/layout.h"

struct qp_plan {
	/* The caller sets these. NULL ends each list. */
	const struct qp_strategy *const *strategies;
	const struct qp_traits *const *paths;

	/* A rewritten clone of the model. */
	struct qp_graph *graph;
	struct qp_layout layout;
};

void qp_plan_open(struct qp_plan *plan, const struct qp_graph *model);
void qp_plan_close(struct qp_plan *plan);

/* The cheapest strategy that matches the step's layers and can use its tensors as they lie. */
const struct qp_strategy *qp_plan_strategy(const struct qp_plan *plan, const struct qp_step *step,
                                           const struct qp_traits *traits);

/* It lasts until qp_step_release(). */
struct qp_call qp_plan_call(const struct qp_plan *plan, struct qp_step *step,
                            const struct qp_traits *traits);

/* The size of a step's packed weights, found without packing them. */
size_t qp_plan_weight_bytes(const struct qp_plan *plan, struct qp_step *step,
                            const struct qp_traits *traits);

/* Writes the initial state over `state`, which starts as zeros. */
void qp_plan_reset(const struct qp_plan *plan, const struct qp_traits *traits, uint8_t *state);

#endif
