/* Graphs where two of the planner's decisions meet, too rare for the seeded ones to find. */
#include <sys/resource.h>

#include "plugin/pack/passes/passes.h"
#include "test/kernels/sketch.h"

Test(corners, pruning_does_not_put_a_batch_inside_one_border)
{
	const struct qp_extent few = { 210, 2, 4 }, many = { 210, 2, 64 };
	const int wide =
		convolve(input(2, few), (struct qp_window){ 2, few, many, point, point }, 16);

	output(convolve(wide, (struct qp_window){ 2, many, few, three_taps(200), three_taps(200) },
	                4));
	expect_exact();
}

Test(corners, a_border_does_not_part_the_two_classes_of_a_softmax)
{
	const struct qp_extent column = { 8, 1, 1 };
	int32_t exponentials[QP_BYTE_VALUES];

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		exponentials[i] = INT32_MAX / (1 + i);
	const int scores =
		add((struct qp_layer){ .kernel = QP_SOFTMAX, .softmax = { 4, 2, exponentials } },
	            input(1, column), 1, column);

	output(convolve(scores,
	                (struct qp_window){ 1, column, column, three_taps(1), three_taps(1) }, 1));
	expect_exact();
}

Test(corners, a_tall_border_and_a_wide_one_do_not_multiply)
{
	const struct qp_extent small = { 2, 2, 4 };
	const int shared =
		convolve(input(1, small), (struct qp_window){ 1, small, small, point, point }, 4);

	output(convolve(shared, (struct qp_window){ 1, small, small, three_taps(10000), point },
	                4));
	output(convolve(shared, (struct qp_window){ 1, small, small, point, three_taps(10000) },
	                4));
	cr_expect_lt(expect_exact(), 1 << 20);
}

Test(corners, pruning_keeps_nothing_for_each_channel_of_a_pool)
{
	const struct qp_extent wide = { 1, 1, 1 << 20 };
	const struct qp_layer pool = { .kernel = QP_MAX_POOL,
		                       .pool = { { 1, wide, wide, point, point },
		                                 { 0, INT8_MIN, INT8_MAX } } };
	struct rusage before, after;
	int tensor = input(1, wide);

	for (int i = 0; i < 40; i++)
		tensor = add(pool, tensor, 1, wide);
	output(tensor);
	getrusage(RUSAGE_SELF, &before);
	qp_prune_channels(graph);
	getrusage(RUSAGE_SELF, &after);
	cr_expect_lt(after.ru_maxrss - before.ru_maxrss, 32 << 10, "in KiB");
	qp_graph_close(graph);
}

static int table(int in, struct qp_extent extent)
{
	uint8_t *values = qp_allocate(&graph->memory, QP_BYTE_VALUES, 1);

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		values[i] = (uint8_t)random_between(&state, 0, UINT8_MAX);
	return add((struct qp_layer){ .kernel = QP_LOOKUP,
	                              .lookup = { (int32_t)graph->tensors[in].bytes, values } },
	           in, 1, extent);
}

static int subtract(int a, int b, struct qp_extent extent)
{
	const struct qp_operand dense = { { [QP_LAST_AXIS] = 1 }, 3, { 1 << 30, 0 } };
	const struct qp_binary p = { { 1, 1, 1, 1, 1, (int32_t)graph->tensors[a].bytes },
		                     dense,
		                     dense,
		                     { 1 << 30, -19 },
		                     { 0, INT8_MIN, INT8_MAX } };

	return add((struct qp_layer){ .kernel = QP_SUB, .inputs = { a, b }, .binary = p }, a, 1,
	           extent);
}

Test(corners, one_step_covers_a_table_and_its_combination_with_the_input)
{
	const struct qp_extent extent = { 5, 7, 16 };

	for (int side = 0; side < 2; side++) {
		const int x = input(1, extent), y = table(x, extent);

		output(side ? subtract(x, y, extent) : subtract(y, x, extent));
		expect_steps(1);
		cr_expect_eq(expect_exact(), QP_OVERREAD_BYTES, "the table's result takes no room");
	}
}

Test(corners, a_step_hides_no_tensor_that_is_needed_outside_it)
{
	const struct qp_extent extent = { 5, 7, 16 };

	for (int is_port = 0; is_port < 2; is_port++) {
		const int x = input(1, extent), y = table(x, extent), z = subtract(x, y, extent);

		output(is_port ? y : subtract(y, z, extent));
		output(z);
		expect_steps(is_port ? 2 : 3);
		expect_exact();
	}
}

Test(corners, one_step_covers_a_convolution_its_activation_and_a_residual)
{
	const struct qp_extent extent = { 5, 7, 16 };
	const struct qp_window window = { 1, extent, extent, point, point };

	for (int is_port = 0; is_port < 2; is_port++) {
		const int x = convolve(input(1, extent), window, 16), y = convolve(x, window, 16);
		const int gated = subtract(y, table(y, extent), extent);

		if (is_port)
			output(gated);
		output(subtract(x, gated, extent));
		expect_steps(is_port ? 4 : 3);
		expect_exact();
	}
}

static void expect_one_copy_of_the_weights(void)
{
	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);
	struct qp_step *step = &plan.layout.steps[1];
	const struct qp_blob first = qp_plan_call(&plan, step, plan.paths[0]).weights;

	for (int i = 1; plan.paths[i]; i++) {
		const struct qp_blob other = qp_plan_call(&plan, step, plan.paths[i]).weights;

		cr_assert_eq(other.bytes, first.bytes);
		cr_expect_arr_eq(other.data, first.data, first.bytes);
	}
	qp_plan_close(&plan);
}

Test(corners, all_paths_share_the_weights_of_a_large_model)
{
	for (int i = 0; i < 10; i++) {
		graph = large_graph(&state);
		expect_one_copy_of_the_weights();
		cr_expect_not(tuned_kernels_differ(graph, &state));
		qp_graph_close(graph);
	}
}

Test(corners, the_seeded_graphs_use_every_strategy_often)
{
	int uses[64] = { 0 };

	for (uint64_t seed = 1; seed <= DEFAULT_GRAPHS; seed++) {
		graph = random_graph(&(uint64_t){ seed * 0x9e3779b97f4a7c15U });

		struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);

		for (int i = 0; i < plan.layout.step_count; i++) {
			const struct qp_strategy *used = qp_plan_strategy(
				&plan, &plan.layout.steps[i], qp_traits_of(QPLUG_ISA_AVX2));

			for (int j = 0; qp_strategies[j]; j++)
				uses[j] += used == qp_strategies[j];
		}
		qp_plan_close(&plan);
		qp_graph_close(graph);
	}
	for (int j = 0; qp_strategies[j]; j++)
		cr_expect_geq(uses[j], 5, "%s: %d", qp_strategies[j]->name, uses[j]);
}

Test(corners, one_step_covers_a_float_convolution_a_padded_residual_and_an_activation)
{
	const struct qp_extent few = { 5, 7, 24 }, many = { 5, 7, 28 };
	const int x = real_input(few);
	const int y = convolve_reals(x, (struct qp_window){ 1, few, many, point, point }, 2);
	const int zero =
		qp_graph_add_tensor(graph, QPLUG_FLOAT32, 1, (struct qp_extent){ 1, 1, 1 });
	const struct qp_operand dense = { { [QP_LAST_AXIS] = 1 } };
	struct qp_layer pad = {
		.kernel = QP_COPY,
		.copy = { 4, { 1, 1, 1, 1, 35, 4 }, { 0 }, { 24, { 0, 0, 0, 0, 28, 1 } } }
	};

	graph->tensors[zero].data = &(const float){ 0 };

	const int padded = add(pad, zero, 1, many);

	pad = qp_graph_copy(graph, &pad, x, padded, (const int32_t[]){ 1, 1, 1, 5, 7, 24 });
	pad.copy.to = qp_dense_box((const int32_t[]){ 1, 1, 1, 5, 7, 28 });
	qp_graph_append(graph, &pad);

	const struct qp_combine plus = {
		{ 1, 1, 1, 1, 1, 35 * 28 }, dense, dense, QP_FLOAT32, QP_PLUS, -FLT_MAX, FLT_MAX
	};
	const int sum = add(
		(struct qp_layer){ .kernel = QP_COMBINE, .inputs = { y, padded }, .combine = plus },
		y, 1, many);

	output(add((struct qp_layer){ .kernel = QP_REAL, .real = { 35 * 28, QP_HARD_SWISH } }, sum,
	           1, many));
	expect_steps(1);
	cr_expect_eq(expect_exact(), QP_OVERREAD_BYTES, "nothing takes room in scratch");
}

Test(corners, all_paths_share_the_weights_of_floats)
{
	const struct qp_extent extent = { 6, 6, 20 };

	output(convolve_reals(real_input(extent),
	                      (struct qp_window){ 1, extent, extent, three_taps(1), three_taps(1) },
	                      2));
	expect_one_copy_of_the_weights();
	qp_graph_close(graph);
}

static double cheap_on_wide_vectors(const struct qp_step *step, const struct qp_traits *traits)
{
	(void)step;
	return traits->vector_bytes > 16 ? 0 : 1e9;
}

Test(corners, each_path_takes_the_cheapest_strategy_that_suits_the_layout)
{
	const struct qp_extent extent = { 5, 7, 16 };
	const struct qp_window window = { 1, extent, extent, three_taps(1), three_taps(1) };

	output(convolve(input(1, extent), window, 16));

	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);
	const struct qp_step *step = &plan.layout.steps[1];
	struct qp_strategy rival = *step->lead;

	rival.cycles = cheap_on_wide_vectors;
	plan.strategies = (const struct qp_strategy *[]){ step->lead, &rival, NULL };
	cr_expect_eq(qp_plan_strategy(&plan, step, qp_traits_of(QPLUG_ISA_AVX2)), &rival);
	cr_expect_eq(qp_plan_strategy(&plan, step, qp_traits_of(QPLUG_ISA_NEON)), step->lead);
	rival.allows_gaps = NULL;
	cr_expect_eq(qp_plan_strategy(&plan, step, qp_traits_of(QPLUG_ISA_AVX2)), step->lead);
	qp_plan_close(&plan);
	qp_graph_close(graph);
}

Test(corners, a_layer_that_writes_state_is_never_dead)
{
	const struct qp_extent extent = { 1, 1, 4 };
	const int x = input(1, extent), kept = table(table(x, extent), extent);

	table(x, extent);
	graph->tensors[kept].is_state = true;
	qp_graph_drop_dead_layers(graph);
	cr_assert_eq(graph->layer_count, 2);
	cr_expect_eq(graph->layers[1].outputs[0], kept);
	qp_graph_close(graph);
}
