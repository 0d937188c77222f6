/* The samples that a report shows: the worst of each gallery, with what each model found. */
#ifndef QP_COMPARE_EXAMPLES_H
#define QP_COMPARE_EXAMPLES_H

#include "loader/compare/comparison.h"

/* Keeps the sample in any gallery where it is among the worst. False for lack of memory. */
bool qp_examples_consider(struct qplug_comparison *comparison,
                          const struct qp_observation *observation,
                          const struct qplug_outcome *outcome);
void qp_examples_free(struct qplug_comparison *comparison);

#endif
