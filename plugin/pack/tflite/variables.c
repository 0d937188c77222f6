/* Resource variables: their first values, and their handles. */
#include <string.h>

#include "plugin/pack/support/intern.h"
#include "plugin/pack/tflite/reader.h"

enum {
	CALLED_SUBGRAPH
};
enum {
	VARIABLE_CONTAINER,
	VARIABLE_NAME
};

static bool read_setup(struct qp_reader *r, struct qp_problems *problems)
{
	struct qp_tflite *model = r->model;
	const int own_tensors = model->tensor_count;
	int calls = 0;

	for (int i = 0; i < model->operator_count; i++) {
		if (!qp_operator_is(&model->operators[i], "CALL_ONCE"))
			continue;
		if (calls++)
			return qp_problem(problems, "the model has several CALL_ONCE operators");
		if (!qp_read_subgraph(r,
		                      qp_read_reference(r, MODEL_SUBGRAPHS,
		                                        model->operators[i].options,
		                                        CALLED_SUBGRAPH),
		                      &model->setup_count, problems))
			return false;
	}
	model->setup_tensor_count = model->tensor_count - own_tensors;
	return true;
}

/* Makes every operator use the first handle of its variable. */
static void merge_handles(const struct qp_reader *r)
{
	const struct qp_tflite *model = r->model;
	int *shifts = qp_allocate(r->memory, (size_t)model->tensor_count, sizeof(*shifts));
	json_t *known = json_object();

	for (int i = 0; i < model->operator_count + model->setup_count; i++) {
		const struct qp_operator *stored = &model->operators[i];

		for (int j = 0; j < stored->input_count; j++)
			if (stored->inputs[j] != QP_NO_TENSOR)
				stored->inputs[j] += shifts[stored->inputs[j]];
		if (!qp_operator_is(stored, "VAR_HANDLE") || stored->output_count != 1)
			continue;
		const int handle = stored->outputs[0];
		const char *name = qp_format(r->memory, "%s\n%s",
		                             qp_read_name(r, stored->options, VARIABLE_CONTAINER),
		                             qp_read_name(r, stored->options, VARIABLE_NAME));

		model->details[handle].shared_name = name;
		shifts[handle] = (int)qp_intern(known, name, strlen(name), (size_t)handle) - handle;
	}
	json_decref(known);
}

bool qp_read_variables(struct qp_reader *r, struct qp_problems *problems)
{
	if (!read_setup(r, problems))
		return false;
	if (!r->model->file.damaged)
		merge_handles(r);
	return true;
}
