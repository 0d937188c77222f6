/* Writes the plan's steps as C: files for each CPU path, and for the plain kernels. */
#include "plugin/pack/fused/fused.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/pack/fused/plan.h"
#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/program/describe.h"
#include "plugin/pack/program/print.h"
#include "plugin/pack/program/step_files.h"
#include "plugin/pack/support/intern.h"

/* Steps for a batch may need the weights once more, in another order. */
#define MAX_BATCHED_CONSTANT_BYTES (32 << 20)

QP_DEFINE_PARAMETER_TYPE(border_type, qp_tuned_border, QP_TUNED_BORDER_FIELDS);

struct path_writer {
	const struct qp_path *path;
	const struct qp_traits *traits;
	/* The one for its base path, if the plugin has that. */
	const struct path_writer *base;
	/*
	 * For steps of one input, and of more. The first leave out the arithmetic of two, which gcc
	 * would copy into every store of a kernel before it found that unused.
	 */
	struct qp_step_files files[2];
	/* Steps with equal parameters share one compiled body. */
	json_t *bodies[2];

	/* The step being written: its call, the call as C, and the function that runs it. */
	struct qp_call call;
	const char *body, *operands;
	const char *function;
	FILE *file;
};

struct step_writer {
	struct qp_program *program;
	struct path_writer paths[QP_PATH_COUNT];
	int path_count;
	struct qp_step_files plain;

	/* The step being written. */
	struct qp_step *step;
	int number;
	/* The file with its plain kernel, if it has needed that. */
	FILE *plain_file;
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
	w->plain_file = qp_step_files_add(&w->plain, w->program);
	fprintf(w->plain_file,
	        "\n__attribute__((flatten)) static void step_%d(const struct qp_step_io *io)\n"
	        "{\n\tif (io->part)\n\t\treturn;\n",
	        w->number);
	qp_print_layer(w->plain_file, w->step->layer, w->program->constants, operands,
	               operands + QP_RESULT);
	fputs("}\n", w->plain_file);
}

static void print_kernel_call(struct step_writer *w, FILE *file, const char *name,
                              const struct qp_parameter_type *type, const void *parameters)
{
	fprintf(file, "\tstatic const struct %s %s = ", type->tag, name);
	qp_print_fields(file, type, parameters, w->program->constants);
	fprintf(file, ";\n\t%s(&%s, &at);\n", type->tag, name);
}

static void print_body(struct step_writer *w, FILE *file, const struct qp_call *call)
{
	if (call->border.rows)
		print_kernel_call(w, file, "border", &border_type, &call->border);
	print_kernel_call(w, file, call->strategy->name, call->strategy->parameters,
	                  call->parameters);
}

static void print_operands(struct step_writer *w, FILE *file, const struct qp_call *call)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
		const char *operand = address(w, qp_step_role(w->step, role), call->offsets[role]);

		if (operand)
			fprintf(file, "\t\t.%s[%d] = %s,\n", role < QP_RESULT ? "in" : "out",
			        role % QP_RESULT, operand);
	}
	if (call->weights.bytes)
		fprintf(file, "\t\t.weights = %s,\n",
		        constant_address(w, call->weights.data, call->weights.bytes, 0));
	if (call->scales.bytes)
		fprintf(file, "\t\t.scales = %s,\n",
		        constant_address(w, call->scales.data, call->scales.bytes, 0));
}

static const char *text_of(struct step_writer *w, const struct qp_call *call,
                           void (*print)(struct step_writer *, FILE *, const struct qp_call *))
{
	char *text;
	size_t bytes;
	FILE *stream = open_memstream(&text, &bytes);

	if (!stream)
		qp_out_of_memory();
	print(w, stream, call);
	if (fclose(stream))
		qp_out_of_memory();

	const char *kept = qp_duplicate(&w->step->memory, text, bytes + 1);

	free(text);
	return kept;
}

/* A step goes in the file that has its body. */
static void write_tuned_step(struct step_writer *w, struct path_writer *path)
{
	const int kind = w->step->placements[QP_SECOND] != NULL;
	struct qp_step_files *files = &path->files[kind];
	const size_t body =
		qp_intern(path->bodies[kind], path->body, strlen(path->body), files->count);

	if (body == files->count)
		fprintf(qp_step_files_add(files, w->program),
		        "\n#include \"plugin/kernels/tuned/%s\"\n"
		        "QP_BODY void body_%zu(const struct qp_operands *operands)\n"
		        "{\n\tconst struct qp_operands at = *operands;\n%s}\n",
		        path->call.strategy->header, body, path->body);
	path->file = files->files[body];
	path->function = qp_format(&w->step->memory, "qp_%s_step_%d", path->path->name, w->number);
	fprintf(path->file,
	        "\nQP_HIDDEN void %s(const struct qp_step_io *io)\n"
	        "{\n\tbody_%zu(&(const struct qp_operands){\n"
	        "%s\t\t.part = io->part, .parts = io->parts,\n\t});\n}\n",
	        path->function, body, path->operands);
}

static void write_alias(const struct step_writer *w, struct path_writer *path, FILE *file,
                        const char *function)
{
	path->file = file;
	path->function = function;
	fprintf(file, "QP_HIDDEN qp_step_function qp_%s_step_%d __attribute__((alias(\"%s\")));\n",
	        path->path->name, w->number, function);
}

/* Whether the base path makes the same call, and this path's extensions would add nothing. */
static bool can_run_base(const struct path_writer *path)
{
	const struct qp_strategy *strategy = path->call.strategy;

	return path->base && path->base->call.strategy == strategy && strategy->extensions &&
	       !(strategy->extensions(&path->call) & path->path->extensions) &&
	       strcmp(path->body, path->base->body) == 0 &&
	       strcmp(path->operands, path->base->operands) == 0;
}

static bool repeats_base(const struct path_writer *path)
{
	return path->base && path->base->traits == path->traits;
}

static void plan_call(struct step_writer *w, const struct qp_plan *plan, struct path_writer *path)
{
	if (repeats_base(path)) {
		path->call = path->base->call;
		path->body = path->base->body;
		path->operands = path->base->operands;
		return;
	}
	path->call = qp_plan_call(plan, w->step, path->traits);
	if (path->call.parameters) {
		path->body = text_of(w, &path->call, print_body);
		path->operands = text_of(w, &path->call, print_operands);
	}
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

/* A path comes before its base, so this goes backwards. */
static void write_step(struct step_writer *w, const struct qp_plan *plan)
{
	w->plain_file = NULL;
	for (int i = w->path_count - 1; i >= 0; i--) {
		struct path_writer *path = &w->paths[i];

		plan_call(w, plan, path);
		if (!path->call.parameters) {
			if (!w->plain_file)
				write_plain_step(w);
			write_alias(w, path, w->plain_file,
			            qp_format(&w->step->memory, "step_%d", w->number));
		} else if (can_run_base(path)) {
			write_alias(w, path, path->base->file, path->base->function);
		} else {
			write_tuned_step(w, path);
		}
	}
}

static void write_resets(struct step_writer *w, const struct qp_plan *plan)
{
	const size_t bytes = w->program->state_bytes;
	uint8_t *state = qp_allocate(&plan->graph->memory, bytes, 1);
	FILE *file = qp_step_files_add(&w->plain, w->program);

	for (int i = 0; i < w->path_count; i++) {
		qp_plan_reset(plan, plan->paths[i], state);
		qp_print_reset(file, w->paths[i].path->name, state, bytes, w->program->constants);
	}
}

/* Refuses at once what would take long to reach the limit. */
static bool weights_fit(const struct step_writer *w, const struct qp_plan *plan,
                        struct qp_problems *problems)
{
	size_t bytes = 0;

	for (int i = 0; i < plan->layout.step_count; i++) {
		for (int j = 0; j < w->path_count; j++)
			if (!repeats_base(&w->paths[j]))
				bytes += qp_plan_weight_bytes(plan, &plan->layout.steps[i],
				                              plan->paths[j]);
		if (!qp_program_check(w->program, bytes, problems))
			return false;
	}
	return true;
}

static bool write_exported_steps(struct step_writer *w, const struct qp_plan *plan,
                                 struct qp_problems *problems)
{
	struct qp_program *program = w->program;

	program->scratch_bytes = plan->layout.scratch_bytes;
	program->state_bytes = plan->layout.state_bytes;

	bool fits = weights_fit(w, plan, problems);

	for (int i = 0; fits && i < plan->layout.step_count; i++) {
		w->step = &plan->layout.steps[i];
		w->number = qp_program_add_export(program, "step_%d", program->export_count);
		write_step(w, plan);
		/* The manifest tells how many threads the best path has work for. */
		describe_step(w, w->paths[0].call.shares);
		qp_step_release(w->step);
		fits = qp_program_check(program, 0, problems);
	}
	if (fits && program->state_bytes)
		write_resets(w, plan);
	return fits;
}

static void write_batch_steps(struct step_writer *w, const struct qp_graph *graph,
                              const struct qp_traits *const *traits)
{
	struct qp_program *program = w->program;
	struct qp_plan plan = { .strategies = qp_strategies, .paths = traits };
	size_t constant_bytes;

	qp_constants_data(program->constants, &constant_bytes);

	struct qp_graph *batch =
		constant_bytes <= MAX_BATCHED_CONSTANT_BYTES && qp_gains_from_batches(graph)
			? qp_graph_batch(graph, QP_BATCH_SAMPLES)
			: NULL;

	if (!batch)
		return;
	qp_plan_open(&plan, batch);
	if (plan.layout.scratch_bytes > program->scratch_bytes)
		program->scratch_bytes = plan.layout.scratch_bytes;
	for (int i = 0; i < plan.layout.step_count; i++) {
		w->step = &plan.layout.steps[i];
		w->number = program->export_count + program->batch_step_count++;
		write_step(w, &plan);
		qp_step_release(w->step);
	}
	qp_plan_close(&plan);
	qp_graph_close(batch);
}

static void open_path(struct step_writer *w, const struct qp_paths *paths, int index)
{
	const struct qp_path *path = paths->items[index];
	const char *header = qp_format(&w->program->memory, "vector/%s", path->name);

	w->paths[index] = (struct path_writer){
		.path = path,
		.traits = qp_traits_of(path->number),
		.files = { { path->name, { header, "tuned/tuned" }, .macro = "QP_ONE_INPUT" },
		           { .name = qp_format(&w->program->memory, "%s_binary", path->name),
		             .headers = { header, "tuned/tuned" } } },
		.bodies = { json_object(), json_object() }
	};
	for (int i = index + 1; i < paths->count; i++)
		if (paths->items[i]->number == path->base)
			w->paths[index].base = &w->paths[i];
}

bool qp_fused_write(const struct qp_graph *graph, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems)
{
	const struct qp_traits *traits[QP_PATH_COUNT + 1] = { NULL };
	struct qp_plan plan = { .strategies = qp_strategies, .paths = traits };
	struct step_writer w = { .program = program,
		                 .path_count = paths->count,
		                 .plain = { .name = "plain",
		                            .headers = { "plain/plain", "runtime/step" } } };

	for (int i = 0; i < paths->count; i++) {
		open_path(&w, paths, i);
		traits[i] = w.paths[i].traits;
	}
	qp_plan_open(&plan, graph);

	const bool fits = write_exported_steps(&w, &plan, problems);

	qp_plan_close(&plan);
	if (fits)
		write_batch_steps(&w, graph, traits);
	for (int i = 0; i < paths->count; i++)
		for (int kind = 0; kind < 2; kind++)
			json_decref(w.paths[i].bodies[kind]);
	return fits;
}
