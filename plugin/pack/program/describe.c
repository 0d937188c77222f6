#include "plugin/pack/program/describe.h"

#include <math.h>

_Static_assert(QP_MAX_RANK <= QPLUG_MAX_RANK, "the manifest holds any tensor's shape");

uint32_t qp_describe_shape(const struct qp_tensor *tensor, uint32_t shape[QPLUG_MAX_RANK])
{
	for (int axis = 0; axis < tensor->rank; axis++)
		shape[axis] = tensor->shape[axis];
	return tensor->rank;
}

struct qplug_tensor qp_describe_tensor(const struct qp_tensor *tensor, const char *name)
{
	struct qplug_tensor described = { .name = name,
		                          .type = tensor->type,
		                          .elements = qp_tensor_elements(tensor),
		                          .bytes = tensor->bytes };

	described.rank = qp_describe_shape(tensor, described.shape);
	if (qplug_type_bytes(tensor->type) < sizeof(int32_t) && isfinite(tensor->scale) &&
	    tensor->scale > 0) {
		described.scale = tensor->scale;
		described.zero_point = tensor->zero_point;
	}
	return described;
}
