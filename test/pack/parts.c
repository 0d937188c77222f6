/* Seeded graphs of concatenations and splits, held to the plain kernels. */
#include <criterion/criterion.h>

#include "plugin/pack/fused/strategies/table.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/convolution.h"
#include "test/kernels/differ.h"
#include "test/kernels/random_graph.h"

#define SEEDS 120
#define OPERATORS 9
#define CHANNELS 3

struct maker {
	struct qp_graph *graph;
	uint64_t state;
	int32_t batch, height, width;
};

static int32_t channels_of(const struct maker *m, int tensor)
{
	return m->graph->tensors[tensor].shape[CHANNELS];
}

static int add_tensor(struct maker *m, int32_t channels)
{
	return qp_graph_add_tensor(m->graph, QPLUG_INT8, m->batch,
	                           (struct qp_extent){ m->height, m->width, channels });
}

static int emit(struct maker *m, struct qp_layer layer, int input, int32_t channels)
{
	layer.operator_name = "TEST";
	qp_layer_connect(&layer, input, add_tensor(m, channels));
	qp_graph_append(m->graph, &layer);
	return layer.outputs[0];
}

static int conv(struct maker *m, int input, int32_t kernel, int32_t channels)
{
	const int32_t count = kernel * kernel * channels_of(m, input);
	const struct qp_axis axis = { kernel, 1, 1, kernel / 2 };
	int8_t *weights = qp_allocate(&m->graph->memory, channels, count);
	struct qp_rescale *rescales = qp_allocate(&m->graph->memory, channels, sizeof(*rescales));

	for (int32_t i = 0; i < channels * count; i++)
		weights[i] = (int8_t)random_between(&m->state, -127, 127);
	for (int32_t i = 0; i < channels; i++)
		rescales[i] = (struct qp_rescale){ random_between(&m->state, 1 << 30, INT32_MAX),
			                           kernel > 1 ? -10 : -8 };
	return emit(
		m,
		(struct qp_layer){
			.kernel = QP_CONV,
			.conv = { .window = { m->batch,
	                                      { m->height, m->width, channels_of(m, input) },
	                                      { m->height, m->width, channels },
	                                      axis,
	                                      axis },
	                          .groups = 1,
	                          .in_type = QP_INT8,
	                          .out_type = QP_INT8,
	                          .weights = weights,
	                          .bias = qp_allocate(&m->graph->memory, channels, sizeof(int32_t)),
	                          .rescales = rescales,
	                          .out = { 0, INT8_MIN, INT8_MAX } } },
		input, channels);
}

static int lookup(struct maker *m, int input)
{
	uint8_t *table = qp_allocate(&m->graph->memory, QP_BYTE_VALUES, 1);

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		table[i] = (uint8_t)random_between(&m->state, 0, UINT8_MAX);
	return emit(m,
	            (struct qp_layer){ .kernel = QP_LOOKUP,
	                               .lookup = { .count = (int32_t)m->graph->tensors[input].bytes,
	                                           .table = table } },
	            input, channels_of(m, input));
}

static struct qp_view view(const struct maker *m, int tensor, int32_t first)
{
	struct qp_view whole = qp_dense_box(
		(const int32_t[]){ 1, 1, m->batch, m->height, m->width, channels_of(m, tensor) });

	whole.offset = first;
	return whole;
}

/* A convolution, and then its larger with its own input, as a residual. */
static int residual(struct maker *m, int input)
{
	const int32_t channels = channels_of(m, input);
	const int other = conv(m, input, 1 + 2 * random_between(&m->state, 0, 1), channels);
	struct qp_layer layer = { .kernel = QP_MAXIMUM,
		                  .binary = { .shape = { 1, 1, m->batch, m->height, m->width,
		                                         channels },
		                              .out = { 0, INT8_MIN, INT8_MAX },
		                              .type = QP_INT8 } };

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		layer.binary.a.strides[axis] = layer.binary.b.strides[axis] =
			view(m, input, 0).strides[axis];
	const int result = emit(m, layer, other, channels);
	struct qp_layer *last = &m->graph->layers[m->graph->layer_count - 1];

	last->inputs[last->input_count++] = input;
	return result;
}

static void copy(struct maker *m, int from, int32_t from_first, int to, int32_t to_first,
                 int32_t channels)
{
	struct qp_layer layer =
		qp_graph_copy(m->graph, &(struct qp_layer){ 0 }, from, to,
	                      (const int32_t[]){ 1, 1, m->batch, m->height, m->width, channels });

	layer.copy.from = view(m, from, from_first);
	layer.copy.to = view(m, to, to_first);
	qp_graph_append(m->graph, &layer);
}

static int slice(struct maker *m, int input, int32_t first, int32_t channels)
{
	const int output = add_tensor(m, channels);

	copy(m, input, first, output, 0, channels);
	return output;
}

static int concatenate(struct maker *m, const int *inputs, int count)
{
	int32_t channels = 0;

	for (int i = 0; i < count; i++)
		channels += channels_of(m, inputs[i]);
	const int output = add_tensor(m, channels);

	for (int32_t i = 0, first = 0; i < count; first += channels_of(m, inputs[i++]))
		copy(m, inputs[i], 0, output, first, channels_of(m, inputs[i]));
	return output;
}

/* As in YOLO: both halves, and what a residual makes of the second. */
static int split_and_join(struct maker *m, int input, int32_t half)
{
	const int whole = conv(m, input, 1, 2 * half);
	const int halves[] = { slice(m, whole, 0, half), slice(m, whole, half, half) };

	return concatenate(m, (const int[]){ halves[0], halves[1], residual(m, halves[1]) }, 3);
}

/* Its own result comes after the padding's fill, which must not wipe it. */
static int pad_channels(struct maker *m, int input)
{
	return emit(m,
	            (struct qp_layer){
			    .kernel = QP_PAD,
			    .pad = { { 1, 1, m->batch, m->height, m->width, channels_of(m, input) },
	                             .before[QP_LAST_AXIS] = 3,
	                             .value = 7 } },
	            input, channels_of(m, input) + 3);
}

static int add_operator(struct maker *m, int last)
{
	const int32_t channels = random_between(&m->state, 0, 1)
	                                 ? 16 * random_between(&m->state, 2, 4)
	                                 : random_between(&m->state, 28, 70);
	const int32_t had = channels_of(m, last), first = random_between(&m->state, 0, had / 2);

	switch (had > 150 ? 0 : random_between(&m->state, 0, 8)) {
	case 0:
		return conv(m, last, 1, channels);
	case 1:
		return conv(m, last, 3, channels);
	case 2:
		return lookup(m, last);
	case 3:
		return slice(m, last, first, had - first);
	case 4:
		return split_and_join(m, last, channels);
	case 5:
		return pad_channels(m, last);
	case 6:
		return residual(m, last);
	default:
		return concatenate(m, (const int[]){ random_between(&m->state, 0, last), last }, 2);
	}
}

static struct qp_graph *seeded_graph(uint64_t seed)
{
	struct maker m = { .graph = empty_graph(), .state = seed * 0x9e3779b97f4a7c15U };

	m.batch = random_between(&m.state, 0, 5) ? 1 : 2;
	m.height = seed % 8 ? random_between(&m.state, 1, 9) : 1;
	m.width = seed % 4 ? random_between(&m.state, 1, 9) : 1;

	int last = add_tensor(&m, 8);

	m.graph->inputs[m.graph->input_count++].tensor = last;
	for (int i = 0; i < OPERATORS; i++)
		last = add_operator(&m, last);
	m.graph->outputs[m.graph->output_count++].tensor = lookup(&m, last);
	return m.graph;
}

Test(parts, concatenations_and_splits_in_place_change_no_byte)
{
	int with_gaps = 0, without = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct qp_graph *graph = seeded_graph(seed);
		struct qp_plan plan = plan_for_all_paths(graph, qp_strategies);

		for (int i = 0; i < plan.graph->tensor_count; i++)
			if (plan.layout.placements[i].whole)
				++*(plan.layout.placements[i].row_bytes ? &with_gaps : &without);
		qp_plan_close(&plan);
		cr_assert(!tuned_kernels_differ(graph, &(uint64_t){ seed }), "seed %d", (int)seed);
		qp_graph_close(graph);
	}
	cr_assert(with_gaps > SEEDS / 2 && without > SEEDS / 10, "%d, %d", with_gaps, without);
}

Test(parts, a_split_block_copies_only_the_half_that_needs_a_border)
{
	struct maker m = { empty_graph(), .state = 1, .batch = 1, .height = 6, .width = 6 };
	const int input = add_tensor(&m, 8), whole = conv(&m, input, 1, 64);
	const int halves[] = { slice(&m, whole, 0, 32), slice(&m, whole, 32, 32) };
	const int joined = concatenate(
		&m, (const int[]){ halves[0], halves[1], conv(&m, halves[1], 3, 32) }, 3);
	int copies = 0;

	m.graph->inputs[m.graph->input_count++].tensor = input;
	m.graph->outputs[m.graph->output_count++].tensor = conv(&m, joined, 1, 8);

	struct qp_plan plan = plan_for_all_paths(m.graph, qp_strategies);

	/* The first step encodes the input. */
	for (int i = 1; i < plan.layout.step_count; i++)
		copies += plan.layout.steps[i].layer->kernel == QP_COPY;
	cr_expect_eq(copies, 1);
	qp_plan_close(&plan);
	qp_graph_close(m.graph);
}
