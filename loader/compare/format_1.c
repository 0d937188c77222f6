#include "loader/compare/format_1.h"

#include <internal/output_kind.h>

static bool was_classifier(const struct qplug_model_info *info)
{
	const struct qplug_tensor *output = &info->outputs[0];

	if (output->elements < 2)
		return false;
	/* Wide integers were indices, and a long output of the input's size was a rebuilt input. */
	return info->label_count ||
	       (info->output_count == 1 && qp_is_vector(output) &&
	        (qplug_type_is_float(output->type) || qplug_type_bytes(output->type) == 1) &&
	        (output->elements != info->inputs[0].elements || output->elements <= 16));
}

void qp_apply_first_rules(struct qplug_model_info *const models[2])
{
	const bool classifiers = was_classifier(models[0]) && was_classifier(models[1]);

	for (int side = 0; side < 2; side++) {
		struct qplug_tensor *outputs = (struct qplug_tensor *)models[side]->outputs;

		if (classifiers)
			models[side]->output_count = 1;
		for (size_t i = 0; i < models[side]->output_count; i++) {
			outputs[i].kind = classifiers ? QPLUG_KIND_CLASSES : QPLUG_KIND_VALUES;
			outputs[i].detector = NULL;
		}
		for (size_t i = 0;
		     side && i < models[1]->output_count && i < models[0]->output_count; i++)
			outputs[i].name = models[0]->outputs[i].name;
	}
}
