/* Whose results an operator gives, which depends on its element types. */
#ifndef QP_OPS_AUTHORITY_H
#define QP_OPS_AUTHORITY_H

#include "plugin/pack/ops/op.h"

/* For an operator that has its operands. Its lowering may know better. */
enum qp_authority qp_authority_of(const struct qp_op *op);

#endif
