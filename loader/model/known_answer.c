#include <stdlib.h>
#include <string.h>

#include <qplug/stream.h>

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

/* `answer` takes each sample's outputs in turn. */
static enum qplug_status run_samples(struct qplug_stream *stream, bool by_steps, char *memory,
                                     struct qplug_buffer answer, struct qplug_error *error)
{
	const struct qplug_model *model = qplug_stream_model(stream);
	const struct qplug_model_info *info = model->info;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs, info->output_count };
	uint32_t seed = model->library->manifest.keys.known_answer.seed;
	enum qplug_status status = qplug_stream_reset(stream, error);

	qp_sample_buffers(info->inputs, info->input_count, memory, inputs);
	memset(answer.data, 0, answer.bytes);
	for (size_t at = 0; !status && at < answer.bytes;) {
		for (size_t i = 0; i < info->input_count; i++)
			qplug_known_input(&seed, qplug_type_is_float(info->inputs[i].type),
			                  inputs[i].data, inputs[i].bytes);
		for (size_t i = 0; i < info->output_count; at += outputs[i++].bytes)
			outputs[i] = (struct qplug_buffer){ (char *)answer.data + at,
				                            info->outputs[i].bytes };
		status = by_steps ? qplug_stream_trace(stream, &io, NULL, NULL, error)
		                  : qplug_stream_run(stream, &io, error);
	}
	return status ? status
	              : compare(model, answer.data, answer.bytes, by_steps ? " step by step" : "",
	                        error);
}

/* Copies of the known input, in one call. `answer` takes the outputs of each in turn. */
static enum qplug_status run_batch(struct qplug_model *model, size_t count,
                                   struct qplug_buffer answer, struct qplug_error *error)
{
	const struct qplug_model_info *info = model->info;
	char *memory =
		calloc(count, qp_sample_bytes(info->inputs, info->input_count) + answer.bytes);
	char *next = memory;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs, info->output_count };
	uint32_t seed = model->library->manifest.keys.known_answer.seed;

	if (!memory)
		return QP_NO_MEMORY(error, model->library->file->name);
	for (size_t i = 0; i < info->input_count; next += inputs[i++].bytes) {
		const size_t bytes = info->inputs[i].bytes;

		inputs[i] = (struct qplug_buffer){ next, count * bytes };
		qplug_known_input(&seed, qplug_type_is_float(info->inputs[i].type), next, bytes);
		for (size_t copy = 1; copy < count; copy++)
			memcpy(next + copy * bytes, next, bytes);
	}
	for (size_t i = 0; i < info->output_count; next += outputs[i++].bytes)
		outputs[i] = (struct qplug_buffer){ next, count * info->outputs[i].bytes };

	enum qplug_status status = qplug_model_run(model, &io, error);

	for (size_t copy = 0; !status && copy < count; copy++) {
		next = answer.data;
		for (size_t i = 0; i < info->output_count; i++)
			next = mempcpy(next,
			               (char *)outputs[i].data + copy * info->outputs[i].bytes,
			               info->outputs[i].bytes);
		status = compare(model, answer.data, answer.bytes, " in a batch", error);
	}
	free(memory);
	return status;
}

enum qplug_status qplug_model_check(struct qplug_model *model, struct qplug_error *error)
{
	const struct qplug_model_info *info = model->info;
	const size_t samples = model->library->manifest.keys.known_answer.samples;
	const size_t batch = model->library->manifest.keys.known_answer.batch;
	const size_t input_bytes = qp_sample_bytes(info->inputs, info->input_count);
	struct qplug_buffer answer = { 0 };
	struct qplug_stream *stream;
	enum qplug_status status;

	for (size_t i = 0; i < info->output_count; i++)
		answer.bytes += info->outputs[i].bytes * (samples ? samples : 1);

	char *memory = malloc(input_bytes + answer.bytes);

	if (!memory)
		return QP_NO_MEMORY(error, model->library->file->name);
	answer.data = memory + input_bytes;
	status = qplug_stream_open(model, &stream, error);
	if (!status)
		status = run_samples(stream, false, memory, answer, error);
	/* Threads and profiles reach the same code by other exports. */
	if (!status && !info->staged)
		status = run_samples(stream, true, memory, answer, error);
	if (!status && batch && samples <= 1)
		status = run_batch(model, batch, answer, error);
	qplug_stream_close(stream);
	free(memory);
	return status;
}
