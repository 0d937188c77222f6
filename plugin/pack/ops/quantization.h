/*
 * From scales to integers. Whether a ratio is worked out in float or in double is part of each
 * operator's definition: docs/exactness.md lists them.
 */
#ifndef QP_QUANTIZATION_H
#define QP_QUANTIZATION_H

#include "plugin/pack/ops/op.h"

/* For a ratio that is not negative. One too small gives zero, and one too large the largest. */
struct qp_rescale qp_rescale_of(double ratio);
/* The largest input that the rescale keeps inside a number with that many fraction bits. */
int32_t qp_input_radius(int fraction_bits, struct qp_rescale rescale);

/* All of int8, around the tensor's zero point. */
struct qp_range qp_full_range(const struct qp_tensor *tensor);
/* The first output's range under the fused activation in that field of the options. */
bool qp_op_activation(struct qp_op *op, int field, struct qp_range *range);

/* Checks for the one scale, 1 / steps, and zero point that a kernel writes. */
bool qp_op_output_quantization(struct qp_op *op, int steps, int32_t zero);
/* Checks that a kernel which does not rescale need not. */
bool qp_op_same_quantization(struct qp_op *op, const struct qp_tensor *input, float tolerance);

/* Emits the function of a byte that `table` holds, from an input to an output of its size. */
bool qp_op_lookup(struct qp_op *op, const uint8_t table[QP_BYTE_VALUES],
                  const struct qp_tensor *input, struct qp_tensor *output);

/* Gives the result of two inputs its shape, and fills in all but the rescales. */
bool qp_op_broadcast(struct qp_op *op, struct qp_binary *binary);

#endif
