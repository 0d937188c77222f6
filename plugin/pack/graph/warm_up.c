/* Follows which elements still depend on the first state, sample after sample. */
#include <string.h>

#include "plugin/pack/graph/graph.h"

/* How many marks may be held, and visited in all. Past either, the state counts as recurrent. */
#define MAX_MARKS (1 << 26)
#define MAX_VISITS 1e9

static size_t elements(const struct qp_graph *graph, int tensor)
{
	return (size_t)qp_tensor_elements(&graph->tensors[tensor]);
}

/* A copy moves marks as it moves elements. Any other layer spreads one mark over all it writes. */
static void spread(const struct qp_graph *graph, const struct qp_layer *layer, uint8_t **marks)
{
	bool marked = false;

	if (layer->kernel == QP_COPY) {
		struct qp_copy copy = layer->copy;

		copy.element_bytes = 1;
		qp_plain_copy(&copy, marks[layer->inputs[0]], marks[layer->outputs[0]]);
		return;
	}
	for (int i = 0; i < layer->input_count; i++)
		marked |= !!memchr(marks[layer->inputs[i]], 1, elements(graph, layer->inputs[i]));
	for (int i = 0; i < layer->output_count; i++)
		memset(marks[layer->outputs[i]], marked, elements(graph, layer->outputs[i]));
}

/* State that no layer writes is the same in every stream, so only the rest is ever marked. */
static size_t count_marked_state(const struct qp_graph *graph, uint8_t *const *marks)
{
	size_t count = 0;

	for (int i = 0; i < graph->layer_count; i++) {
		const int tensor = graph->layers[i].outputs[0];

		for (size_t j = 0; graph->tensors[tensor].is_state && j < elements(graph, tensor);
		     j++)
			count += marks[tensor][j];
	}
	return count;
}

static uint32_t count_samples(const struct qp_graph *graph, struct qp_arena *memory)
{
	uint8_t **marks = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(uint8_t *));
	size_t marked, earlier = SIZE_MAX;
	uint32_t samples = 0;
	double visits = graph->tensor_count;

	for (int i = 0; i < graph->tensor_count; i++)
		marks[i] = qp_allocate(memory, elements(graph, i), 1);
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		if (qp_layer_writes_state(graph, layer))
			memset(marks[layer->outputs[0]], 1, elements(graph, layer->outputs[0]));
		for (int j = 0; j < layer->input_count; j++)
			visits += (double)elements(graph, layer->inputs[j]);
		visits += (double)elements(graph, layer->outputs[0]);
	}
	/* Marks only ever go, so they stay for good once a sample removes none. */
	for (; (marked = count_marked_state(graph, marks)); earlier = marked, samples++) {
		if (marked == earlier || visits * (samples + 1) > MAX_VISITS)
			return samples + QP_RECURRENT_WARM_UP - (marked == earlier);
		for (int i = 0; i < graph->layer_count; i++)
			spread(graph, &graph->layers[i], marks);
	}
	return samples;
}

uint32_t qp_graph_warm_up(const struct qp_graph *graph)
{
	struct qp_arena memory = { 0 };
	size_t marks = 0;
	bool has_state = false;

	for (int i = 0; i < graph->tensor_count; i++) {
		has_state |= graph->tensors[i].is_state;
		marks += elements(graph, i);
	}
	if (!has_state || marks > MAX_MARKS)
		return has_state ? QP_RECURRENT_WARM_UP : 0;

	const uint32_t samples = count_samples(graph, &memory);
	qp_arena_free(&memory);
	return samples;
}
