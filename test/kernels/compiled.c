/* Seeded graphs through the real printer, compiler and loader, held to the plain kernels. */
#include <criterion/criterion.h>
#include <qplug/qplug.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/pack/support/files.h"
#include "test/kernels/random_graph.h"

#define SEEDS 3000
/* Larger tensors would only make the test slow. */
#define MAX_WORK 3e5
#define MAX_DILATION 3

struct kernel_list {
	int count;
	const enum qp_kernel_id *kernels;
};

#define KERNELS(...)                                                                               \
	{                                                                                          \
		sizeof((enum qp_kernel_id[]){ __VA_ARGS__ }) / sizeof(enum qp_kernel_id),          \
			(const enum qp_kernel_id[])                                                \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

/* All that the generator knows, in as many lists as a plugin's bindings call for. */
static const struct kernel_list lists[] = {
	KERNELS(QP_CONV, QP_DEPTHWISE, QP_FULLY_CONNECTED, QP_TRANSPOSE_CONV, QP_AVERAGE_POOL,
	        QP_MAX_POOL, QP_MEAN, QP_ADD, QP_SUB, QP_MUL, QP_MAXIMUM, QP_MINIMUM, QP_PRELU,
	        QP_LOOKUP, QP_SOFTMAX, QP_QUANTIZE, QP_DEQUANTIZE, QP_ARG_MAX, QP_COPY, QP_PAD,
	        QP_RESIZE_NEAREST, QP_RESIZE_BILINEAR),
	KERNELS(QP_OFFSET_CONV, QP_OFFSET_DEPTHWISE, QP_OFFSET_TRANSPOSE_CONV,
	        QP_UNSIGNED_AVERAGE_POOL, QP_RESIZE_REAL, QP_CAST, QP_LSTM_CELL, QP_MATMUL),
};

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
		fresh += !seen[layer->kernel];
	}
	if (fresh < wanted || qp_graph_work(graph) > MAX_WORK)
		return false;
	for (int i = 0; i < graph->layer_count; i++)
		seen[graph->layers[i].kernel] = true;
	return true;
}

/* Chains side by side, which between them call each of these kernels, and have state. */
static struct qp_graph *graph_of_kernels(const struct kernel_list *list, uint64_t first_seed)
{
	struct qp_graph *graph = empty_graph();
	bool seen[QP_KERNEL_COUNT];

	memset(seen, true, sizeof(seen));
	for (int i = 0; i < list->count; i++)
		seen[list->kernels[i]] = false;
	for (uint64_t seed = first_seed;
	     seed < first_seed + SEEDS && graph->input_count < MAX_CHAINS - 1; seed++) {
		const uint64_t state = seed * 0x9e3779b97f4a7c15U;
		struct qp_graph *chain = random_graph(&(uint64_t){ state });

		/* A plugin has few bindings, so chains that bring several kernels go first. */
		if (is_wanted(chain, 3 - (int)((seed - first_seed) * 3 / SEEDS), seen))
			add_random_chain(graph, &(uint64_t){ state });
		qp_graph_close(chain);
	}
	for (enum qp_kernel_id kernel = 0; kernel < QP_KERNEL_COUNT; kernel++)
		cr_assert(seen[kernel], "no chain has kernel %d", kernel);
	for (uint64_t seed = first_seed; !graph->warm_up_samples; seed++) {
		struct qp_graph *chain = random_graph(&(uint64_t){ seed });

		if (chain->warm_up_samples && is_wanted(chain, 0, seen))
			add_random_chain(graph, &(uint64_t){ seed });
		qp_graph_close(chain);
	}
	graph->file = (const uint8_t *)"";
	graph->file_bytes = 1;
	return graph;
}

static void point_at(const struct qplug_tensor *tensors, size_t count, int8_t *data,
                     struct qplug_buffer *buffers)
{
	for (size_t i = 0; i < count; data += tensors[i++].bytes)
		buffers[i] = (struct qplug_buffer){ data, tensors[i].bytes };
}

static void expect_exact_on(const char *path, const char *isa, struct qp_graph *graph)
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

	cr_assert(!qplug_model_open(path, &(struct qplug_options){ .isa = isa }, &model, &error) &&
	                  !qplug_model_check(model, &error) &&
	                  !qplug_stream_open(model, &stream, &error),
	          "%s", error.message);
	point_at(qplug_model_info(model)->outputs, io.output_count, actual, outputs);
	for (uint64_t sample = 0, state = 1; sample < STREAMED_SAMPLES; sample++)
		random_bytes(&state, in + sample * in_bytes, in_bytes);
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
	const struct qp_pack_options options = {
		.name = "seeded", .compiler = "cc", .abi = 6, .staged = staged, .jobs = 2
	};
	struct qp_graph *graph = graph_of_kernels(list, first_seed);
	const char *path = qp_format(&graph->memory, "test/kernels/compiled-%d.so", getpid());
	struct qp_problems problems = { 0 };
	struct qp_packed packed = { 0 };
	struct qplug_model *model;
	struct qplug_error error;

	if (!qp_pack(graph, &options, &packed, &problems))
		cr_assert_fail("%s", problems.lines[0]);
	cr_assert(qp_write_whole(path, packed.data, packed.bytes));
	cr_assert(!qplug_model_open(path, NULL, &model, &error), "%s", error.message);

	const struct qplug_model_info *info = qplug_model_info(model);

	for (size_t i = 0; i < info->isa_count; i++)
		if (qplug_model_can_run(model, info->isas[i]))
			expect_exact_on(path, info->isas[i], graph);
	qplug_model_close(model);
	remove(path);
	qp_packed_release(&packed);
	qp_graph_close(graph);
}

Test(compiled, the_fused_form_equals_the_plain_kernels)
{
	expect_exact(false, &lists[0], 1);
	expect_exact(false, &lists[1], 1);
}

Test(compiled, the_staged_form_equals_the_plain_kernels)
{
	expect_exact(true, &lists[0], 1);
	expect_exact(true, &lists[0], 1 + SEEDS);
	expect_exact(true, &lists[1], 1);
}
