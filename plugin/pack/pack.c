#include "plugin/pack/pack.h"

#include <string.h>

#include "plugin/kernels/runtime/cpu.h"
#include "plugin/pack/fused/fused.h"
#include "plugin/pack/manifest/manifest.h"
#include "plugin/pack/staged/staged.h"
#include "plugin/pack/toolchain/compile.h"
#include "plugin/pack/toolchain/emit.h"
#include "plugin/pack/toolchain/tables.h"

uint32_t qp_paths_of_this_cpu(void)
{
	const struct qp_cpu cpu = qp_cpu_read(0);
	uint32_t paths = 0;

	for (unsigned number = QPLUG_ISA_PORTABLE; qplug_isa_name(number); number++)
		paths |= (uint32_t)qp_cpu_runs(&cpu, number) << number;
	return paths;
}

/* The last path is the portable one, which every CPU runs. */
static void keep_best_path(struct qp_paths *paths)
{
	const uint32_t usable = qp_paths_of_this_cpu();
	int best = 0;

	while (!(usable >> paths->items[best]->number & 1))
		best++;
	*paths = (struct qp_paths){ { paths->items[best] }, 1 };
}

static bool choose_paths(const struct qp_pack_options *options, struct qp_paths *paths,
                         struct qp_problems *problems)
{
	const char *names = options->staged ? "portable" : options->isas;
	struct qp_compiler_target target;

	if (options->staged && options->isas && strcmp(options->isas, "portable"))
		return qp_problem(problems, "the staged form has only the CPU path portable; "
		                            "leave out --isa or --stages");
	if (!qp_compiler_probe(options->compiler, &target, problems) ||
	    !qp_paths_choose(&target, names, paths, problems))
		return false;
	if (options->for_this_cpu && !names)
		keep_best_path(paths);
	return true;
}

static bool bindings_fit(const struct qp_graph *graph, const struct qp_program *program,
                         struct qp_problems *problems)
{
	const int most = QPLUG_ABI_MAX_BINDINGS - 2;

	if (!program->state_bytes || graph->input_count + graph->output_count <= most)
		return true;
	return qp_problem(problems, "a model with state can have %d inputs and outputs in all",
	                  most);
}

bool qp_pack(const struct qp_graph *graph, const struct qp_pack_options *options,
             struct qp_packed *packed, struct qp_problems *problems)
{
	struct qp_program program;
	struct qp_paths paths;
	struct qp_manifest manifest = { 0 };
	json_t *json = NULL;
	bool ok = false;

	qp_program_open(&program);
	if (options->note_signatures && qp_graph_signature_note(graph))
		qp_problem(&packed->notes, "%s", qp_graph_signature_note(graph));
	if (!qp_manifest_begin(&manifest, graph, options, &program.memory, &packed->notes,
	                       problems) ||
	    !choose_paths(options, &paths, problems))
		goto done;
	if (!(options->staged ? qp_staged_write(graph, &program, problems)
	                      : qp_fused_write(graph, &paths, &program, problems)) ||
	    !qp_program_check(&program, 0, problems) || !bindings_fit(graph, &program, problems))
		goto done;
	manifest.info.scratch_bytes = qp_align(program.scratch_bytes) + QP_ALIGNMENT;
	json = qp_manifest_finish(manifest, graph, &paths, &program, problems);
	if (!json)
		goto done;

	const struct qp_export_tables tables = {
		.graph = graph,
		.options = options,
		.paths = &paths,
		.scratch_bytes = manifest.info.scratch_bytes,
		.manifest = json,
	};

	program.constants_file = qp_constants_write(
		program.constants, qp_program_add_source(&program, "constants.c"), &program.memory);
	qp_tables_write(&tables, &program);
	ok = (!options->emit_folder || qp_emit(&program, options->emit_folder, problems)) &&
	     (options->skip_compiling || qp_compile(&program, options, packed, problems));
done:
	json_decref(json);
	qp_program_close(&program);
	return ok;
}

void qp_packed_release(struct qp_packed *packed)
{
	qp_problems_release(&packed->notes);
	qp_arena_free(&packed->memory);
}
