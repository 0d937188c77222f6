/* Why packing failed: every reason that was found, so that the user can fix them all at once. */
#ifndef QP_PROBLEMS_H
#define QP_PROBLEMS_H

#include <stdbool.h>

#include "plugin/pack/pack.h"
#include "plugin/pack/support/memory.h"

/* Adds a line. Returns false, so that a failing function can return its result. */
__attribute__((format(printf, 2, 3))) bool qp_problem(struct qp_problems *problems,
                                                      const char *format, ...);

#endif
