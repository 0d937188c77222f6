/* Models that remember: what they give over several samples, and how long they take to warm up. */
#include <criterion/criterion.h>
#include <string.h>

#include "plugin/pack/support/model_limits.h"
#include "test/pack/operator_examples.h"

#define HANDLE { .type = RESOURCE }

static struct qp_arena memory;

static void release(void)
{
	qp_arena_free(&memory);
}

TestSuite(state, .fini = release);

/* The values of the model's one input and one output span all samples. */
static const struct qp_graph *expect_stream(const struct test_model *model)
{
	const char *blockers;
	const struct qp_graph *graph = lower_model(model, &blockers, &memory);
	const struct bytes in = encode_values(model->tensors, model->inputs, &memory);
	const struct bytes expected = encode_values(model->tensors, model->outputs, &memory);
	uint8_t *out = qp_allocate(&memory, expected.size, 1);

	cr_assert(graph, "%s", blockers);
	const size_t count = in.size / qp_graph_input_bytes(graph);
	cr_assert_eq(count * qp_graph_output_bytes(graph), expected.size);
	qp_graph_evaluate_stream(graph, count, in.data, out);
	for (size_t i = 0; i < expected.size; i++)
		cr_expect_eq(out[i], expected.data[i], "byte %zu is %d", i, (int8_t)out[i]);
	return graph;
}

static void expect_blocker(const struct test_model *model, const char *words)
{
	const char *blockers;

	cr_assert_null(lower_model(model, &blockers, &memory));
	cr_expect(strstr(blockers, words), "no '%s' in: %s", words, blockers);
	cr_expect_null(strstr(blockers, "--until"), "no cut helps: %s", blockers);
}

Test(state, a_window_starts_as_call_once_fills_it_and_is_exact_once_it_has_slid_past)
{
	const struct test_tensor first_values[] = { TENSOR((3), (7, 8, 9), CONSTANT), HANDLE };
	const struct test_operator setup[] = { { "VAR_HANDLE", .outputs = LIST(1),
		                                 .variable = "v" },
		                               { "ASSIGN_VARIABLE", LIST(1, 0) } };
	const struct test_tensor tensors[] = {
		TENSOR((1), (1, 2, 3)),
		HANDLE,
		SHAPED((3)),
		TENSOR((4), (7, 8, 9, 1, 8, 9, 1, 2, 9, 1, 2, 3)),
		INTEGERS(1),
		INTEGERS(3),
		SHAPED((3)),
	};
	const struct test_operator operators[] = {
		{ "CALL_ONCE", .options = LIST(1) },
		{ "VAR_HANDLE", .outputs = LIST(1), .variable = "v" },
		{ "READ_VARIABLE", LIST(1), LIST(2) },
		{ "CONCATENATION", LIST(2, 0), LIST(3) },
		{ "SLICE", LIST(3, 4, 5), LIST(6) },
		{ "ASSIGN_VARIABLE", LIST(1, 6) },
	};
	const struct test_model second = { first_values, setup, COUNT(first_values), COUNT(setup) };
	const struct test_model model = MODEL(LIST(0), LIST(3), .second = &second);

	cr_expect_eq(expect_stream(&model)->warm_up_samples, 3);
}

Test(state, a_sum_starts_at_real_zero_and_is_recurrent)
{
	const struct test_tensor tensors[] = { TENSOR((1), (1, 2, 3)), HANDLE,
		                               TENSOR((1), (5, 6, 8), .zero = 5),
		                               SHAPED((1), .zero = 5) };
	const struct test_operator operators[] = {
		{ "VAR_HANDLE", .outputs = LIST(1), .variable = "v" },
		{ "READ_VARIABLE", LIST(1), LIST(2) },
		{ "ADD", LIST(2, 0), LIST(3) },
		{ "ASSIGN_VARIABLE", LIST(1, 3) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(2));

	cr_expect_eq(expect_stream(&model)->warm_up_samples, QP_RECURRENT_WARM_UP);
}

Test(state, a_variable_that_is_only_read_needs_no_warm_up)
{
	const struct test_tensor tensors[] = { TENSOR((1), (1, 2)), HANDLE, SHAPED((1)),
		                               TENSOR((1), (1, 2)) };
	const struct test_operator operators[] = {
		{ "VAR_HANDLE", .outputs = LIST(1), .variable = "v" },
		{ "READ_VARIABLE", LIST(1), LIST(2) },
		{ "ADD", LIST(2, 0), LIST(3) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(3));

	cr_expect_eq(expect_stream(&model)->warm_up_samples, 0);
}

Test(state, call_once_comes_first_and_calls_no_other)
{
	const struct test_tensor tensors[] = { SHAPED((1)), HANDLE, SHAPED((1)) };
	const struct test_operator operators[] = {
		{ "VAR_HANDLE", .outputs = LIST(1), .variable = "v" },
		{ "READ_VARIABLE", LIST(1), LIST(2) },
		{ "CALL_ONCE", .options = LIST(1) },
	};
	struct test_model second = { tensors, &operators[2], COUNT(tensors), 0 };
	const struct test_model model = MODEL(LIST(0), LIST(2), .second = &second);

	expect_blocker(&model, "before all that use a variable");
	second.operator_count = 1;
	expect_blocker(&model, "cannot have another");
}

Test(state, svdf_weighs_the_last_samples)
{
	const struct test_tensor tensors[] = {
		TENSOR((1, 1), (1, 2, 3)),
		TENSOR((1, 1), (2), CONSTANT),
		TENSOR((1, 2), (10, 1), INT16, CONSTANT),
		INTEGERS(5),
		SHAPED((1, 2), .type = INT16, .variable = true),
		TENSOR((1, 1), (7, 29, 51)),
	};
	const struct test_operator operators[] = { { "SVDF", LIST(0, 1, 2, 3, 4), LIST(5),
		                                     .options = LIST(1) } };
	const struct test_model model = MODEL(LIST(0), LIST(5));

	cr_expect_eq(expect_stream(&model)->warm_up_samples, 2);
}

/* The bias is the first term, so 2^24 swallows each filter's 1, until a filter gives 2. */
Test(state, float_svdf_adds_its_filters_to_the_bias)
{
	const struct test_tensor tensors[] = {
		TENSOR((1, 1), (1, 1), FLOAT32),
		TENSOR((2, 1), (1, 1), FLOAT32, CONSTANT),
		TENSOR((2, 2), (2, 2, 2, 2), CONSTANT, SCALE(0.5)),
		TENSOR((1), (0x1p24), FLOAT32, CONSTANT),
		SHAPED((1, 4), .type = FLOAT32, .variable = true),
		TENSOR((1, 1), (0x1p24, 0x1p24 + 4), FLOAT32),
	};
	const struct test_operator operators[] = { { "SVDF", LIST(0, 1, 2, 3, 4), LIST(5),
		                                     .options = LIST(2, RELU) } };
	const struct test_model model = MODEL(LIST(0), LIST(5));

	cr_expect_eq(expect_stream(&model)->warm_up_samples, 2);
}

/* Every gate is wide open, so the cell adds up the signs of the input. */
Test(state, float_lstm_carries_its_cell_through_steps_and_samples)
{
	const struct test_tensor tensors[] = {
		TENSOR((1, 2, 1), (99, 99, -99, -99), FLOAT32),
		TENSOR((1, 1), (0), FLOAT32, CONSTANT),
		TENSOR((1, 1), (1), CONSTANT),
		TENSOR((1), (99), FLOAT32, CONSTANT),
		TENSOR((1), (0), FLOAT32, CONSTANT),
		SHAPED((1, 1), .type = FLOAT32, .variable = true),
		SHAPED((1, 1), .type = FLOAT32, .variable = true),
		TENSOR((1, 2, 1), (0.7615941560, 0.9640275801, 0.7615941560, 0), FLOAT32),
	};
	const struct test_operator operators[] = {
		{ "UNIDIRECTIONAL_SEQUENCE_LSTM",
		  LIST(0, 1, 1, 2, 1, 1, 1, 1, 1, -1, -1, -1, 3, 3, 4, 3, -1, -1, 5, 6), LIST(7),
		  .options = LIST(TANH) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(7));

	cr_expect(expect_stream(&model)->dynamic_range);
}

/* An output that is listed twice needs one more tensor, after all those of the steps. */
Test(state, an_lstm_may_be_as_long_as_the_limit)
{
	double shape[] = { 1, QP_MAX_TIME_STEPS, 1 };
	const struct test_tensor tensors[] = {
		{ .shape = { COUNT(shape), shape } },
		TENSOR((1, 1), (0), CONSTANT),
		INTEGERS(0),
		SHAPED((1, 1), .variable = true),
		SHAPED((1, 1), .type = INT16, .variable = true),
		{ .shape = { COUNT(shape), shape } },
	};
	const struct test_operator operators[] = {
		{ "UNIDIRECTIONAL_SEQUENCE_LSTM",
		  LIST(0, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, 2, 2, 2, 2, -1, -1, 3, 4), LIST(5),
		  .options = LIST(TANH) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(5, 5));
	const char *blockers;

	cr_expect(lower_model(&model, &blockers, &memory), "%s", blockers);
	shape[1]++;
	expect_blocker(&model, "5501 time steps");
}

/* Every gate is wide open, so the cell adds up tanh(x), and the output is tanh of the cell. */
Test(state, lstm_carries_its_cell_through_steps_and_samples)
{
	const struct test_tensor tensors[] = {
		TENSOR((1, 2, 1), (1, 1, 0, -3), SCALE(0.25)),
		TENSOR((1, 1), (0), CONSTANT),
		TENSOR((1, 1), (1), CONSTANT),
		INTEGERS(100),
		INTEGERS(0),
		SHAPED((1, 1), SCALE(0.01), .variable = true),
		SHAPED((1, 1), .type = INT16, SCALE(1 / 4096.), .variable = true),
		TENSOR((1, 2, 1), (24, 45, 45, -14), SCALE(0.01)),
	};
	const struct test_operator operators[] = {
		{ "UNIDIRECTIONAL_SEQUENCE_LSTM",
		  LIST(0, 1, 1, 2, 1, 1, 1, 1, 1, -1, -1, -1, 3, 3, 4, 3, -1, -1, 5, 6), LIST(7),
		  .options = LIST(TANH) },
	};
	const struct test_model model = MODEL(LIST(0), LIST(7));

	cr_expect_eq(expect_stream(&model)->warm_up_samples, QP_RECURRENT_WARM_UP);
}
