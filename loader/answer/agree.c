#include "loader/answer/agree.h"

static bool same_values(const struct qplug_tensor *a, const void *a_data,
                        const struct qplug_tensor *b, const void *b_data)
{
	if (a->elements != b->elements)
		return false;
	for (size_t i = 0; i < a->elements; i++)
		if (qplug_tensor_value(a, a_data, i) != qplug_tensor_value(b, b_data, i))
			return false;
	return true;
}

bool qp_answers_agree(const struct qplug_model_info *a_info, const struct qplug_buffer *a,
                      const struct qplug_model_info *b_info, const struct qplug_buffer *b)
{
	bool same = a_info->output_count == b_info->output_count;

	if (qplug_is_classifier(a_info) && qplug_is_classifier(b_info)) {
		struct qplug_score a_best;
		struct qplug_score b_best;

		qplug_top(a_info, a[0].data, &a_best, 1);
		qplug_top(b_info, b[0].data, &b_best, 1);
		return a_best.label && b_best.label ? strcmp(a_best.label, b_best.label) == 0
		                                    : a_best.index == b_best.index;
	}
	for (size_t i = 0; same && i < a_info->output_count; i++)
		same = same_values(&a_info->outputs[i], a[i].data, &b_info->outputs[i], b[i].data);
	return same;
}
