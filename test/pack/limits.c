/* Models that lower, but whose plugin would pass a limit. */
#include <criterion/criterion.h>
#include <qplug/abi.h>
#include <string.h>

#include "plugin/pack/fused/fused.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/manifest/manifest.h"
#include "test/pack/model_builder.h"

static struct qp_arena memory;
static struct qp_problems problems;
static struct qp_program program;

static void start(void)
{
	qp_program_open(&program);
}

static void release(void)
{
	qp_program_close(&program);
	qp_problems_release(&problems);
	qp_arena_free(&memory);
}

TestSuite(limits, .init = start, .fini = release);

static void expect_refusal(bool accepted, const char *words)
{
	cr_assert_not(accepted);
	cr_assert_eq(problems.count, 1);
	cr_expect(strstr(problems.lines[0], words), "no '%s' in: %s", words, problems.lines[0]);
}

Test(limits, exports_and_infer_fit_the_loaders_table)
{
	while (program.export_count + 1 < QPLUG_MAX_TABLE_ENTRIES)
		qp_program_add_export(&program, "step");
	cr_assert(qp_program_check(&program, 0, &problems));
	qp_program_add_export(&program, "step");
	expect_refusal(qp_program_check(&program, 0, &problems), "65535 steps");
}

Test(limits, scratch_stays_below_two_gibibytes)
{
	program.scratch_bytes = (size_t)2047 << 20;
	cr_assert(qp_program_check(&program, 0, &problems));
	program.scratch_bytes = (size_t)2048 << 20;
	expect_refusal(qp_program_check(&program, 0, &problems), "2048 MiB of scratch");
}

Test(limits, a_manifest_is_refused_unrun_or_fits_with_its_known_answer)
{
	const struct test_tensor tensors[] = { { LIST(4) }, { LIST(4) } };
	const struct test_operator relu = { "RELU", LIST(0), LIST(1) };
	const struct test_model model = { tensors, &relu, COUNT(tensors), 1, LIST(0), LIST(1) };
	const char *blockers;
	const struct qp_graph *graph = lower_model(&model, &blockers, &memory);
	char *name = qp_allocate(&memory, QPLUG_MAX_MANIFEST_BYTES, 1);
	bool accepted = true;

	for (size_t spare = 640; accepted; spare -= 80) {
		memset(name, 'a', QPLUG_MAX_MANIFEST_BYTES - spare);
		const struct qp_manifest begun = { .info = { .name = name, .source_sha256 = "" } };
		json_t *manifest = qp_manifest_finish(begun, graph, &(struct qp_paths){ 0 },
		                                      &program, &problems);

		accepted = manifest != NULL;
		cr_assert(accepted || spare < 640);
		if (accepted)
			cr_assert_lt(json_dumpb(manifest, NULL, 0, JSON_COMPACT),
			             QPLUG_MAX_MANIFEST_BYTES);
		json_decref(manifest);
	}
	expect_refusal(accepted, "limit of 16 MiB");
}

Test(limits, weights_are_refused_before_any_is_packed)
{
	/* Dilated, each weight takes a vector of its own on every path. */
	enum {
		TAPS = 1 << 19,
		LAYERS = 16
	};
	const struct qp_extent in = { 1, 2 * TAPS, 1 }, out = { 1, 1, 1 };
	struct qp_graph *graph = qp_graph_clone(&(struct qp_graph){ .output_count = LAYERS });
	struct qp_layer layer = {
		.kernel = QP_CONV,
		.inputs = { qp_graph_add_tensor(graph, QPLUG_INT8, 1, in) },
		.input_count = 1,
		.output_count = 1,
		.conv = { .window = { 1, in, out, { 1, 1, 1, 0 }, { TAPS, 1, 2, 0 } },
		          .groups = 1,
		          .weights = qp_allocate(&memory, TAPS, 1),
		          .bias = &(int32_t){ 0 },
		          .rescales = &(struct qp_rescale){ 0 } },
	};
	struct qp_paths paths;
	size_t packed;

	graph->outputs = qp_allocate(&memory, LAYERS, sizeof(*graph->outputs));
	for (int i = 0; i < LAYERS; i++) {
		graph->outputs[i].tensor = layer.outputs[0] =
			qp_graph_add_tensor(graph, QPLUG_INT8, 1, out);
		qp_graph_append(graph, &layer);
	}
	qp_paths_choose(&(struct qp_compiler_target){ QP_X86_64, .gcc = 12 }, NULL, &paths,
	                &problems);
	expect_refusal(qp_fused_write(graph, &paths, &program, &problems), "960 MiB");
	qp_constants_data(program.constants, &packed);
	cr_expect_lt(packed, TAPS);
	qp_graph_close(graph);
}
