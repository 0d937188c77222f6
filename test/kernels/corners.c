/* Graphs where two of the planner's decisions meet, too rare for the seeded ones to find. */
#include <criterion/criterion.h>
#include <sys/resource.h>

#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/fused/task.h"
#include "test/kernels/differ.h"
#include "test/kernels/random_graph.h"

static const struct qp_axis point = { 1, 1, 1, 0 };
static struct qp_graph *graph;
static uint64_t state = 1;

static int input(int32_t batch, struct qp_extent extent)
{
	graph = qp_graph_clone(&(struct qp_graph){ .input_count = 1 });
	graph->inputs = qp_allocate(&graph->memory, 3, sizeof(*graph->inputs));
	graph->outputs = graph->inputs + 1;
	return qp_graph_add_tensor(graph, batch, extent);
}

static int add(struct qp_layer layer, int in, int32_t batch, struct qp_extent out)
{
	layer.inputs[0] = in;
	layer.inputs[1] = QP_NO_TENSOR;
	layer.output = qp_graph_add_tensor(graph, batch, out);
	qp_graph_append(graph, &layer);
	return layer.output;
}

static void output(int tensor)
{
	graph->outputs[graph->output_count++].tensor = tensor;
}

static struct qp_axis three_taps(int32_t dilation)
{
	return (struct qp_axis){ 3, 1, dilation, dilation };
}

/* Output channels from `live` on are constant. */
static int convolve(int in, struct qp_window window, int32_t live)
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
static size_t expect_exact(void)
{
	struct qp_layout layout;

	for (int i = 0; i < 4; i++)
		cr_expect_not(tuned_kernels_differ(graph, &state));
	qp_graph_close(qp_fused_graph(graph, &layout));
	qp_graph_close(graph);
	return layout.scratch_bytes;
}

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
