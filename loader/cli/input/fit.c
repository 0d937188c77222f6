#include "loader/cli/input/fit.h"

#include "loader/cli/cli.h"
#include "loader/cli/input/array.h"

#include <stdlib.h>
#include <string.h>

struct qp_signature qp_signature_of(const struct qplug_model_info *info)
{
	struct qplug_tensor *inputs = qp_allocated(calloc(info->input_count, sizeof *inputs));

	for (size_t i = 0; i < info->input_count; i++) {
		inputs[i] = info->inputs[i];
		inputs[i].name = NULL;
	}
	return (struct qp_signature){ inputs, info->input_count };
}

bool qp_reads_alike(const struct qp_signature *signature, const struct qplug_tensor *inputs,
                    size_t input_count)
{
	if (input_count != signature->input_count)
		return false;
	for (size_t i = 0; i < input_count; i++) {
		const struct qplug_tensor *a = &signature->inputs[i], *b = &inputs[i];

		if (a->type != b->type || a->scale != b->scale || a->zero_point != b->zero_point ||
		    a->rank != b->rank ||
		    memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0)
			return false;
	}
	return true;
}

bool qp_all_take_raw(const struct qp_signature *models, size_t count, struct qp_problem *problem)
{
	for (size_t m = 1; m < count; m++)
		if (!qp_reads_alike(models, models[m].inputs, models[m].input_count))
			return qp_refuse(problem,
			                 "the plugins read raw values differently; give "
			                 "pictures, --pixels frames or float32 .npy files");
	return true;
}

bool qp_all_take_array(const struct qp_signature *models, size_t count, const struct qp_npy *npy,
                       uint64_t *samples, struct qp_problem *problem)
{
	for (size_t m = 0; m < count; m++) {
		if (models[m].input_count != 1)
			return qp_refuse(problem,
			                 "the plugin has %zu inputs, and an array fills one; "
			                 "give a .bin file with all of them in order",
			                 models[m].input_count);
		if (!qp_array_fits(npy, models[m].inputs, samples, problem))
			return false;
		if (models[m].inputs->elements != models->inputs->elements)
			return qp_refuse(problem, "the plugins take arrays of different shapes");
	}
	return npy->kind == 'f' || qp_all_take_raw(models, count, problem);
}
