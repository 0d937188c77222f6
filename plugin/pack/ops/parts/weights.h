/* What the operators with weights share. */
#ifndef QP_OPS_PARTS_WEIGHTS_H
#define QP_OPS_PARTS_WEIGHTS_H

#include "plugin/pack/ops/quantization.h"

/* Checks for constant weights of this rank: int8 or, if the result is float32, of any type. */
bool qp_op_weights(struct qp_op *op, const struct qp_tensor *weights, int rank);
/* Refuses input 1 as the weights for this input. */
bool qp_refuse_weights(struct qp_op *op, const struct qp_tensor *input);
/* Copies a constant int32 bias of `count` values. */
bool qp_op_bias(struct qp_op *op, const struct qp_tensor *bias, int32_t count, int32_t *values);
/* The rescale of a product with one weight scale, as FULLY_CONNECTED works it out. */
struct qp_rescale qp_op_product_rescale(struct qp_op *op, float input, float weights, float output);

/* A fully connected layer that so far has only its sizes, and reads this input. */
struct qp_layer qp_product_layer(const struct qp_tensor *input, int32_t depth, int32_t channels);
/* `count` times the same rescale. NULL after a refusal. */
struct qp_rescale *qp_op_repeat_rescale(struct qp_op *op, struct qp_rescale rescale, int32_t count);

/* Which fields of its options an operator with weights has. A field that it lacks is -1. */
struct qp_weighted_fields {
	int activation, bias_type;
};

/* Completes a layer that has its window, from the weights in input 1 and the first output. */
bool qp_op_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input,
                    const struct qp_tensor *bias, struct qp_weighted_fields fields);
/* Turns such a layer into its twin for float32. The bias may be NULL. */
bool qp_op_real_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *weights,
                         const struct qp_tensor *bias, struct qp_bounds bounds);

#endif
