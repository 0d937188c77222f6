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

/* A ratio that newer TFLite Micro works out in double, as LiteRT does. */
struct qp_rescale qp_op_changed_ratio(struct qp_op *op, double older, double newer);

/* All but the last are numbered as the schema's fused activations. */
enum qp_activation {
	QP_NO_ACTIVATION,
	QP_RELU,
	QP_RELU_N1_TO_1,
	QP_RELU6,
	QP_RELU_0_TO_1,
};

struct qp_bounds {
	float min, max;
};

struct qp_bounds qp_activation_bounds(enum qp_activation activation);
/* All of the tensor's type, around its zero point; and the part of that between two reals. */
struct qp_range qp_full_range(const struct qp_tensor *tensor);
struct qp_range qp_range_between(const struct qp_tensor *tensor, struct qp_bounds bounds);
/* The bounds of the fused activation in that field of the options. */
bool qp_op_bounds(struct qp_op *op, int field, struct qp_bounds *bounds);
/* The same, as the reference clamps float32: even with no activation, short of infinity. */
bool qp_op_finite_bounds(struct qp_op *op, int field, struct qp_bounds *bounds);
/* The first output's range under the fused activation in that field of the options. */
bool qp_op_activation(struct qp_op *op, int field, struct qp_range *range);
/* Checks that the field holds no fused activation. */
bool qp_op_no_activation(struct qp_op *op, int field);

/* Checks for the one scale, 1 / steps, and zero point that a kernel writes. */
bool qp_op_output_quantization(struct qp_op *op, int steps, int32_t zero);
/* Checks that a kernel which does not rescale need not. */
bool qp_op_same_quantization(struct qp_op *op, const struct qp_tensor *input, float tolerance);

#endif
