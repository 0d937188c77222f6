/* Seeded graphs through the real printer, compiler and loader, held to the plain kernels. */
#include <criterion/criterion.h>
#include <qplug/qplug.h>
#include <string.h>

#include "test/kernels/packed.h"
#include "test/kernels/random_graph.h"

#define SEEDS 6000
/* Larger tensors would only make the test slow. */
#define MAX_WORK 3e5
#define MAX_DILATION 3

struct kernel_list {
	int count;
	const int *kernels;
};

#define KERNELS(...)                                                                               \
	{                                                                                          \
		sizeof((int[]){ __VA_ARGS__ }) / sizeof(int), (const int[])                        \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

/* Added to the id of a convolution whose weights have a zero point, which is other code. */
#define WEIGHT_ZERO QP_KERNEL_COUNT
#define KINDS (2 * QP_KERNEL_COUNT)

/* All that the generator knows, in as many lists as a plugin's bindings call for. */
static const struct kernel_list lists[] = {
	KERNELS(QP_CONV, QP_DEPTHWISE, QP_FULLY_CONNECTED, QP_TRANSPOSE_CONV, QP_AVERAGE_POOL,
	        QP_MAX_POOL, QP_MEAN, QP_ADD, QP_SUB, QP_MUL, QP_MAXIMUM, QP_MINIMUM, QP_PRELU,
	        QP_LOOKUP, QP_SOFTMAX, QP_QUANTIZE, QP_DEQUANTIZE, QP_ARG_MAX, QP_COPY, QP_PAD,
	        QP_RESIZE_NEAREST, QP_RESIZE_BILINEAR),
	KERNELS(QP_CONV + WEIGHT_ZERO, QP_DEPTHWISE + WEIGHT_ZERO, QP_TRANSPOSE_CONV + WEIGHT_ZERO,
	        QP_UNSIGNED_AVERAGE_POOL, QP_RESIZE_REAL, QP_CAST, QP_RAMP, QP_LSTM_CELL,
	        QP_MATMUL),
	KERNELS(QP_REAL_CONV, QP_REAL_DEPTHWISE, QP_REAL_AVERAGE_POOL, QP_REAL_MAX_POOL, QP_REDUCE,
	        QP_COMBINE, QP_REAL, QP_REAL_SOFTMAX, QP_REAL_LSTM_CELL),
};

static int kind_of(const struct qp_layer *layer)
{
	const bool has_zero = layer->kernel <= QP_TRANSPOSE_CONV && layer->conv.weight_zero;

	return (int)layer->kernel + (has_zero ? WEIGHT_ZERO : 0);
}

/* Notes its kernels in `seen`, if it is small and at least `wanted` of them are new. */
static bool is_wanted(const struct qp_graph *graph, int wanted, bool *seen)
{
	int fresh = 0;

	for (const struct qp_layer *layer = graph->layers;
	     layer < graph->layers + graph->layer_count; layer++) {
		const struct qp_window *w = &layer->conv.window;

		if (qp_layer_weight_count(layer) &&
		    (w->y.dilation > MAX_DILATION || w->x.dilation > MAX_DILATION))
			return false;
		fresh += !seen[kind_of(layer)];
	}
	if (fresh < wanted || qp_graph_work(graph) > MAX_WORK)
		return false;
	for (int i = 0; i < graph->layer_count; i++)
		seen[kind_of(&graph->layers[i])] = true;
	return true;
}

static struct qp_graph *chain_alone(uint64_t state)
{
	struct qp_graph *graph = empty_graph();

	add_random_chain(graph, &state);
	return graph;
}

static void add_stateful_chain(struct qp_graph *graph, uint64_t seed)
{
	for (bool seen[KINDS] = { false }; !graph->warm_up_samples; seed++) {
		struct qp_graph *chain = chain_alone(seed);

		if (chain->warm_up_samples && is_wanted(chain, 0, seen))
			add_random_chain(graph, &(uint64_t){ seed });
		qp_graph_close(chain);
	}
}

/* Chains side by side, which between them call each of these kernels, and have state. */
static struct qp_graph *graph_of_kernels(const struct kernel_list *list, uint64_t first_seed)
{
	struct qp_graph *graph = empty_graph();
	bool seen[KINDS];

	memset(seen, true, sizeof(seen));
	for (int i = 0; i < list->count; i++)
		seen[list->kernels[i]] = false;
	for (uint64_t seed = first_seed;
	     seed < first_seed + SEEDS && graph->input_count < MAX_CHAINS - 1; seed++) {
		const uint64_t state = seed * 0x9e3779b97f4a7c15U;
		struct qp_graph *chain = chain_alone(state);

		/* A plugin has few bindings, so chains that bring several kernels go first. */
		if (is_wanted(chain, 3 - (int)((seed - first_seed) * 3 / SEEDS), seen))
			add_random_chain(graph, &(uint64_t){ state });
		qp_graph_close(chain);
	}
	for (int kernel = 0; kernel < KINDS; kernel++)
		cr_assert(seen[kernel], "no chain has kernel %d", kernel);
	add_stateful_chain(graph, first_seed);
	return graph;
}

static void point_at(const struct qplug_tensor *tensors, size_t count, int8_t *data,
                     struct qplug_buffer *buffers)
{
	for (size_t i = 0; i < count; data += tensors[i++].bytes)
		buffers[i] = (struct qplug_buffer){ data, tensors[i].bytes };
}

static void expect_exact_on(struct qplug_file *file, const char *isa, struct qp_graph *graph)
{
	const size_t in_bytes = qp_graph_input_bytes(graph), bytes = qp_graph_output_bytes(graph);
	int8_t *in = qp_allocate(&graph->memory, STREAMED_SAMPLES, in_bytes);
	int8_t *expected = qp_allocate(&graph->memory, STREAMED_SAMPLES, bytes);
	int8_t *actual = qp_allocate(&graph->memory, bytes, 1);
	struct qplug_buffer inputs[MAX_CHAINS], outputs[MAX_CHAINS];
	const struct qplug_io io = { inputs, graph->input_count, outputs, graph->output_count };
	struct qplug_model *model;
	struct qplug_stream *stream;
	struct qplug_error error;

	cr_assert(!qplug_model_load(file, &(struct qplug_options){ .isa = isa }, &model, &error) &&
	                  !qplug_model_check(model, &error) &&
	                  !qplug_stream_open(model, &stream, &error),
	          "%s", error.message);
	point_at(qplug_model_info(model)->outputs, io.output_count, actual, outputs);
	for (uint64_t sample = 0, state = 1; sample < STREAMED_SAMPLES; sample++)
		random_inputs(&state, graph, in + sample * in_bytes);
	qp_graph_evaluate_stream(graph, STREAMED_SAMPLES, in, expected);
	for (size_t sample = 0; sample < STREAMED_SAMPLES; sample++, expected += bytes) {
		point_at(qplug_model_info(model)->inputs, io.input_count, in + sample * in_bytes,
		         inputs);
		cr_assert(!qplug_stream_run(stream, &io, &error), "%s", error.message);
		for (size_t i = 0; i < bytes; i++)
			if (actual[i] != expected[i])
				cr_assert_fail("%s: byte %zu of sample %zu is %d, not %d", isa, i,
				               sample, actual[i], expected[i]);
	}
	qplug_stream_close(stream);
	qplug_model_close(model);
}

static void expect_exact(bool staged, const struct kernel_list *list, uint64_t first_seed)
{
	struct qp_graph *graph = graph_of_kernels(list, first_seed);
	struct qplug_model *model = pack_and_load(graph, staged, NULL);
	const struct qplug_model_info *info = qplug_model_info(model);

	for (size_t i = 0; i < info->isa_count; i++)
		if (qplug_model_can_run(model, info->isas[i]))
			expect_exact_on(qplug_model_file(model), info->isas[i], graph);
	qplug_model_close(model);
	qp_graph_close(graph);
}

static enum qplug_status call(struct qplug_model *model, const char *name,
                              const struct qplug_buffer *bindings, size_t count)
{
	struct qplug_dispatch dispatch = { .workgroups = { 3 },
		                           .bindings = bindings,
		                           .binding_count = count };

	cr_assert(!qplug_library_find(qplug_model_library(model), name, &dispatch.ordinal, NULL));
	return qplug_library_dispatch(qplug_model_library(model), &dispatch, NULL);
}

Test(compiled, state_is_one_more_binding_and_a_batch_runs_in_order)
{
	struct qp_graph *graph = empty_graph();

	add_stateful_chain(graph, 1);

	struct qplug_model *model = pack_and_load(graph, false, "portable");
	const struct qplug_model_info *info = qplug_model_info(model);
	struct qplug_buffer bindings[] = { { NULL, STREAMED_SAMPLES * info->inputs[0].bytes },
		                           { NULL, STREAMED_SAMPLES * info->outputs[0].bytes },
		                           { NULL, info->scratch_bytes },
		                           { NULL, info->state_bytes } };
	void *expected = qp_allocate(&graph->memory, bindings[1].bytes, 1);

	cr_assert(strstr(info->manifest, "\"format\":2") && info->state_bytes);
	for (int i = 0; i < 4; i++)
		bindings[i].data =
			(char *)qp_allocate(&graph->memory, bindings[i].bytes + 1, 1) + 1;
	qplug_known_input(&(uint32_t){ 1 }, false, bindings[0].data, bindings[0].bytes);
	qp_graph_evaluate_stream(graph, STREAMED_SAMPLES, bindings[0].data, expected);
	for (int garbage = 0x55; garbage <= 0xff; garbage += 0x55) {
		memset(bindings[3].data, garbage, bindings[3].bytes);
		cr_assert(!call(model, "reset", bindings, 4) && !call(model, "infer", bindings, 4));
		cr_assert_arr_eq(bindings[1].data, expected, bindings[1].bytes);
	}
	cr_assert(call(model, "reset", bindings, 3) && call(model, "infer", bindings, 3));
	bindings[3].bytes--;
	cr_assert(call(model, "reset", bindings, 4) && call(model, "infer", bindings, 4) &&
	          call(model, "step_0", bindings, 4));
	qplug_model_close(model);
	qp_graph_close(graph);
}

Test(compiled, the_fused_form_equals_the_plain_kernels)
{
	expect_exact(false, &lists[0], 1);
	expect_exact(false, &lists[1], 1);
	expect_exact(false, &lists[2], 1);
}

Test(compiled, the_staged_form_equals_the_plain_kernels)
{
	expect_exact(true, &lists[0], 1);
	expect_exact(true, &lists[0], 1 + SEEDS);
	expect_exact(true, &lists[1], 1);
}
