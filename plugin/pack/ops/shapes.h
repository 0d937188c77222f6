/* Shapes while they are worked out, and so may be too large for any tensor. */
#ifndef QP_OPS_SHAPES_H
#define QP_OPS_SHAPES_H

#include "plugin/pack/graph/graph.h"

struct qp_shape {
	int rank;
	int64_t size[QP_MAX_RANK];
};

struct qp_shape qp_shape_of(const struct qp_tensor *tensor);
struct qp_shape qp_shape_without(struct qp_shape shape, int axis);
bool qp_shapes_equal(struct qp_shape a, struct qp_shape b);
/* These take a shape that some tensor has. */
int32_t qp_shape_product(struct qp_shape shape, int from_axis, int to_axis);
/* As kernels take it: with leading ones. */
void qp_shape_pad(struct qp_shape shape, int32_t padded[QP_MAX_RANK]);
struct qp_view qp_dense_view(struct qp_shape shape);
/* How a dense tensor is read when it is broadcast: with the stride 0 along axes of size 1. */
struct qp_view qp_broadcast_view(struct qp_shape shape);
/* Widens `shape` to take `other` too, as NumPy does, or fails if they do not fit. */
bool qp_shape_broadcast(struct qp_shape *shape, struct qp_shape other);
struct qp_lanes qp_lanes_along(struct qp_shape shape, int axis);
/* Of a tensor of rank 4. */
struct qp_extent qp_extent_of(const struct qp_tensor *tensor);

#endif
