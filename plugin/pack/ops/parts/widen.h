/* Constants as float32, whether the model stores them so or quantized. */
#ifndef QP_OPS_PARTS_WIDEN_H
#define QP_OPS_PARTS_WIDEN_H

#include "plugin/pack/ops/op.h"

/*
 * The real values of a constant that must have `count`, or zeros if it is absent. They are aligned.
 * NULL after a refusal, which calls the tensor by its role.
 */
const float *qp_op_real_values(struct qp_op *op, const struct qp_tensor *tensor, const char *role,
                               int32_t count);

/* These two are for an operator whose result is float32, and give NULL after a refusal. */
/* The tensor if it is float32, or else a new constant with its real values. */
const struct qp_tensor *qp_op_widened(struct qp_op *op, const struct qp_tensor *tensor);
const struct qp_tensor *qp_op_real_constant(struct qp_op *op, struct qp_shape shape,
                                            const float *values);

#endif
