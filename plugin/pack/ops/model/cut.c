#include "plugin/pack/ops/model/cut.h"

#include <qplug/abi.h>
#include <string.h>

/* As one word of a shell. */
static const char *quoted(struct qp_arena *memory, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
	char *word = qp_allocate(memory, strlen(text) + 1, 4), *next = word;

	if (*text && !text[strspn(text, plain)])
		return text;
	for (*next++ = '\''; *text; text++)
		next = *text == '\'' ? stpcpy(next, "'\\''") : mempcpy(next, text, 1);
	*next = '\'';
	return word;
}

static const char *command(const struct qp_tflite *model, struct qp_arena *memory)
{
	const struct qplug_packing *packing = &model->packing;
	const char *path = model->path ? model->path : "MODEL.tflite";
	const char *text = qp_format(memory, "qplug pack %s%s -o part.so", *path == '-' ? "./" : "",
	                             quoted(memory, path));

	if (packing->signature)
		text = qp_format(memory, "%s --signature %s", text,
		                 quoted(memory, packing->signature));
	for (size_t i = 0; i < packing->shape_count; i++)
		text = qp_format(memory, "%s --shape %s", text, quoted(memory, packing->shapes[i]));
	return packing->arithmetic
	               ? qp_format(memory, "%s --arithmetic %s", text, packing->arithmetic)
	               : text;
}

/* Marks what a refused operator writes and all that follows from it, through variables too. */
static bool mark_lost(const struct qp_operator *stored, bool refused, bool *lost)
{
	for (int i = 0; i < stored->input_count; i++)
		refused |= stored->inputs[i] != QP_NO_TENSOR && lost[stored->inputs[i]];
	for (int i = 0; i < stored->output_count; i++)
		lost[stored->outputs[i]] |= refused;
	if (qp_assigned_handle(stored) != QP_NO_TENSOR)
		lost[qp_assigned_handle(stored)] |= refused;
	return refused;
}

static int count_marks(const bool *marks, int count)
{
	int marked = 0;

	for (int i = 0; i < count; i++)
		marked += marks[i];
	return marked;
}

/* No cut drops an operator that writes nothing, and none is sure to drop what CALL_ONCE runs. */
static bool cutting_helps(const struct qp_tflite *model, const bool *refused)
{
	for (int i = 0; i < model->operator_count + model->setup_count; i++) {
		const struct qp_operator *stored = &model->operators[i];

		if (refused[i] &&
		    (i >= model->operator_count ||
		     (!stored->output_count && qp_assigned_handle(stored) == QP_NO_TENSOR)))
			return false;
	}
	return true;
}

void qp_suggest_cut(const struct qp_tflite *model, struct qp_graph *graph, const bool *needed,
                    const bool *refused, struct qp_problems *problems)
{
	struct qp_arena *memory = &graph->memory;
	bool *lost = qp_allocate(memory, (size_t)model->tensor_count, sizeof(*lost));
	bool *wanted = qp_allocate(memory, (size_t)model->tensor_count, sizeof(*wanted));
	bool *computed = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(*computed));
	const char *list = "";
	int ports = model->input_count;

	if (!cutting_helps(model, refused))
		return;
	for (int earlier = -1, now = 0; now > earlier;
	     earlier = now, now = count_marks(lost, model->tensor_count)) {
		for (int i = 0; i < model->operator_count; i++) {
			const struct qp_operator *stored = &model->operators[i];

			if (!needed[i] || !mark_lost(stored, refused[i], lost))
				continue;
			for (int j = 0; j < stored->input_count; j++)
				if (stored->inputs[j] != QP_NO_TENSOR)
					wanted[stored->inputs[j]] = true;
		}
	}
	for (int i = 0; i < model->output_count; i++)
		wanted[model->outputs[i].tensor] = true;
	for (int i = 0; i < graph->layer_count; i++)
		for (int j = 0; j < graph->layers[i].output_count; j++)
			computed[graph->layers[i].outputs[j]] = true;
	for (int i = 0; i < graph->model_tensor_count && ports < QPLUG_ABI_MAX_BINDINGS; i++) {
		if (wanted[i] && !lost[i] && !graph->tensors[i].is_state &&
		    computed[graph->tensors[i].storage]) {
			list = qp_format(memory, "%s%s%d", list, *list ? "," : "", i);
			ports++;
		}
	}
	if (*list && ports < QPLUG_ABI_MAX_BINDINGS)
		qp_problem(problems, "to pack the part before that, run: %s --until %s",
		           command(model, memory), list);
}
