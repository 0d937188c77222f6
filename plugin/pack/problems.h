/* Why a job failed: every reason that was found, so that the user can fix them all at once. */
#ifndef QP_PROBLEMS_H
#define QP_PROBLEMS_H

#include <stdbool.h>

#include "plugin/pack/memory.h"

/* Starts as { 0 }. A line has no newline; it may quote any bytes that a user wrote. */
struct qp_problems {
	const char **lines;
	int count;
	struct qp_memory memory;
};

/* Adds a line. Returns false, so that a failing function can return its result. */
__attribute__((format(printf, 2, 3))) bool qp_problem(struct qp_problems *problems,
                                                      const char *format, ...);

void qp_problems_release(struct qp_problems *problems);

#endif
