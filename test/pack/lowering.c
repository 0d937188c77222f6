/* Whole models: files, ports, open shapes, and what is reported together. */
#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/support/model_limits.h"
#include "test/pack/operator_examples.h"

#define OPEN(...) .shape_signature = LIST(__VA_ARGS__)

static struct qp_arena memory;
static const char *blockers;

static void release(void)
{
	qp_arena_free(&memory);
}

TestSuite(lowering, .fini = release);

static const struct qp_graph *expect_outputs(const struct test_model *model)
{
	const struct qp_graph *graph = lower_model(model, &blockers, &memory);
	const struct bytes expected = encode_values(model->tensors, model->outputs, &memory);
	void *out = qp_allocate(&memory, expected.size, 1);

	cr_assert(graph, "%s", blockers);
	cr_assert_eq(qp_graph_output_bytes(graph), expected.size);
	qp_graph_evaluate(graph, encode_values(model->tensors, model->inputs, &memory).data, out);
	cr_expect_arr_eq(out, expected.data, expected.size);
	return graph;
}

static void expect_blockers(const struct test_model *model, const char *words)
{
	cr_expect_null(lower_model(model, &blockers, &memory));
	cr_expect(strstr(blockers, words), "no '%s' in: %s", words, blockers);
}

/* As Keras writes Reshape when the batch size is open. */
Test(lowering, folds_shapes_and_fills_in_open_sizes)
{
	const struct test_tensor tensors[] = {
		TENSOR((1, 4), (-1, 2, -3, 4), OPEN(-1, 4), .name = "serving_default_x:0"),
		SHAPED((2), .type = INT32),
		INTEGERS(0),
		INTEGERS(1),
		{ .type = INT32 },
		{ .values = LIST(2), .type = INT32, CONSTANT },
		SHAPED((3), .type = INT32),
		SHAPED((1, 1, 1), OPEN(-1, -1, -1)),
		TENSOR((1, 1, 1), (0, 2, 0, 4), OPEN(-1, -1, -1), .name = "y"),
	};
	const struct test_operator operators[] = {
		{ "SHAPE", LIST(0), LIST(1) },
		{ "STRIDED_SLICE", LIST(1, 2, 3, 3), LIST(4), .options = LIST(0, 0, 0, 0, 1) },
		{ "PACK", LIST(4, 5, 5), LIST(6), .options = LIST(3, 0) },
		{ "RESHAPE", LIST(0, 6), LIST(7) },
		{ "RELU", LIST(7), LIST(8) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(8), "x");
	const struct qp_graph *graph = expect_outputs(&model);

	cr_expect_eq(graph->layer_count, 1);
	cr_expect_str_eq(qp_shape_text(&memory, &graph->tensors[8]), "[1, 2, 2]");
	cr_expect_str_eq(graph->inputs[0].name, "x");
	cr_expect_str_eq(graph->outputs[0].name, "y");
}

Test(lowering, gives_each_port_its_own_bytes)
{
	const struct test_tensor tensors[] = { TENSOR((2), (-1, 2)), TENSOR((2), (0, 2)),
		                               TENSOR((1, 2), (0, 2)), TENSOR((1), (9), CONSTANT) };
	const struct test_operator operators[] = { { "RELU", LIST(0), LIST(1) },
		                                   { "RESHAPE", LIST(1), LIST(2) } };
	const struct test_model model = MODEL(LIST(0), LIST(2, 1, 1, 0, 3), NULL);
	const struct qp_graph *graph = expect_outputs(&model);
	bool taken[16] = { [0] = true, [3] = true };

	for (int i = 0; i < graph->output_count; i++) {
		int storage = graph->tensors[graph->outputs[i].tensor].storage;

		cr_expect_not(taken[storage], "output %d", i);
		taken[storage] = true;
	}
}

Test(lowering, drops_what_nobody_reads)
{
	const struct test_tensor tensors[] = { TENSOR((2), (1, 2)), SHAPED((2)), INTEGERS(0),
		                               SHAPED((1)), TENSOR((1), (2)) };
	const struct test_operator operators[] = { { "SIGN", LIST(0), LIST(1) },
		                                   { "SPLIT", LIST(2, 0), LIST(3, 4) } };
	const struct test_model model = MODEL(LIST(0), LIST(4), NULL);

	cr_expect_eq(expect_outputs(&model)->layer_count, 1);
}

Test(lowering, makes_a_table_of_float_work_between_bytes)
{
	const struct test_tensor tensors[] = {
		TENSOR((3), (-4, 0, 6), SCALE(0.5)),
		SHAPED((3), .type = FLOAT32),
		SHAPED((3), .type = FLOAT32),
		SHAPED((3), .type = FLOAT32),
		TENSOR((3), (2, 0, 12)),
	};
	const struct test_operator operators[] = {
		{ "DEQUANTIZE", LIST(0), LIST(1) },
		{ "SQUARE", LIST(1), LIST(2) },
		{ "ADD", LIST(1, 2), LIST(3) },
		{ "QUANTIZE", LIST(3), LIST(4) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(4), NULL);
	const struct qp_graph *graph = expect_outputs(&model);

	cr_expect(graph->layer_count == 1 && graph->layers[0].kernel == QP_LOOKUP);
}

Test(lowering, names_the_reference_by_operator_and_type)
{
	static const struct {
		const char *name;
		enum test_type type;
		unsigned authorities;
	} cases[] = {
		{ "ADD", INT8, 1 << QP_BY_TFLITE_MICRO },
		{ "ADD", INT32, 1 << QP_BY_TFLITE_MICRO },
		{ "ADD", INT64, 1 << QP_BY_LITERT },
		{ "ADD", UINT8, 1 << QP_BY_LITERT },
		{ "ADD", FLOAT32, 1 << QP_BY_FLOAT_ORDER },
		{ "FLOOR_MOD", INT32, 1 << QP_BY_LITERT },
		{ "FLOOR_MOD", FLOAT32, 1 << QP_BY_FLOAT_ORDER },
		{ "CONCATENATION", FLOAT32, 1 << QP_BY_FLOAT_ORDER },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct test_tensor tensors[] = { SHAPED((2), .type = cases[i].type),
			                               { .type = cases[i].type,
			                                 .shape = LIST(-1) } };
		const struct test_operator operators[] = { { cases[i].name, LIST(0, 0), LIST(1) } };
		const struct test_model model = MODEL(LIST(0), LIST(1));
		const struct qp_graph *graph = lower_model(&model, &blockers, &memory);

		cr_assert(graph, "%s", blockers);
		cr_expect_eq(graph->authorities, cases[i].authorities, "case %zu", i);
	}
}

/* As MediaPipe's sparse models store their weights. */
Test(lowering, expands_sparse_float16_weights)
{
	const struct sparsity diagonal = { LIST(0, 1), .starts = LIST(0, 1, 2),
		                           .indices = LIST(1, 0) };
	const struct test_tensor tensors[] = {
		TENSOR((1, 2), (3, 5), FLOAT32),
		TENSOR((2, 2), (0x3c00, 0x4000), FLOAT16, CONSTANT, .sparse = &diagonal),
		SHAPED((2, 2), .type = FLOAT16),
		SHAPED((2, 2), .type = FLOAT32),
		TENSOR((1, 2), (5, 6), FLOAT32),
	};
	const struct test_operator operators[] = {
		{ "DENSIFY", LIST(1), LIST(2) },
		{ "DEQUANTIZE", LIST(2), LIST(3) },
		{ "FULLY_CONNECTED", LIST(0, 3), LIST(4) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(4));
	const struct qp_graph *graph = expect_outputs(&model);

	cr_expect_eq(graph->authorities, 1 << QP_BY_FLOAT_ORDER | 1 << QP_BY_WIDENING);
	cr_expect_not(graph->dynamic_range);
}

Test(lowering, takes_the_nearest_index_for_one_that_is_computed_out_of_range)
{
	const struct test_tensor tensors[] = { TENSOR((3), (7, 8, 9), CONSTANT),
		                               TENSOR((2), (-5, 3), INT32), TENSOR((2), (7, 9)) };
	const struct test_operator operators[] = { { "GATHER", LIST(0, 1), LIST(2) } };
	const struct test_model model = MODEL(LIST(1), LIST(2), NULL);

	expect_outputs(&model);
}

Test(lowering, reports_every_blocker_with_one_line_for_each_reason)
{
	const struct test_tensor tensors[] = { SHAPED((2)), SHAPED((2)), SHAPED((2)), SHAPED((2)),
		                               SHAPED((2)) };
	const struct test_operator operators[] = {
		{ "SIGN", LIST(0), LIST(1) },
		{ "RELU", LIST(1), LIST(2) },
		{ "TANH", LIST(2), LIST(3) },
		{ "UNIQUE", LIST(3), LIST(4) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(4), NULL);

	expect_blockers(&model, "operators 0, 3 (SIGN, UNIQUE): no kernel");
	expect_blockers(&model, "\noperator 2 (TANH): its output has scale 1");
	cr_expect_null(strstr(blockers, "RELU"));
}

Test(lowering, says_where_to_cut_and_cuts_there)
{
	const struct test_tensor tensors[] = { TENSOR((2), (-1, 2)),
		                               TENSOR((2), (0, 2), .name = "before"), SHAPED((2)),
		                               SHAPED((2)), SHAPED((2)) };
	const struct test_operator operators[] = {
		{ "RELU", LIST(0), LIST(1) },
		{ "SIGN", LIST(1), LIST(2) },
		{ "RELU", LIST(2), LIST(3) },
		{ "ADD", LIST(3, 0), LIST(4) },
	};
	struct test_model model = MODEL(LIST(0), LIST(4));

	expect_blockers(&model, "run: qplug pack MODEL.tflite -o part.so --until 1\n");
	model.packing.until = "1,before";

	const struct qp_graph *graph = lower_model(&model, &blockers, &memory);
	int8_t out[4];

	cr_assert(graph, "%s", blockers);
	qp_graph_evaluate(graph, (int8_t[]){ -1, 2 }, out);
	cr_expect_arr_eq(out, ((int8_t[]){ 0, 2, 0, 2 }), sizeof(out));
	cr_expect_str_eq(graph->outputs[0].name, "before");
	model.packing.until = "after";
	expect_blockers(&model, "no tensor has the name or index 'after'");
}

Test(lowering, fixes_only_open_axes)
{
	static const char *const refusals[][2] = {
		{ "1x3x2", "fixes axis 2 of input 'x' at 1" },
		{ "1x3", "has 3 axes" },
		{ "1x0x1", "sizes of 1 or more" },
		{ "y=1x3x1", "which input" },
		{ "1x999999999x1", "larger than the limit" },
	};
	const struct test_tensor tensors[] = { TENSOR((1, 1, 1), (-1, 2, 3), OPEN(-1, -1, 1)),
		                               TENSOR((1, 1, 1), (0, 2, 3), OPEN(-1, -1, 1)) };
	const struct test_operator operators[] = { { "RELU", LIST(0), LIST(1) } };
	struct test_model model = MODEL(LIST(0), LIST(1), "x");

	expect_blockers(&model, "with --shape 1xNx1,");
	model.packing =
		(struct qplug_packing){ .shape_count = 1, .shapes = (const char *[]){ "x=1x3x1" } };
	expect_outputs(&model);
	for (size_t i = 0; i < COUNT(refusals); i++) {
		model.packing.shapes = refusals[i];
		expect_blockers(&model, refusals[i][1]);
	}
}

Test(lowering, packs_serving_default_or_the_signature_named)
{
	const struct test_tensor tensors[] = { SHAPED((2)), SHAPED((2)) };
	const struct test_operator operators[] = { { "RELU", LIST(0), LIST(1) } };
	const struct test_model second = MODEL(LIST(0), LIST(1), "of_second");
	struct test_model model = MODEL(LIST(0), LIST(1), "of_first", &second);
	static const char *const cases[][3] = {
		{ NULL, "serving_default", "of_second" },
		{ "first", "first", "of_first" },
		{ "", "first", "of_first" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		model.packing.signature = cases[i][0];

		const struct qp_graph *graph = lower_model(&model, &blockers, &memory);
		cr_assert(graph, "%s", blockers);
		cr_expect_str_eq(graph->packing.signature, cases[i][1]);
		cr_expect_str_eq(graph->inputs[0].name, cases[i][2]);
	}
	model.packing.signature = "third";
	expect_blockers(&model, "it has first, serving_default");
}

/* 19 * 0.42 / 0.12 lies next to a tie. */
Test(lowering, the_newer_arithmetic_takes_a_ratio_in_double)
{
	const struct test_tensor tensors[] = { TENSOR((1), (19), SCALE(0.42)),
		                               TENSOR((1), (66), SCALE(0.12)) };
	const struct test_operator operators[] = { { "RELU", LIST(0), LIST(1) } };
	const struct test_model model =
		MODEL(LIST(0), LIST(1), .packing.arithmetic = QP_NEWER_ARITHMETIC);

	cr_expect(expect_outputs(&model)->arithmetic_matters);
}

Test(lowering, refuses_a_graph_that_is_wired_wrongly)
{
	const struct test_tensor tensors[] = { SHAPED((2)), SHAPED((2)), SHAPED((2)) };
	const struct test_operator operators[] = { { "RELU", LIST(0), LIST(1) } };
	const struct {
		struct test_model model;
		const char *words;
	} cases[] = {
		{ MODEL(LIST(2), LIST(1), NULL), "no earlier operator writes" },
		{ MODEL(LIST(0, 1), LIST(1), NULL), "already has a value" },
		{ MODEL(LIST(0, 0), LIST(1), NULL), "listed twice" },
		{ MODEL(LIST(0), LIST(2), NULL), "no operator writes it" },
		{ MODEL(LIST(0), LIST(3), NULL), "damaged" },
		{ MODEL(.inputs = LIST(0)), "at least one input and one output" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		expect_blockers(&cases[i].model, cases[i].words);
}

Test(lowering, refuses_to_fill_an_empty_tensor_that_was_read)
{
	const struct test_tensor tensors[] = { SHAPED((2, 2)), SHAPED((0, 2), OPEN(-1, 2)) };
	const struct test_operator operators[] = { { "CONCATENATION", LIST(0, 1), LIST(1) } };
	const struct test_model model = MODEL(LIST(0), LIST(1), NULL);

	expect_blockers(&model, "already has a value");
}

/* A row of equal values, whose shares of 256 are known. */
Test(lowering, softmax_of_a_long_flat_row_rounds_to_zero)
{
	static const int cases[][2] = { { 256, 1 },  { 511, 1 },  { 513, 0 },
		                        { 1000, 0 }, { 8192, 0 }, { 70000, 0 } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		size_t depth = (size_t)cases[i][0];
		double *shares = qp_allocate(&memory, depth, sizeof(*shares));
		const struct test_tensor tensors[] = {
			{ LIST(depth), { depth, shares } },
			{ LIST(depth), { depth, shares }, SCALE(1 / 256.), .zero = -128 },
		};
		const struct test_operator operators[] = { { "SOFTMAX", LIST(0), LIST(1),
			                                     .float_option = LIST(1) } };
		const struct test_model model = MODEL(LIST(0), LIST(1), NULL);

		for (size_t j = 0; j < depth; j++)
			shares[j] = cases[i][1] - 128;
		expect_outputs(&model);
	}
}

Test(lowering, refuses_past_the_limits)
{
	const struct test_tensor tensors[] = { SHAPED((1, 8192, 8192, 1)),
		                               SHAPED((1, 8192, 8192, 1)) };
	const struct test_operator operators[] = { { "MAX_POOL_2D", LIST(0), LIST(1),
		                                     .options = LIST(SAME, 1, 1, 100, 100) } };
	const struct test_model small = MODEL(LIST(0), LIST(1), NULL);
	struct test_model model = small;
	struct test_operator *many = qp_allocate(&memory, QP_MAX_OPERATORS + 1, sizeof(*many));

	expect_blockers(&model, "one inference takes 6.71e+11 operations");
	model.outputs = (struct list){ 63, qp_allocate(&memory, 63, sizeof(double)) };
	expect_blockers(&model, "64 inputs and outputs");
	model.outputs = (struct list){ QP_MAX_OPERANDS,
		                       qp_allocate(&memory, QP_MAX_OPERANDS, sizeof(double)) };
	expect_blockers(&model, "operands, and the limit");

	model = small;
	model.operators = many;
	for (model.operator_count = 0; model.operator_count <= QP_MAX_OPERATORS;)
		many[model.operator_count++].name = "ADD";
	expect_blockers(&model, "16385 operators");
}

/* Many operators can share one list, so the file's size does not bound the time to check it. */
Test(lowering, counts_constant_indices_each_time_that_it_checks_them)
{
	enum {
		QUARTER = QP_MAX_PRECOMPUTED / 4
	};
	const struct test_tensor tensors[] = {
		SHAPED((1)),       INTEGERS(QUARTER),
		INTEGERS(0),       SHAPED((QUARTER), .type = INT32),
		SHAPED((QUARTER)), SHAPED((QUARTER)),
		SHAPED((QUARTER)),
	};
	const struct test_operator operators[] = {
		{ "FILL", LIST(1, 2), LIST(3) },
		{ "GATHER", LIST(0, 3), LIST(4) },
		{ "GATHER", LIST(4, 3), LIST(5) },
		{ "GATHER", LIST(5, 3), LIST(6) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(6));

	expect_blockers(&model, "operator 3 (GATHER): folding constants");
}

Test(lowering, counts_scales_each_time_that_it_lists_them)
{
	enum {
		MANY = 4100
	};
	const struct list zeros = { MANY, qp_allocate(&memory, MANY, sizeof(double)) };
	const struct test_tensor tensors[] = { SHAPED((1), .scales = zeros) };
	const struct test_model model = { tensors, NULL, COUNT(tensors), 0, LIST(0), zeros };
	const struct bytes file = build_model(&model, &memory);
	const int fd = memfd_create("model", 0);
	struct qp_problems problems = { 0 };

	cr_assert_eq(write(fd, file.data, file.size), (ssize_t)file.size);
	cr_assert_null(qp_tensors_json(qp_format(&memory, "/proc/self/fd/%d", fd), model.packing,
	                               false, &problems));
	cr_expect(strstr(problems.lines[0], "the limit is 16777216"), "%s", problems.lines[0]);
	qp_problems_release(&problems);
	close(fd);
}

static void expect_unreadable(const void *bytes, size_t size, const char *words)
{
	struct qp_problems problems = { 0 };

	cr_assert_null(qp_graph_read(bytes, size, &problems), "%zu bytes", size);
	cr_assert_eq(problems.count, 1);
	cr_expect(strstr(problems.lines[0], words), "%zu bytes: %s", size, problems.lines[0]);
	qp_problems_release(&problems);
}

Test(lowering, notices_a_cut_at_any_length)
{
	const struct test_tensor tensors[] = { SHAPED((2)), SHAPED((2)) };
	const struct test_operator operators[] = { { "LEAKY_RELU", LIST(0), LIST(1),
		                                     .float_option = LIST(0.5) } };
	const struct test_model model = MODEL(LIST(0), LIST(1), NULL);
	const struct bytes file = build_model(&model, &memory);

	for (size_t size = 8; size < file.size; size++)
		expect_unreadable(file.data, size, "cut short");
}

Test(lowering, says_what_a_foreign_file_is)
{
	static const char *const cases[][2] = {
		{ "", "empty" },
		{ "\177ELF\2\1\1 and more", "perhaps a plugin" },
		{ "PK\3\4 and more", "Keras" },
		{ "version https://git-lfs", "LFS pointer" },
		{ "anything else", "TFL3" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		expect_unreadable(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}
