/* One pass over a model, which lowers its operators and checks its ports. */
#ifndef QP_OPS_WALK_H
#define QP_OPS_WALK_H

#include "plugin/pack/ops/model/blockers.h"
#include "plugin/pack/ops/op.h"

enum qp_progress {
	QP_UNWRITTEN,
	QP_WRITTEN,
	/* The result of a refused operator: what depends on its value cannot be judged. */
	QP_UNKNOWN,
};

struct qp_walk {
	const struct qp_tflite *model;
	struct qp_lowering lowering;
	struct qp_blockers blockers;
	struct qp_problems *problems;
	/* One for each of the model's tensors. */
	enum qp_progress *states;
	/* One for each of its operators. */
	const bool *needed;
	bool *refused;
};

/* operators.c. Lowers all that are needed, and gathers what is refused. */
void qp_lower_operators(struct qp_walk *walk);

/* ports.c */
void qp_start_inputs(struct qp_walk *walk);
void qp_check_ports(struct qp_walk *walk);
/* An output that is a constant, or shares its bytes with another port, gets a copy of its own. */
void qp_separate_outputs(struct qp_walk *walk);

#endif
