/* Tuned kernels at the ends of their ranges: the largest sums, the shortest rows, infinity. */
#include <math.h>

#include "test/kernels/sketch.h"

/* Of the one convolution, on a path where Winograd is far cheaper. */
static const char *strategy_name(void)
{
	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);
	const char *name =
		qp_plan_strategy(&plan, &plan.layout.steps[1], qp_traits_of(QPLUG_ISA_AVX2))->name;

	qp_plan_close(&plan);
	return name;
}

/* Inputs of 127 are 255 on x86-64, and so take a sum to within 2 of 2^25, or just past it. */
Test(extremes, winograd_is_exact_to_the_edge_of_its_range_and_not_used_beyond)
{
	const struct qp_extent in = { 10, 10, 128 }, out = { 8, 8, 16 };
	const struct qp_axis taps = { 3, 1, 1, 0 };
	const int32_t each = 9 * in.channels, edge = (1 << 25) / UINT8_MAX;

	for (int trial = 0; trial < 4; trial++) {
		const int32_t sign = trial % 2 ? -1 : 1, total = edge + trial / 2;

		output(convolve(input(1, in), (struct qp_window){ 1, in, out, taps, taps }, 16));

		const struct qp_conv *conv = &graph->layers->conv;

		for (int32_t i = 0; i < each; i++)
			((int8_t *)conv->weights)[i] = (int8_t)(sign * ((total + i) / each));
		((struct qp_rescale *)conv->rescales)->exponent = -18;
		cr_expect_str_eq(strategy_name(), total == edge ? "winograd" : "conv");
		for (int i = 0; i < 30; i++)
			cr_expect_not(tuned_kernels_differ(graph, &state));
		qp_graph_close(graph);
	}
}

/* Nine equal taps become 144 times their size, less the zero point. */
Test(extremes, winograd_takes_only_weights_that_fit_16_bits)
{
	const struct qp_extent extent = { 8, 8, 32 };

	for (int32_t size = 227; size <= 228; size++) {
		output(convolve(
			input(1, extent),
			(struct qp_window){ 1, extent, extent, three_taps(1), three_taps(1) }, 32));

		struct qp_layer *layer = graph->layers;

		layer->conv.weight_zero = INT8_MAX - size;
		for (int tap = 0; tap < 9; tap++)
			((int8_t *)layer->conv.weights)[tap * extent.channels] = INT8_MAX;
		((struct qp_rescale *)layer->conv.rescales)->exponent = -14;
		cr_expect_str_eq(strategy_name(), size == 227 ? "winograd" : "conv");
		expect_exact();
	}
}

/* So many channels at full size pass 32 bits with one sign, and then with the other. */
Test(extremes, sums_of_int16_keep_more_than_32_bits)
{
	const struct qp_extent in = { 1, 2, 1500 }, out = { 1, 2, 3 };
	const int x = input(1, in);
	int8_t *weights = qp_allocate(&graph->memory, out.channels, in.channels);
	const struct qp_rescale rescales[] = { { 1234567890, -18 },
		                               { INT32_MAX, -19 },
		                               { 1 << 30, -9 } };
	const int64_t bias[] = { INT64_C(1) << 31, -5, 77 };

	for (int32_t i = 0; i < out.channels * in.channels; i++)
		weights[i] = (int8_t)(i < in.channels       ? INT8_MIN
		                      : i < 2 * in.channels ? INT8_MAX
		                                            : i);
	graph->tensors[x].type = QPLUG_INT16;
	graph->tensors[x].bytes *= sizeof(int16_t);
	output(add((struct qp_layer){ .kernel = QP_FULLY_CONNECTED,
	                              .conv = { { 1, in, out, point, point },
	                                        1,
	                                        0,
	                                        qp_range_of(QP_INT16, 0),
	                                        0,
	                                        QP_INT16,
	                                        QP_INT16,
	                                        weights,
	                                        NULL,
	                                        rescales,
	                                        bias } },
	           x, 1, out));

	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);

	cr_expect_str_eq(plan.layout.steps[1].lead->name, "wide");
	qp_plan_close(&plan);
	for (int i = 0; i < 40; i++)
		cr_expect_not(tuned_kernels_differ(graph, &state));
	qp_graph_close(graph);
}

Test(extremes, a_mean_of_any_length_sums_only_its_own_elements)
{
	for (int32_t i = 0; i < 4 * 140; i++) {
		const int32_t length = 1 + i / 4, channels = 1 + i % 2, runs = 1 + i / 2 % 2;
		const struct qp_mean p = {
			{ 1, 1, 1, runs, length, channels }, 16, 3, -2, { 1 << 30, -4 }
		};

		output(add((struct qp_layer){ .kernel = QP_MEAN, .mean = p },
		           input(1, (struct qp_extent){ runs, length, channels }), 1,
		           (struct qp_extent){ runs, 1, channels }));
		cr_expect_not(tuned_kernels_differ(graph, &state));
		qp_graph_close(graph);
	}
}

Test(extremes, an_infinite_weight_never_meets_a_border)
{
	const struct qp_extent extent = { 9, 40, 4 };
	const struct qp_window window = { 1, extent, extent, three_taps(1), three_taps(1) };

	for (int infinite = 0; infinite < 2; infinite++) {
		output(convolve_reals(real_input(extent), window, infinite ? INFINITY : FLT_MAX));
		expect_steps(infinite ? 1 : 2);
		expect_exact();
	}
}

Test(extremes, a_copy_moves_whole_elements_of_any_size)
{
	const struct qp_extent in = { 5, 7, 9 }, out = { 7, 5, 6 };
	const struct qp_copy p = {
		4, { 1, 1, 1, 7, 5, 6 }, { 2, { 0, 0, 0, 9, 63, 1 } }, { 0, { 0, 0, 0, 30, 6, 1 } }
	};
	const int x = input(1, in);

	graph->tensors[x].type = QPLUG_INT32;
	graph->tensors[x].bytes *= sizeof(int32_t);
	output(add((struct qp_layer){ .kernel = QP_COPY, .copy = p }, x, 1, out));
	expect_exact();
}
