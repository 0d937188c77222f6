/* The strategies of the fused form. */
#ifndef QP_FUSED_STRATEGIES_TABLE_H
#define QP_FUSED_STRATEGIES_TABLE_H

#include "plugin/pack/fused/step.h"

/* Of those that take equally many layers, the earliest leads. NULL ends the list. */
extern const struct qp_strategy *const qp_strategies[];

#endif
