/* Single layers in a seeded spread of shapes, held to the plain kernels. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/ops/quantization.h"
#include "test/kernels/differ.h"
#include "test/kernels/random_graph.h"

#define SEEDS 100

static const struct qp_range int8_range = { 0, INT8_MIN, INT8_MAX };

/* Mostly small, so that every size of a last piece comes up. */
static int32_t size_up_to(uint64_t *state, int32_t most)
{
	return random_between(state, 1, random_between(state, 0, 1) ? most : most / 8 + 1);
}

static struct qp_graph *graph_of(struct qp_layer layer, int input_count, struct qp_extent in,
                                 struct qp_extent out)
{
	struct qp_graph *graph = empty_graph();

	layer.operator_name = "TEST";
	for (int i = 0; i < input_count; i++)
		graph->inputs[graph->input_count++].tensor = layer.inputs[layer.input_count++] =
			qp_graph_add_tensor(graph, QPLUG_INT8, 1, in);
	graph->outputs[graph->output_count++].tensor = layer.outputs[layer.output_count++] =
		qp_graph_add_tensor(graph, QPLUG_INT8, 1, out);
	qp_graph_append(graph, &layer);
	return graph;
}

static void expect_exact(struct qp_graph *(*make)(uint64_t *state), const char *strategy)
{
	int used = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint64_t state = seed * 0x9e3779b97f4a7c15U;
		struct qp_graph *graph = make(&state);
		struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);
		const struct qp_traits *widest = qp_traits_of(QPLUG_ISA_AVX512VNNI);

		used += !strcmp(qp_plan_strategy(&plan, plan.layout.steps, widest)->name, strategy);
		qp_plan_close(&plan);
		cr_assert(!tuned_kernels_differ(graph, &state), "seed %d", (int)seed);
		qp_graph_close(graph);
	}
	cr_assert_gt(used, SEEDS / 2);
}

static struct qp_graph *row_maxima(uint64_t *state)
{
	struct qp_extent in = { size_up_to(state, 140), 1 + size_up_to(state, 200), 1 };

	if (!random_between(state, 0, 2))
		in = (struct qp_extent){ size_up_to(state, 4), random_between(state, 120, 200),
			                 size_up_to(state, 34) };

	const struct qp_extent out = { in.height, 1, in.channels };
	const struct qp_window window = { 1, in, out, { 1, 1, 1, 0 }, { in.width, 1, 1, 0 } };

	return graph_of((struct qp_layer){ .kernel = QP_MAX_POOL, .pool = { window, int8_range } },
	                1, in, out);
}

Test(shapes, maxima_of_rows)
{
	expect_exact(row_maxima, "reduce");
}

static struct qp_graph *long_mean(uint64_t *state)
{
	const int32_t channels = random_between(state, 7, 34);
	const struct qp_extent in = { random_between(state, 1, 5), random_between(state, 900, 1200),
		                      channels };
	const struct qp_mean mean = {
		{ 1, 1, 1, in.height, in.width, channels }, 1 << 4, -2, 3, { 1 << 30, -6 }
	};

	return graph_of((struct qp_layer){ .kernel = QP_MEAN, .mean = mean }, 1, in,
	                (struct qp_extent){ in.height, 1, channels });
}

Test(shapes, long_means_of_up_to_half_a_vector_of_channels)
{
	expect_exact(long_mean, "reduce");
}

static struct qp_graph *squared_difference(uint64_t *state)
{
	const struct qp_extent in = { 1, 1, size_up_to(state, 500) };
	struct qp_binary binary = { .shape = { 1, 1, 1, 1, 1, in.channels },
		                    .rescale = { random_between(state, 1 << 30, INT32_MAX),
		                                 random_between(state, -24, -12) },
		                    .out = { random_between(state, INT8_MIN, 0), INT8_MIN,
		                             INT8_MAX },
		                    .type = QP_INT8 };

	binary.a = binary.b =
		(struct qp_operand){ .strides[QP_LAST_AXIS] = 1, .rescale = { 1 << 30, 0 } };
	binary.a.zero = random_between(state, 0, 1) ? INT8_MIN : INT8_MAX;
	binary.b.zero = random_between(state, INT8_MIN, INT8_MAX);
	if (random_between(state, 0, 1))
		binary.b.rescale =
			(struct qp_rescale){ random_between(state, 1 << 30, INT32_MAX), -1 };
	return graph_of((struct qp_layer){ .kernel = QP_SQUARED_DIFFERENCE, .binary = binary }, 2,
	                in, in);
}

Test(shapes, squared_differences)
{
	expect_exact(squared_difference, "map");
}

static struct qp_graph *l2_normalization(uint64_t *state)
{
	const int32_t depth = random_between(state, 0, 9) ? size_up_to(state, 200) : 32768;
	const struct qp_extent in = { 1, depth > 200 ? 2 : 4 + size_up_to(state, 200), depth };
	const int32_t zero =
		random_between(state, 0, 1) ? INT8_MIN : random_between(state, INT8_MIN, INT8_MAX);
	const struct qp_l2_normalize p = { in.width, depth, zero, 7 * random_between(state, 0, 1) };

	return graph_of((struct qp_layer){ .kernel = QP_L2_NORMALIZE, .l2_normalize = p }, 1, in,
	                in);
}

Test(shapes, l2_normalizations)
{
	expect_exact(l2_normalization, "softmax");
}

static struct qp_graph *log_softmax(uint64_t *state)
{
	const int32_t depth = random_between(state, 0, 9) ? size_up_to(state, 200) : 4095;
	const struct qp_extent in = { 1, depth > 200 ? 3 : 4 + size_up_to(state, 200), depth };
	const struct qp_rescale rescale = { random_between(state, 1 << 30, INT32_MAX),
		                            random_between(state, 12, 30) };
	static int32_t exponentials[QP_BYTE_VALUES];
	const struct qp_log_softmax p = { in.width,
		                          depth,
		                          rescale,
		                          qp_rescale_of(ldexp(1, 31 - rescale.exponent) /
		                                        rescale.multiplier),
		                          qp_input_radius(26, rescale),
		                          exponentials };

	for (int32_t below = 0; below < QP_BYTE_VALUES; below++)
		exponentials[below] =
			below > p.radius ? 0
					 : qp_exponential(qp_apply_rescale(-below, rescale), 26);
	return graph_of((struct qp_layer){ .kernel = QP_LOG_SOFTMAX, .log_softmax = p }, 1, in, in);
}

Test(shapes, log_softmaxes)
{
	expect_exact(log_softmax, "softmax");
}
