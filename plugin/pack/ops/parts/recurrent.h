/* What LSTM and SVDF share. Each copies its state out, works on the copy, and copies it back. */
#ifndef QP_OPS_PARTS_RECURRENT_H
#define QP_OPS_PARTS_RECURRENT_H

#include "plugin/pack/ops/op.h"

/* A copy of the variable tensor in that input, which holds `count` elements. NULL if refused. */
struct qp_tensor *qp_op_load_state(struct qp_op *op, int input, enum qplug_type type,
                                   int64_t count);
bool qp_op_store_state(struct qp_op *op, int input, const struct qp_tensor *value);

/* Checks for constant weights of that shape. An integer operator's have one scale. */
bool qp_op_matrix(struct qp_op *op, const struct qp_tensor *weights, int32_t rows, int32_t depth);

#endif
