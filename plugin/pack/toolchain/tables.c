#include "plugin/pack/toolchain/tables.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/pack/program/literal.h"

struct table_writer {
	FILE *out;
	const struct qp_export_tables *tables;
	const struct qp_program *program;
	bool has_infer, has_reset;
};

static void write_notes(const struct table_writer *writer, const char *manifest)
{
	const struct qp_paths *paths = writer->tables->paths;
	size_t constant_bytes;

	qp_constants_data(writer->program->constants, &constant_bytes);
	fprintf(writer->out, "\nQP_DEFINE_MANIFEST(%zu,", strlen(manifest) + 1);
	qp_write_literal(writer->out, manifest, strlen(manifest));
	fprintf(writer->out, ");\n\nQP_DEFINE_ANCHOR(qp_%s_library, %zu);\n",
	        paths->items[paths->count - 1]->name, constant_bytes);
}

static void write_header(const struct table_writer *writer)
{
	const char *name = json_string_value(json_object_get(writer->tables->manifest, "name"));

	fprintf(writer->out,
	        "\nstatic const struct qplug_abi_header header = { .version = %d, .name =",
	        writer->tables->options->abi);
	qp_write_literal(writer->out, name, strlen(name));
	fputs(" };\n", writer->out);
}

static void write_attributes(const struct table_writer *writer, int constant_count)
{
	const struct qp_graph *graph = writer->tables->graph;

	if (writer->tables->options->abi == 2)
		fputs("\t{ 0 },\n", writer->out);
	else
		fprintf(writer->out, "\t{ 0, 0, %d, %d, 1, 1, 1, 0, { 0 } },\n", constant_count,
		        graph->input_count + graph->output_count + 1 + writer->has_reset);
}

/* What all CPU paths have in common: names, tags, attributes and push constants. */
static void write_descriptions(const struct table_writer *writer)
{
	const struct qp_program *program = writer->program;
	FILE *out = writer->out;

	fprintf(out, "\nstatic const char *const names[] = {\n%s",
	        writer->has_infer ? "\t\"infer\",\n" : "");
	for (int i = 0; i < program->export_count; i++)
		fprintf(out, "\t\"%s\",\n", program->exports[i].name);
	if (writer->has_reset)
		fputs("\t\"reset\",\n", out);

	fprintf(out, "};\n\nstatic const char *const tags[] = {\n%s",
	        writer->has_infer ? "\tmanifest.text,\n" : "");
	for (int i = 0; i < program->export_count + writer->has_reset; i++)
		fputs("\t\"\",\n", out);

	fprintf(out, "};\n\nstatic const struct qplug_abi_attrs_v%d attrs[] = {\n",
	        writer->tables->options->abi);
	if (writer->has_infer)
		write_attributes(writer, 0);
	for (int i = 0; i < program->export_count; i++)
		write_attributes(writer, program->exports[i].constant_count);
	if (writer->has_reset)
		write_attributes(writer, 0);
	fputs("};\n\n", out);

	for (int i = 0; i < program->export_count; i++) {
		const struct qp_export *export = &program->exports[i];

		if (!export->list_count)
			continue;
		fprintf(out, "static const struct qp_allowed allowed_%d = { (const uint32_t[]){ ",
		        i);
		for (int j = 0; j < export->list_count * export->constant_count; j++)
			fprintf(out, "%u, ", export->constants[j]);
		fprintf(out, "}, %d, %d };\n", export->constant_count, export->list_count);
	}
}

static void write_exports(const struct table_writer *writer, const char *path)
{
	const struct qp_program *program = writer->program;
	FILE *out = writer->out;

	for (int i = 0; i < program->export_count; i++) {
		fprintf(out, "QP_HIDDEN qp_step_function qp_%s_step_%d;\n", path, i);
		fprintf(out, "QP_DEFINE_EXPORT(%s_%d, qp_frame_step, qp_%s_step_%d, ", path, i,
		        path, i);
		if (program->exports[i].list_count)
			fprintf(out, "&allowed_%d)\n", i);
		else
			fputs("NULL)\n", out);
	}
	if (writer->has_reset)
		fprintf(out,
		        "QP_HIDDEN qp_step_function qp_%s_reset;\n"
		        "QP_DEFINE_EXPORT(%s_reset, qp_frame_reset, qp_%s_reset)\n",
		        path, path, path);
	if (!writer->has_infer)
		return;

	const int step_count = program->export_count + program->batch_step_count;

	for (int i = program->export_count; i < step_count; i++)
		fprintf(out, "QP_HIDDEN qp_step_function qp_%s_step_%d;\n", path, i);
	fprintf(out, "\nstatic qp_step_function *const %s_steps[] = {\n", path);
	for (int i = 0; i < step_count; i++)
		fprintf(out, "\tqp_%s_step_%d,\n", path, i);
	fprintf(out, "};\nQP_DEFINE_EXPORT(%s_infer, qp_frame_infer, %s_steps)\n", path, path);
}

static void write_library(const struct table_writer *writer, const char *path)
{
	const int count = writer->program->export_count;
	FILE *out = writer->out;

	fprintf(out, "\nstatic const qplug_abi_export %s_exports[] = {\n", path);
	if (writer->has_infer)
		fprintf(out, "\t%s_infer,\n", path);
	for (int i = 0; i < count; i++)
		fprintf(out, "\t%s_%d,\n", path, i);
	if (writer->has_reset)
		fprintf(out, "\t%s_reset,\n", path);
	fprintf(out,
	        "};\n\nQP_HIDDEN const struct qplug_abi_library_v%d qp_%s_library = {\n"
	        "\t.header = &header,\n"
	        "\t.exports = { %d, %s_exports, attrs, .names = names, .tags = tags },\n};\n\n",
	        writer->tables->options->abi, path, count + writer->has_infer + writer->has_reset,
	        path);
}

static void write_frame(const struct table_writer *writer)
{
	const struct qp_graph *graph = writer->tables->graph;
	const struct qp_paths *paths = writer->tables->paths;
	FILE *out = writer->out;

	fputs("const struct qp_frame qp_frame = {\n\t.port_bytes = (const size_t[]){ ", out);
	for (int i = 0; i < graph->input_count; i++)
		fprintf(out, "%zu, ", graph->tensors[graph->inputs[i].tensor].bytes);
	for (int i = 0; i < graph->output_count; i++)
		fprintf(out, "%zu, ", graph->tensors[graph->outputs[i].tensor].bytes);
	fprintf(out,
	        "},\n\t.port_count = %d,\n\t.scratch_bytes = %zu,\n\t.state_bytes = %zu,\n"
	        "\t.step_count = %d,\n\t.batch_step_count = %d,\n"
	        "\t.choices = (const struct qp_choice[]){\n",
	        graph->input_count + graph->output_count, writer->tables->scratch_bytes,
	        writer->program->state_bytes, writer->program->export_count,
	        writer->program->batch_step_count);
	for (int i = 0; i < paths->count; i++)
		fprintf(out, "\t\t{ %d, &qp_%s_library.header },\n", paths->items[i]->number,
		        paths->items[i]->name);
	fprintf(out, "\t},\n\t.choice_count = %d,\n};\n", paths->count);
}

void qp_tables_write(const struct qp_export_tables *tables, struct qp_program *program)
{
	char *manifest = json_dumps(tables->manifest, JSON_COMPACT);

	if (!manifest)
		qp_out_of_memory();

	const struct table_writer writer = { qp_program_add_source(program, "tables.c"), tables,
		                             program, .has_infer = !tables->options->staged,
		                             .has_reset = program->state_bytes != 0 };

	fputs("#include \"plugin/kernels/runtime/frame.h\"\n", writer.out);
	write_notes(&writer, manifest);
	write_header(&writer);
	write_descriptions(&writer);
	for (int i = 0; i < tables->paths->count; i++) {
		write_exports(&writer, tables->paths->items[i]->name);
		write_library(&writer, tables->paths->items[i]->name);
	}
	write_frame(&writer);
	free(manifest);
}
