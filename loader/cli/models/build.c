#include "loader/cli/models/build.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The largest staged models take minutes. */
#define TRIAL_TIMEOUT_MS (30 * 60 * 1000)

enum qplug_status qp_refuse_model(const char *path, struct qp_problems *problems,
                                  struct qplug_error *error)
{
	for (int i = 0; i < problems->count; i++) {
		if (i)
			qp_fail("%s", error->message);
		qp_error(error, QPLUG_ERROR_UNSUPPORTED, "%s%s%s", path ? path : "",
		         path ? ": " : "", problems->lines[i]);
	}
	qp_problems_release(problems);
	return QPLUG_ERROR_UNSUPPORTED;
}

static void show_progress(int done, int total)
{
	fprintf(stderr, "\rcompiling: %d of %d files\033[K", done, total);
}

static enum qplug_status try_plugin(const char *path, struct qp_built_plugin *built,
                                    struct qplug_error *error)
{
	struct qplug_description *description = NULL;
	struct qplug_file *file;
	struct qplug_error fault;
	char *name = qp_text("the plugin of %s", path);
	enum qplug_status status = qplug_file_from_memory(name, built->packed.data,
	                                                  built->packed.bytes, &file, &fault);

	if (!status)
		status = qplug_file_describe(file, NULL, &description, &fault);
	for (size_t i = 0; !status && description->model && !description->unloadable &&
	                   i < description->model->isa_count;
	     i++) {
		const struct qplug_options trial = { .isa = description->model->isas[i],
			                             .timeout_ms = TRIAL_TIMEOUT_MS };

		status = qplug_file_try(file, &trial, &fault);
		if (status == QPLUG_ERROR_UNSUPPORTED)
			status = QPLUG_OK;
	}
	qplug_description_free(description);
	qplug_file_close(file);
	free(name);
	built->unchecked = status == QPLUG_ERROR_SYSTEM;
	if (built->unchecked)
		qp_note("%s; the plugin is unchecked", fault.message);
	else if (status)
		return qp_error(error, status,
		                "%s; it was not written, so try another --cc, or other flags",
		                fault.message);
	return QPLUG_OK;
}

enum qplug_status qp_build_plugin(const struct qp_model_file *model,
                                  const struct qp_model_options *options, const char *announcement,
                                  struct qp_built_plugin *built, struct qplug_error *error)
{
	struct qp_problems problems = { 0 };
	struct qp_graph *graph = qp_model_file_graph(model, options->packing, &problems);
	struct qp_pack_options pack = options->pack;

	if (!graph)
		return qp_refuse_model(model->path, &problems, error);
	if (announcement)
		qp_note("%s: %s", model->path, announcement);
	pack.name = pack.name ? pack.name : model->name;
	pack.jobs = (int)qp_processor_count();
	pack.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	pack.note_signatures = !options->packing.signature;
	if (pack.progress)
		fputs("planning", stderr);

	const bool packed = qp_pack(graph, &pack, &built->packed, &problems);

	if (pack.progress)
		fputs("\r\033[K", stderr);
	qp_graph_close(graph);
	if (!packed)
		return qp_refuse_model(NULL, &problems, error);
	return pack.skip_compiling ? QPLUG_OK : try_plugin(model->path, built, error);
}
