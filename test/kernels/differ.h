/* Holds the planner and the tuned kernels to the plain ones, without compiling a plugin. */
#ifndef TEST_DIFFER_H
#define TEST_DIFFER_H

#include <qplug/abi.h>

#include "plugin/pack/fused/plan.h"

bool path_is_built(enum qplug_isa isa);
bool path_runs(enum qplug_isa isa);
/* Only on a path that runs. */
void run_kernel(enum qplug_isa isa, const char *kernel, const void *parameters,
                const struct qp_operands *at);

struct qp_plan plan_for_all_paths(const struct qp_graph *model,
                                  const struct qp_strategy *const *strategies);

/*
 * Runs one seeded input, or with state a stream of them, on every path that runs here, in one to
 * three parts, between guard pages and with garbage in scratch. It prints the first difference on
 * each path.
 */
bool tuned_kernels_differ(struct qp_graph *model, uint64_t *state);

#endif
