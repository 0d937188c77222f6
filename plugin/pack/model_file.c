/* From a file to its bytes, and from those to a graph. */
#include <string.h>

#include "plugin/pack/ops/lower.h"
#include "plugin/pack/support/model_bytes.h"

bool qp_model_file_read(const char *path, struct qp_model_file *file, struct qp_problems *problems)
{
	const char *name = basename(path), *dot = strrchr(name, '.');

	file->path = path;
	file->name =
		qp_format(&file->memory, "%.*s",
	                  (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
	file->data = qp_read_model(path, &file->bytes, &file->memory, problems);
	return file->data != NULL;
}

struct qp_graph *qp_model_file_graph(const struct qp_model_file *file, struct qplug_packing packing,
                                     struct qp_problems *problems)
{
	struct qp_arena memory = { 0 };
	struct qp_graph *graph = qp_allocate(&memory, 1, sizeof(*graph));
	struct qp_tflite *model =
		qp_tflite_read(file->data, file->bytes, packing, &memory, problems);

	graph->memory = memory;
	if (model)
		model->path = file->path;
	if (model && qp_lower(model, graph, problems))
		return graph;
	qp_graph_close(graph);
	return NULL;
}

struct qp_graph *qp_graph_read(const void *bytes, size_t size, struct qp_problems *problems)
{
	const struct qp_model_file file = { .data = bytes, .bytes = size };

	return qp_model_file_graph(&file, (struct qplug_packing){ 0 }, problems);
}

void qp_model_file_release(struct qp_model_file *file)
{
	qp_arena_free(&file->memory);
}
