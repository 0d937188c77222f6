/* Writes one step for each layer of the rewritten graph, and for each CPU path a file of them. */
#include "plugin/pack/fused/fused.h"

#include <stdlib.h>

#include "plugin/pack/digest.h"
#include "plugin/pack/fused/print.h"
#include "plugin/pack/layer_call.h"
#include "plugin/pack/manifest.h"

struct path_file {
	const char *name;
	enum qplug_isa number;
	FILE *file;
	/* Layers with equal parameters share one compiled body. */
	json_t *bodies;
};

struct writer {
	struct qp_program *program;
	struct path_file paths[QP_PATH_COUNT];
	int path_count;
	FILE *plain;
};

static const char *constant_address(struct writer *writer, struct qp_job *job, const void *data,
                                    size_t bytes, int32_t offset)
{
	return qp_format(&job->memory, "qp_constants + %zu",
	                 qp_constants_add(writer->program->constants, data, bytes) + offset);
}

/* A C expression. */
static const char *address(struct writer *writer, struct qp_job *job, enum qp_role role,
                           int32_t offset)
{
	role = qp_job_role(job, role);
	const struct qp_home *home = job->homes[role];
	const struct qp_tensor *tensor = &job->graph->tensors[qp_layer_tensor(job->layer, role)];

	if (home->binding >= 0)
		return qp_format(&job->memory, "io->bindings[%d] + %d", home->binding, offset);
	if (tensor->data)
		return constant_address(writer, job, tensor->data, tensor->bytes, offset);
	return qp_format(&job->memory, "io->scratch + %zu", home->offset + offset);
}

static void write_plain_step(struct writer *writer, struct qp_job *job, int step)
{
	fprintf(writer->plain,
	        "\n__attribute__((flatten)) static void step_%d(const struct qp_step_io "
	        "*io)\n{\n\tif "
	        "(io->part)\n\t\treturn;\n",
	        step);
	qp_layer_write_call(writer->plain, job->layer, writer->program->constants,
	                    address(writer, job, QP_FIRST, 0), address(writer, job, QP_SECOND, 0),
	                    address(writer, job, QP_RESULT, 0));
	fputs("}\n", writer->plain);
	for (int i = 0; i < writer->path_count; i++)
		fprintf(writer->plain,
		        "QP_HIDDEN qp_step qp_%s_step_%d __attribute__((alias(\"step_%d\")));\n",
		        writer->paths[i].name, step, step);
}

/* Returns the body's number, which is that of the first step to use it. */
static size_t write_body(const struct path_file *path, const struct qp_task *task, int step)
{
	char *text;
	size_t bytes;
	FILE *stream = open_memstream(&text, &bytes);

	if (!stream)
		qp_out_of_memory();
	qp_task_print(stream, task);
	fclose(stream);
	size_t body = qp_intern(path->bodies, text, bytes, step);

	if (body == (size_t)step)
		fprintf(path->file,
		        "\nQP_BODY void body_%d(const struct qp_operands *operands)\n{\n\tconst "
		        "struct qp_operands at = *operands;\n%s}\n",
		        step, text);
	free(text);
	return body;
}

static void write_tuned_step(struct writer *writer, const struct path_file *path,
                             struct qp_job *job, const struct qp_task *task, int step)
{
	size_t body = write_body(path, task, step);

	fprintf(path->file,
	        "\nQP_HIDDEN void qp_%s_step_%d(const struct qp_step_io "
	        "*io)\n{\n\tbody_%zu(&(const struct qp_operands){\n",
	        path->name, step, body);
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		fprintf(path->file, "\t\t%s,\n", address(writer, job, role, task->offsets[role]));
	if (task->weights.bytes)
		fprintf(path->file, "\t\t.weights = %s,\n",
		        constant_address(writer, job, task->weights.data, task->weights.bytes, 0));
	if (task->scales.bytes)
		fprintf(path->file, "\t\t.scales = %s,\n",
		        constant_address(writer, job, task->scales.data, task->scales.bytes, 0));
	fputs("\t\t.part = io->part, .parts = io->parts,\n\t});\n}\n", path->file);
}

/* Returns the most threads that the best path has work for. */
static int32_t write_tuned_steps(struct writer *writer, struct qp_job *job, int step)
{
	int32_t shares = 1;

	for (int i = 0; i < writer->path_count; i++) {
		struct qp_task task = qp_job_plan(job, qp_traits_of(writer->paths[i].number));

		write_tuned_step(writer, &writer->paths[i], job, &task, step);
		shares = i ? shares : task.shares;
	}
	return shares;
}

static void write_step(struct writer *writer, struct qp_job *job)
{
	struct qp_program *program = writer->program;
	const int step = qp_program_add_export(program, "step_%d", program->export_count);
	int32_t shares = 1;

	if (qp_layer_family(job->layer) == QP_FAMILY_PLAIN)
		write_plain_step(writer, job, step);
	else
		shares = write_tuned_steps(writer, job, step);
	json_array_append_new(program->steps,
	                      json_pack("{ss s[s] so sI si}", "export", program->exports[step].name,
	                                "operators", job->layer->operator_name, "shape",
	                                qp_manifest_shape(&job->graph->tensors[job->layer->output]),
	                                "macs", (json_int_t)qp_layer_macs(job->layer), "rows",
	                                shares));
}

static FILE *start_file(struct qp_program *program, const char *name, const char *first,
                        const char *second)
{
	FILE *file = qp_program_add_source(program, "steps_%s.c", name);

	fprintf(file, "#include \"plugin/kernels/%s.h\"\n#include \"plugin/kernels/%s.h\"\n", first,
	        second);
	return file;
}

/* Refuses at once what would take long to reach the limit. */
static bool weights_fit(const struct writer *writer, const struct qp_graph *graph,
                        const struct qp_layout *layout, struct qp_problems *problems)
{
	size_t bytes = 0;

	for (int i = 0; i < graph->layer_count; i++) {
		for (int j = 0; j < writer->path_count; j++)
			bytes += qp_layer_weight_bytes(graph, layout, i,
			                               qp_traits_of(writer->paths[j].number));
		if (!qp_program_check(writer->program, bytes, problems))
			return false;
	}
	return true;
}

bool qp_fused_write(const struct qp_graph *model, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems)
{
	struct writer writer = { .program = program, .path_count = paths->count };
	struct qp_layout layout;
	struct qp_graph *graph = qp_fused_graph(model, &layout);

	program->scratch_bytes = layout.scratch_bytes;
	for (int i = 0; i < paths->count; i++) {
		const struct qp_path *path = paths->items[i];
		const char *header = qp_format(&program->memory, "vector/%s", path->name);

		writer.paths[i] =
			(struct path_file){ path->name, path->number,
			                    start_file(program, path->name, header, "tuned/tuned"),
			                    json_object() };
	}
	writer.plain = start_file(program, "plain", "plain/plain", "runtime/step");
	bool fits = weights_fit(&writer, graph, &layout, problems);

	for (int i = 0; fits && i < graph->layer_count; i++) {
		struct qp_job job = qp_job_open(graph, &layout, i);

		write_step(&writer, &job);
		qp_job_close(&job);
		fits = qp_program_check(program, 0, problems);
	}
	for (int i = 0; i < paths->count; i++)
		json_decref(writer.paths[i].bodies);
	qp_graph_close(graph);
	return fits;
}
