#include "plugin/pack/ops/shapes.h"

struct qp_shape qp_shape_of(const struct qp_tensor *tensor)
{
	struct qp_shape shape = { .rank = tensor->rank };

	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] = tensor->shape[axis];
	return shape;
}

struct qp_shape qp_shape_without(struct qp_shape shape, int axis)
{
	for (shape.rank--; axis < shape.rank; axis++)
		shape.size[axis] = shape.size[axis + 1];
	return shape;
}

bool qp_shapes_equal(struct qp_shape a, struct qp_shape b)
{
	bool equal = a.rank == b.rank;

	for (int axis = 0; equal && axis < a.rank; axis++)
		equal = a.size[axis] == b.size[axis];
	return equal;
}

int32_t qp_shape_product(struct qp_shape shape, int from_axis, int to_axis)
{
	int64_t product = 1;

	for (int axis = from_axis; axis < to_axis; axis++)
		product *= shape.size[axis];
	return (int32_t)product;
}

void qp_shape_pad(struct qp_shape shape, int32_t padded[QP_MAX_RANK])
{
	int ones = QP_MAX_RANK - shape.rank;

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		padded[axis] = axis < ones ? 1 : (int32_t)shape.size[axis - ones];
}

struct qp_view qp_dense_view(struct qp_shape shape)
{
	int32_t padded[QP_MAX_RANK];

	qp_shape_pad(shape, padded);
	return qp_dense_box(padded);
}

struct qp_view qp_broadcast_view(struct qp_shape shape)
{
	struct qp_view view = qp_dense_view(shape);
	int32_t padded[QP_MAX_RANK];

	qp_shape_pad(shape, padded);
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		if (padded[axis] == 1)
			view.strides[axis] = 0;
	return view;
}

bool qp_shape_broadcast(struct qp_shape *shape, struct qp_shape other)
{
	int32_t a[QP_MAX_RANK], b[QP_MAX_RANK];

	qp_shape_pad(*shape, a);
	qp_shape_pad(other, b);
	if (other.rank > shape->rank)
		shape->rank = other.rank;
	for (int axis = 0, i = QP_MAX_RANK - shape->rank; axis < shape->rank; axis++, i++) {
		if (a[i] != b[i] && a[i] != 1 && b[i] != 1)
			return false;
		shape->size[axis] = a[i] == 1 ? b[i] : a[i];
	}
	return true;
}

struct qp_lanes qp_lanes_along(struct qp_shape shape, int axis)
{
	return (struct qp_lanes){ qp_shape_product(shape, 0, axis), (int32_t)shape.size[axis],
		                  qp_shape_product(shape, axis + 1, shape.rank) };
}

struct qp_extent qp_extent_of(const struct qp_tensor *tensor)
{
	return (struct qp_extent){ tensor->shape[1], tensor->shape[2], tensor->shape[3] };
}
