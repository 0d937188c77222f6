/* Small graphs written by hand, for Criterion suites. Each test has a process, and so a graph. */
#ifndef TEST_SKETCH_H
#define TEST_SKETCH_H

#include <criterion/criterion.h>
#include <float.h>

#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/graph/edit.h"
#include "test/kernels/differ.h"
#include "test/kernels/random_graph.h"

static const struct qp_axis point = { 1, 1, 1, 0 };
static struct qp_graph *graph;
static uint64_t state = 1;

static inline int input(int32_t batch, struct qp_extent extent)
{
	graph = empty_graph();
	graph->input_count = 1;
	return qp_graph_add_tensor(graph, QPLUG_INT8, batch, extent);
}

static inline int add(struct qp_layer layer, int in, int32_t batch, struct qp_extent out)
{
	qp_layer_connect(&layer, in,
	                 qp_graph_add_tensor(graph, graph->tensors[in].type, batch, out));
	layer.input_count = qp_layer_kernel(&layer)->input_count;
	qp_graph_append(graph, &layer);
	return layer.outputs[0];
}

static inline void output(int tensor)
{
	graph->outputs[graph->output_count++].tensor = tensor;
}

static inline struct qp_axis three_taps(int32_t dilation)
{
	return (struct qp_axis){ 3, 1, dilation, dilation };
}

/* Output channels from `live` on are constant. */
static inline int convolve(int in, struct qp_window window, int32_t live)
{
	struct qp_layer layer = { .kernel = QP_CONV,
		                  .conv = { window, 1, 5, { 5, INT8_MIN, INT8_MAX } } };
	const size_t channels = window.out.channels, count = qp_layer_weight_count(&layer);
	int8_t *weights = qp_allocate(&graph->memory, count, 1);
	struct qp_rescale *rescales = qp_allocate(&graph->memory, channels, sizeof(*rescales));

	for (size_t i = 0; i < count; i++)
		weights[i] = (int8_t)random_between(&state, -127, 127);
	for (int32_t c = 0; c < live; c++)
		rescales[c] = (struct qp_rescale){ 1234567890, -8 };
	layer.conv.weights = weights;
	layer.conv.bias = qp_allocate(&graph->memory, channels, sizeof(int32_t));
	layer.conv.rescales = rescales;
	return add(layer, in, window.batch, window.out);
}

/* Returns the size of the scratch. */
static inline size_t expect_exact(void)
{
	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);

	for (int i = 0; i < 4; i++)
		cr_expect_not(tuned_kernels_differ(graph, &state));
	qp_plan_close(&plan);
	qp_graph_close(graph);
	return plan.layout.scratch_bytes;
}

static inline int real_input(struct qp_extent extent)
{
	const int x = input(1, extent);

	graph->tensors[x].type = QPLUG_FLOAT32;
	graph->tensors[x].bytes *= sizeof(float);
	return x;
}

/* The first weight is given, and the others are 1. */
static inline int convolve_reals(int in, struct qp_window window, float first)
{
	struct qp_layer layer = { .kernel = QP_REAL_CONV,
		                  .real_conv = { window, 1, -FLT_MAX, FLT_MAX } };
	const size_t count = qp_layer_weight_count(&layer);
	float *weights = qp_allocate(&graph->memory, count, sizeof(*weights));

	for (size_t i = 0; i < count; i++)
		weights[i] = i ? 1 : first;
	layer.real_conv.weights = layer.real_conv.bias = weights;
	return add(layer, in, 1, window.out);
}

static inline void expect_steps(int count)
{
	struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);

	cr_expect_eq(plan.layout.step_count, count, "%d steps, not %d", plan.layout.step_count,
	             count);
	qp_plan_close(&plan);
}

#endif
