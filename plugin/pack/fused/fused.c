/* Writes the plan's steps as C: a file for each CPU path, and one for the plain kernels. */
#include "plugin/pack/fused/fused.h"

#include <stdlib.h>

#include "plugin/pack/fused/plan.h"
#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/program/describe.h"
#include "plugin/pack/program/print.h"
#include "plugin/pack/support/intern.h"

QP_DEFINE_PARAMETER_TYPE(border_type, qp_tuned_border, QP_TUNED_BORDER_FIELDS);

struct path_file {
	const char *name;
	FILE *file;
	/* Steps with equal parameters share one compiled body. */
	json_t *bodies;
};

struct step_writer {
	struct qp_program *program;
	struct qp_plan plan;
	struct path_file paths[QP_PATH_COUNT];
	FILE *plain;

	/* The step being written. */
	struct qp_step *step;
	int number;
};

static const char *constant_address(struct step_writer *w, const void *data, size_t bytes,
                                    int32_t offset)
{
	return qp_format(&w->step->memory, "qp_constants + %zu",
	                 qp_constants_add(w->program->constants, data, bytes) + offset);
}

/* A C expression, or NULL if the step has no such tensor. */
static const char *address(struct step_writer *w, enum qp_role role, int32_t offset)
{
	const struct qp_placement *placement = w->step->placements[role];

	if (!placement)
		return NULL;
	const struct qp_tensor *tensor = qp_step_tensor(w->step, role);

	if (placement->binding >= 0)
		return qp_format(&w->step->memory, "io->bindings[%d] + %d", placement->binding,
		                 offset);
	if (tensor->data)
		return constant_address(w, tensor->data, tensor->bytes, offset);
	if (placement->slide_bytes)
		return qp_format(&w->step->memory,
		                 "io->state + %zu + qp_lap(io->state + %zu, %d) * %d",
		                 placement->offset + offset, placement->offset, placement->laps,
		                 placement->slide_bytes);
	return qp_format(&w->step->memory, "io->%s + %zu", tensor->is_state ? "state" : "scratch",
	                 placement->offset + offset);
}

static void write_plain_step(struct step_writer *w)
{
	const char *operands[QP_ROLE_COUNT];

	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		operands[role] = address(w, role, 0);
	fprintf(w->plain,
	        "\n__attribute__((flatten)) static void step_%d(const struct qp_step_io *io)\n"
	        "{\n\tif (io->part)\n\t\treturn;\n",
	        w->number);
	qp_print_layer(w->plain, w->step->layer, w->program->constants, operands,
	               operands + QP_RESULT);
	fputs("}\n", w->plain);
}

static void print_kernel_call(struct step_writer *w, FILE *file, const char *name,
                              const struct qp_parameter_type *type, const void *parameters)
{
	fprintf(file, "\tstatic const struct %s %s = ", type->tag, name);
	qp_print_fields(file, type, parameters, w->program->constants);
	fprintf(file, ";\n\t%s(&%s, &at);\n", type->tag, name);
}

/* Returns the body's number, which is that of the first step to use it. */
static size_t write_body(struct step_writer *w, const struct path_file *path,
                         const struct qp_call *call)
{
	char *text;
	size_t bytes;
	FILE *stream = open_memstream(&text, &bytes);

	if (!stream)
		qp_out_of_memory();
	if (call->border.rows)
		print_kernel_call(w, stream, "border", &border_type, &call->border);
	print_kernel_call(w, stream, call->strategy->name, call->strategy->parameters,
	                  call->parameters);
	if (fclose(stream))
		qp_out_of_memory();

	const size_t body = qp_intern(path->bodies, text, bytes, w->number);

	if (body == (size_t)w->number)
		fprintf(path->file,
		        "\n#include \"plugin/kernels/tuned/%s\"\n"
		        "QP_BODY void body_%d(const struct qp_operands *operands)\n"
		        "{\n\tconst struct qp_operands at = *operands;\n%s}\n",
		        call->strategy->header, w->number, text);
	free(text);
	return body;
}

static void write_tuned_step(struct step_writer *w, const struct path_file *path,
                             const struct qp_call *call)
{
	const size_t body = write_body(w, path, call);

	fprintf(path->file,
	        "\nQP_HIDDEN void qp_%s_step_%d(const struct qp_step_io *io)\n"
	        "{\n\tbody_%zu(&(const struct qp_operands){\n",
	        path->name, w->number, body);
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
		const char *operand = address(w, qp_step_role(w->step, role), call->offsets[role]);

		if (operand)
			fprintf(path->file, "\t\t.%s[%d] = %s,\n", role < QP_RESULT ? "in" : "out",
			        role % QP_RESULT, operand);
	}
	if (call->weights.bytes)
		fprintf(path->file, "\t\t.weights = %s,\n",
		        constant_address(w, call->weights.data, call->weights.bytes, 0));
	if (call->scales.bytes)
		fprintf(path->file, "\t\t.scales = %s,\n",
		        constant_address(w, call->scales.data, call->scales.bytes, 0));
	fputs("\t\t.part = io->part, .parts = io->parts,\n\t});\n}\n", path->file);
}

static void describe_step(struct step_writer *w, int32_t shares)
{
	struct qp_program *program = w->program;
	const struct qp_step *step = w->step;
	const char **operators =
		qp_allocate(&program->memory, step->layer_count, sizeof(*operators));
	struct qplug_step entry = { .export_name = program->exports[w->number].name,
		                    .operator_count = step->layer_count,
		                    .operators = operators,
		                    .rows = shares };

	for (int i = 0; i < step->layer_count; i++) {
		operators[i] = step->layer[i].operator_name;
		entry.macs += qp_layer_macs(&step->layer[i]);
	}
	entry.rank = qp_describe_shape(qp_step_tensor(step, QP_RESULT), entry.shape);
	program->steps =
		qp_grow(&program->memory, program->steps, program->step_count, sizeof(entry));
	program->steps[program->step_count++] = entry;
}

static void write_step(struct step_writer *w)
{
	bool has_plain_step = false;

	w->number = qp_program_add_export(w->program, "step_%d", w->program->export_count);
	for (int i = 0; w->plan.paths[i]; i++) {
		const struct qp_call call = qp_plan_call(&w->plan, w->step, w->plan.paths[i]);

		/* The manifest tells how many threads the best path has work for. */
		if (i == 0)
			describe_step(w, call.shares);
		if (call.parameters) {
			write_tuned_step(w, &w->paths[i], &call);
			continue;
		}
		if (!has_plain_step)
			write_plain_step(w);
		has_plain_step = true;
		fprintf(w->plain,
		        "QP_HIDDEN qp_step_function qp_%s_step_%d "
		        "__attribute__((alias(\"step_%d\")));\n",
		        w->paths[i].name, w->number, w->number);
	}
	qp_step_release(w->step);
}

static void write_resets(struct step_writer *w)
{
	const size_t bytes = w->program->state_bytes;
	uint8_t *state = qp_allocate(&w->plan.graph->memory, bytes, 1);

	for (int i = 0; w->plan.paths[i]; i++) {
		qp_plan_reset(&w->plan, w->plan.paths[i], state);
		qp_print_reset(w->plain, w->paths[i].name, state, bytes, w->program->constants);
	}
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
static bool weights_fit(const struct step_writer *w, struct qp_problems *problems)
{
	const struct qp_plan *plan = &w->plan;
	size_t bytes = 0;

	for (int i = 0; i < plan->layout.step_count; i++) {
		for (int j = 0; plan->paths[j]; j++)
			bytes += qp_plan_weight_bytes(plan, &plan->layout.steps[i], plan->paths[j]);
		if (!qp_program_check(w->program, bytes, problems))
			return false;
	}
	return true;
}

bool qp_fused_write(const struct qp_graph *graph, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems)
{
	const struct qp_traits *traits[QP_PATH_COUNT + 1] = { NULL };
	struct step_writer w = { .program = program,
		                 .plan = { .strategies = qp_strategies, .paths = traits } };

	for (int i = 0; i < paths->count; i++) {
		const char *name = paths->items[i]->name;
		const char *header = qp_format(&program->memory, "vector/%s", name);

		traits[i] = qp_traits_of(paths->items[i]->number);
		w.paths[i] =
			(struct path_file){ name, start_file(program, name, header, "tuned/tuned"),
			                    json_object() };
	}
	w.plain = start_file(program, "plain", "plain/plain", "runtime/step");
	qp_plan_open(&w.plan, graph);
	program->scratch_bytes = w.plan.layout.scratch_bytes;
	program->state_bytes = w.plan.layout.state_bytes;

	bool fits = weights_fit(&w, problems);

	for (int i = 0; fits && i < w.plan.layout.step_count; i++) {
		w.step = &w.plan.layout.steps[i];
		write_step(&w);
		fits = qp_program_check(program, 0, problems);
	}
	if (fits && program->state_bytes)
		write_resets(&w);
	for (int i = 0; i < paths->count; i++)
		json_decref(w.paths[i].bodies);
	qp_plan_close(&w.plan);
	return fits;
}
