/*
 * Any bytes as a model: whatever lowers is planned and written as C in both forms, and the tuned
 * kernels must run it inside their buffers and as the plain ones do.
 */
#include "plugin/pack/fused/fused.h"
#include "plugin/pack/staged/staged.h"
#include "test/kernels/differ.h"

/* Larger models would only make each try slow. */
#define MAX_WORK 1e6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void plan(const struct qp_graph *graph, bool staged, enum qp_architecture architecture)
{
	struct qp_problems problems = { 0 };
	struct qp_program program;
	struct qp_paths paths;

	qp_paths_choose(&(struct qp_compiler_target){ architecture, .clang = 19 }, NULL, &paths,
	                &problems);
	qp_program_open(&program);

	const bool written = staged ? qp_staged_write(graph, &program, &problems)
	                            : qp_fused_write(graph, &paths, &program, &problems);

	if (written ? !program.export_count || problems.count : !problems.count)
		__builtin_trap();
	qp_program_close(&program);
	qp_problems_release(&problems);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qp_problems problems = { 0 };
	struct qp_graph *graph = qp_graph_read(data, size, &problems);

	if (graph && (double)qp_graph_input_bytes(graph) + qp_graph_work(graph) <= MAX_WORK) {
		plan(graph, true, QP_X86_64);
		plan(graph, false, QP_X86_64 + size % 3);
		if (tuned_kernels_differ(graph, &(uint64_t){ size }))
			__builtin_trap();
	}
	qp_graph_close(graph);
	qp_problems_release(&problems);
	return 0;
}
