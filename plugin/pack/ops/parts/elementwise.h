/* What the operators that work element by element share. */
#ifndef QP_OPS_PARTS_ELEMENTWISE_H
#define QP_OPS_PARTS_ELEMENTWISE_H

#include "plugin/pack/ops/quantization.h"

/*
 * Emits a layer from the operator's one or two inputs, of which only one varies. Between bytes, it
 * becomes a table of what the second layer gives for all 256.
 */
bool qp_op_emit_bytewise(struct qp_op *op, struct qp_layer layer, struct qp_layer on_all_bytes,
                         int varying);

/* Emits a ramp, which so far has its lines and its range, from the one input to the output. */
bool qp_op_ramp(struct qp_op *op, struct qp_ramp ramp);

/* Widens `shape` to take the input too. */
bool qp_op_broadcast_shape(struct qp_op *op, struct qp_shape *shape, const struct qp_tensor *input);
/* Gives the result of two inputs its shape, and fills in all but the rescales. */
bool qp_op_broadcast(struct qp_op *op, int32_t padded[QP_MAX_RANK], struct qp_operand *a,
                     struct qp_operand *b);
/* An operation on float32 tensors, of which the second is broadcast to the first. */
struct qp_layer qp_real_combine_layer(enum qp_operation operation, struct qp_shape a,
                                      struct qp_shape b, struct qp_bounds bounds);

#endif
