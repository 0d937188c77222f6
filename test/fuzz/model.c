/* Any bytes as a model or its C source: reading, lowering, and running whatever lowers. */
#include <string.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/support/model_bytes.h"

/* Larger models would only make each try slow. */
#define MAX_WORK 1e6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void run(struct qp_graph *graph, const uint8_t *data, size_t size)
{
	size_t in_bytes = qp_graph_input_bytes(graph);
	size_t out_bytes = qp_graph_output_bytes(graph);

	if ((double)in_bytes + qp_graph_work(graph) > MAX_WORK)
		return;

	/* Each layer alone, so that the sanitizer sees both ends of every one of its buffers. */
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];
		const void *in[QP_MAX_LAYER_OPERANDS];
		void *out[QP_MAX_LAYER_OPERANDS];

		for (int j = 0; j < layer->input_count; j++) {
			size_t bytes = graph->tensors[layer->inputs[j]].bytes;

			in[j] = memcpy(qp_allocate(&graph->memory, bytes, 1), data,
			               bytes < size ? bytes : size);
		}
		for (int j = 0; j < layer->output_count; j++)
			out[j] = qp_allocate(&graph->memory,
			                     graph->tensors[layer->outputs[j]].bytes, 1);
		qp_layer_evaluate(layer, in, out);
	}
	qp_graph_evaluate(graph, qp_allocate(&graph->memory, in_bytes, 1),
	                  qp_allocate(&graph->memory, out_bytes, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qp_problems problems = { 0 };
	struct qp_arena memory = { 0 };
	size_t bytes = size;
	const void *model = qp_model_among(memcpy(qp_allocate(&memory, size + 1, 1), data, size),
	                                   &bytes, &memory, &problems);
	struct qp_graph *graph = model ? qp_graph_read(model, bytes, &problems) : NULL;

	/* A refusal always has a reason, and a graph never has one. */
	if (!graph == !problems.count)
		__builtin_trap();
	if (graph)
		run(graph, data, size);
	qp_graph_close(graph);
	qp_problems_release(&problems);
	qp_arena_free(&memory);
	return 0;
}
