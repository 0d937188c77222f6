/* The tables in which the int16 kernels interpolate. */
#ifndef QP_OPS_PARTS_CURVES_H
#define QP_OPS_PARTS_CURVES_H

#include "plugin/pack/ops/op.h"

/* A function from one quantization to another, in the QP_CURVE_POINTS that TFLite fits to it. */
const int16_t *qp_fit_curve(struct qp_op *op, const struct qp_tensor *from,
                            const struct qp_tensor *to,
                            float (*function)(const struct qp_op *op, float x));

/* The QP_SIGMOID_POINTS. */
const uint16_t *qp_sigmoid_points(struct qp_op *op);

/* Whether a scale is 2 to that exponent, as nearly as TFLite asks. */
bool qp_is_power_of_two(float scale, int exponent);

#endif
