/* Ways to move elements that several operators are made of. They take any type. */
#ifndef QP_OPS_PARTS_MOVES_H
#define QP_OPS_PARTS_MOVES_H

#include "plugin/pack/ops/op.h"

/* The layer that reads a tensor as having `shape`, and writes its axes in `order`. */
struct qp_layer qp_permutation_layer(const struct qp_tensor *input, struct qp_shape shape,
                                     const int *order);

/* The shape that a tensor has after these amounts, before and after each axis, are added. */
bool qp_op_padded_shape(struct qp_op *op, const struct qp_tensor *input, const int32_t *amounts,
                        struct qp_shape *shape);
/* Emits that padding into an output of that shape. Without a `value` it pads with the real zero. */
bool qp_op_pad(struct qp_op *op, const struct qp_tensor *input, const int32_t *amounts,
               const struct qp_tensor *value, struct qp_tensor *output);

/* A new tensor, which along one axis has the input's slices at these indices. NULL if refused. */
struct qp_tensor *qp_op_pick(struct qp_op *op, const struct qp_tensor *input, int axis,
                             const int32_t *indices, int32_t count);

#endif
