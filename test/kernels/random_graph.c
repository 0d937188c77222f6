#include "test/kernels/random_graph.h"

#include <string.h>

#include "test/kernels/graphs/families.h"

static void add_layer(struct graph_builder *b)
{
	const enum qp_kernel_id kernel = PICK(
		b, QP_CONV, QP_CONV, QP_CONV, QP_DEPTHWISE, QP_DEPTHWISE, QP_DEPTHWISE,
		QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_FULLY_CONNECTED, QP_LOOKUP,
		between(b, QP_ADD, QP_PRELU), between(b, QP_CONV, QP_RESIZE_BILINEAR),
		between(b, QP_CONV, QP_RESIZE_BILINEAR), between(b, QP_CONV, QP_RESIZE_BILINEAR));

	if (!between(b, 0, 3))
		reshape(b);
	if (b->graph->tensors[b->current].bytes < 500 && !between(b, 0, 3))
		add_memory(b);
	if (!between(b, 0, 9))
		add_branches(b);
	else if (!between(b, 0, b->shape[1] < 4 || b->shape[2] < 4 ? 15 : 2))
		add_block(b);
	else if (b->graph->tensors[b->current].bytes < 100 * (size_t)b->shape[3] &&
	         !between(b, 0, 5))
		(!between(b, 0, 1) ? add_wide : between(b, 0, 2) ? add_matmul : add_cells)(b);
	else if (kernel <= QP_FULLY_CONNECTED)
		add_convolution(b, kernel, zero_point(b));
	else if (kernel == QP_TRANSPOSE_CONV)
		add_transposed(b);
	else if (kernel <= QP_MAX_POOL)
		add_pool(b, kernel);
	else if (kernel == QP_MEAN)
		add_mean(b);
	else if (kernel <= QP_PRELU)
		add_binary(b, kernel);
	else if (kernel == QP_LOOKUP)
		add_table(b);
	else if (kernel == QP_SOFTMAX)
		add_softmax(b);
	else if (kernel <= QP_DEQUANTIZE)
		add_floats(b);
	else if (kernel == QP_ARG_MAX)
		add_interleaving(b);
	else if (kernel <= QP_PAD)
		add_copy(b);
	else
		add_resize(b, kernel);
}

struct qp_graph *empty_graph(void)
{
	struct qp_graph *graph = qp_graph_clone(&(struct qp_graph){ 0 });

	graph->inputs = qp_allocate(&graph->memory, MAX_CHAINS, sizeof(*graph->inputs));
	graph->outputs = qp_allocate(&graph->memory, MAX_CHAINS, sizeof(*graph->outputs));
	return graph;
}

void random_inputs(uint64_t *state, const struct qp_graph *graph, int8_t *sample)
{
	for (int i = 0; i < graph->input_count; i++) {
		const struct qp_tensor *input = &graph->tensors[graph->inputs[i].tensor];

		if (input->type == QPLUG_FLOAT32)
			random_reals(state, sample, qp_tensor_elements(input), 4);
		else
			random_bytes(state, sample, input->bytes);
		sample += input->bytes;
	}
}

void add_random_chain(struct qp_graph *graph, uint64_t *state)
{
	struct graph_builder b = { .state = state, .graph = graph };
	const struct qp_extent in = { PICK(&b, 1, between(&b, 1, 12), between(&b, 1, 12)),
		                      PICK(&b, 1, between(&b, 1, 8), between(&b, 1, 20),
		                           between(&b, 1, 20)),
		                      channel_count(&b) };
	const bool real = between(&b, 0, 9) < 3;
	const int input = qp_graph_add_tensor(graph, real ? QPLUG_FLOAT32 : QPLUG_INT8,
	                                      PICK(&b, 1, 1, 1, 1, 1, 2, 3), in);

	b.current = b.earlier = input;
	memcpy(b.shape, graph->tensors[input].shape, sizeof(b.shape));
	for (int count = between(&b, 1, 4);
	     count > 0 && qp_tensor_elements(&graph->tensors[b.current]) < (real ? 30000 : 40000);
	     count--)
		(real ? add_real_layer : add_layer)(&b);
	while (b.current == input)
		(real ? add_real_layer : add_lookup)(&b);
	if (!real && !between(&b, 0, 15))
		add_arg_max(&b);
	graph->inputs[graph->input_count++] = (struct qp_port){ "in", input };
	graph->outputs[graph->output_count++] = (struct qp_port){ "out", b.current };
}

static void add_dense(struct graph_builder *b, struct qp_window window, int32_t channels)
{
	struct qp_layer layer = { .kernel = QP_CONV,
		                  .conv = { window, .groups = 1, zero_point(b) } };

	layer.conv.window.out.channels = channels;
	add_weights(b, layer);
	/* Or the pruner might leave too few weights. */
	b->graph->outputs[b->graph->output_count++] = (struct qp_port){ "out", b->current };
}

struct qp_graph *large_graph(uint64_t *state)
{
	struct graph_builder b = { .state = state, .graph = empty_graph() };
	const struct qp_extent in[] = { { PICK(&b, 1, 3, 7), PICK(&b, 1, between(&b, 1, 14)),
		                          between(&b, 400, 420) },
		                        { 1, 1, 1024 } };

	for (int i = 0; i < 2; i++) {
		b.current = qp_graph_add_tensor(b.graph, QPLUG_INT8, 1, in[i]);
		b.graph->inputs[b.graph->input_count++] = (struct qp_port){ "in", b.current };
		memcpy(b.shape, b.graph->tensors[b.current].shape, sizeof(b.shape));

		struct qp_window w = input_window(&b);

		if (i == 0 && between(&b, 0, 1))
			w.x = (struct qp_axis){ 2, 1, between(&b, 1, 2), 1 };
		add_dense(&b, w, i ? 1024 : PICK(&b, 32, 48, 80, 96, between(&b, 128, 200)));
	}
	return b.graph;
}

struct qp_graph *random_graph(uint64_t *state)
{
	if (!random_between(state, 0, 49))
		return large_graph(state);

	struct qp_graph *graph = empty_graph();

	add_random_chain(graph, state);
	return graph;
}
