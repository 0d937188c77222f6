/* The operators that pack. A test keeps the table in docs/operators.md equal to these. */
#ifndef QP_OPS_TABLE_H
#define QP_OPS_TABLE_H

#include "plugin/pack/ops/op.h"

/* Both return NULL if there is no such operator. */
const struct qp_operator_kind *qp_operator_at(int index);
const struct qp_operator_kind *qp_find_operator(const char *name, bool custom);

#endif
