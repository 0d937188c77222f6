/* Gathers operators that are refused for one reason, so that each reason takes one line. */
#ifndef QP_BLOCKERS_H
#define QP_BLOCKERS_H

#include "plugin/pack/support/problems.h"

/* Starts as { .memory = an arena }. */
struct qp_blockers {
	struct qp_arena *memory;
	struct qp_blocker *reasons;
	int count, left_out;
};

/* Both strings must last as long as `blockers`. */
void qp_blockers_add(struct qp_blockers *blockers, int operator_index, const char *operator_name,
                     const char *reason);
void qp_blockers_report(const struct qp_blockers *blockers, struct qp_problems *problems);

#endif
