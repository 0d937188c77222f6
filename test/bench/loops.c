/* The benchmark's timed loops, so that no Python call is counted against qplug. Loaded by ctypes.
 */
#include <stdio.h>

#include <qplug/qplug.h>

#pragma GCC visibility push(default)
struct qplug_model *bench_open(const char *path, const char *isa, unsigned threads);
const char *bench_manifest(const struct qplug_model *model);
/* Both take the bindings of `infer`: inputs, outputs, scratch. Both return whether all went well.
 */
bool bench_api(struct qplug_model *model, const struct qplug_buffer *bindings, size_t calls);
bool bench_export(struct qplug_model *model, const struct qplug_buffer *bindings, size_t calls);
#pragma GCC visibility pop

struct qplug_model *bench_open(const char *path, const char *isa, unsigned threads)
{
	const struct qplug_options options = { .isa = isa, .threads = threads };
	struct qplug_error error;
	struct qplug_model *model;

	if (qplug_model_open(path, &options, &model, &error) == QPLUG_OK)
		return model;
	fprintf(stderr, "%s\n", error.message);
	return NULL;
}

const char *bench_manifest(const struct qplug_model *model)
{
	return qplug_model_info(model)->manifest;
}

bool bench_api(struct qplug_model *model, const struct qplug_buffer *bindings, size_t calls)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	const struct qplug_io io = {
		.inputs = bindings,
		.input_count = info->input_count,
		.outputs = bindings + info->input_count,
		.output_count = info->output_count,
	};
	struct qplug_stream *stream;
	enum qplug_status status = qplug_stream_open(model, &stream, NULL);

	while (!status && calls--)
		status = qplug_stream_run(stream, &io, NULL);
	qplug_stream_close(stream);
	return !status;
}

bool bench_export(struct qplug_model *model, const struct qplug_buffer *bindings, size_t calls)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	const struct qplug_library *library = qplug_model_library(model);
	const size_t count = info->input_count + info->output_count + 1;
	void *pointers[QPLUG_ABI_MAX_BINDINGS];
	size_t lengths[QPLUG_ABI_MAX_BINDINGS];
	size_t ordinal;

	if (qplug_library_find(library, "infer", &ordinal, NULL) != QPLUG_OK)
		return false;
	for (size_t i = 0; i < count; i++) {
		pointers[i] = bindings[i].data;
		lengths[i] = bindings[i].bytes;
	}

	const qplug_abi_export infer = qplug_library_export(library, ordinal);
	const struct qplug_abi_environment *environment = qplug_library_environment(library);
	_Alignas(QPLUG_ABI_STATE_ALIGNMENT) const struct qplug_abi_workgroup workgroup = { 0 };
	_Alignas(QPLUG_ABI_STATE_ALIGNMENT) const struct qplug_abi_dispatch dispatch = {
		.workgroup_count_x = 1,
		.workgroup_count_y = 1,
		.workgroup_count_z = 1,
		.binding_count = (uint8_t)count,
		.binding_ptrs = pointers,
		.binding_lengths = lengths,
	};

	while (calls--)
		if (infer(environment, &dispatch, &workgroup))
			return false;
	return true;
}
