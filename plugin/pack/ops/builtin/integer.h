/* Arithmetic on shapes, for operators that compute on tensors too. */
#ifndef QP_OPS_BUILTIN_INTEGER_H
#define QP_OPS_BUILTIN_INTEGER_H

#include "plugin/pack/ops/op.h"

qp_lower_function qp_fold_add, qp_fold_sub, qp_fold_mul, qp_fold_maximum, qp_fold_minimum;

/* Whether all operands are integers, and all inputs constant. */
bool qp_op_on_shapes(const struct qp_op *op);

#endif
