/* Questions about a model that has been read. */
#include <string.h>

#include "plugin/pack/tflite/tflite.h"

bool qp_operator_is(const struct qp_operator *stored, const char *name)
{
	return !stored->custom && strcmp(stored->name, name) == 0;
}

struct qp_tensor qp_stored_tensor(const struct qp_tensor *tensor,
                                  const struct qp_tensor_details *details)
{
	struct qp_tensor stored = *tensor;

	if (tensor->type == QPLUG_INT8 && details->stored_type == QP_STORED_UINT8) {
		stored.type = QPLUG_UINT8;
		stored.zero_point -= INT8_MIN;
	}
	return stored;
}

int qp_assigned_handle(const struct qp_operator *stored)
{
	return qp_operator_is(stored, "ASSIGN_VARIABLE") && stored->input_count ? stored->inputs[0]
	                                                                        : QP_NO_TENSOR;
}
