#include <stdlib.h>
#include <string.h>

#include "loader/base/error.h"
#include "loader/model/model.h"

static enum qplug_status compare(const struct qplug_model *model, const void *outputs, size_t bytes,
                                 const char *how, struct qplug_error *error)
{
	const char *expected = model->library->manifest.keys.known_answer.sha256;
	const struct qp_sha256 found = qp_sha256_of(outputs, bytes);

	if (strcmp(found.hex, expected) == 0)
		return QPLUG_OK;
	return QP_FAIL(
		error, QPLUG_ERROR_FAILED, model->library->file->name,
		"the %s path does not give the known answer%s: its digest is %.12s, expected "
		"%.12s",
		model->isa, how, found.hex, expected);
}

enum qplug_status qplug_model_check(struct qplug_model *model, struct qplug_error *error)
{
	const struct qplug_model_info *info = model->info;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs, info->output_count };
	char *memory = calloc(1, qp_sample_bytes(info->inputs, info->input_count) +
	                                 qp_sample_bytes(info->outputs, info->output_count));
	uint32_t state = model->library->manifest.keys.known_answer.seed;
	size_t answer_bytes = 0;
	enum qplug_status status;
	char *answer;

	if (!memory)
		return QP_NO_MEMORY(error, model->library->file->name);
	answer = qp_sample_buffers(info->inputs, info->input_count, memory, inputs);
	for (size_t i = 0; i < info->input_count; i++)
		qplug_known_input(&state, qplug_type_is_float(info->inputs[i].type), inputs[i].data,
		                  inputs[i].bytes);
	for (size_t i = 0; i < info->output_count; i++) {
		outputs[i] = (struct qplug_buffer){ answer + answer_bytes, info->outputs[i].bytes };
		answer_bytes += info->outputs[i].bytes;
	}

	status = qplug_model_run(model, &io, error);
	if (!status)
		status = compare(model, answer, answer_bytes, "", error);
	/* Threads and profiles reach the same code by other exports. */
	if (!status && !info->staged) {
		memset(answer, 0, answer_bytes);
		status = qplug_model_trace(model, &io, NULL, NULL, error);
		if (!status)
			status = compare(model, answer, answer_bytes, " step by step", error);
	}
	free(memory);
	return status;
}
