/*
 * A streaming layer joins its state and the newest rows into a window, and keeps the end of that as
 * its next state. So each window is the last one, moved up by a few rows. Here the window becomes
 * the state, and one copy onto itself stands for all the others.
 */
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/copies.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

/* Elements that follow on, as layer `reader` finds them. */
struct run {
	int tensor, reader;
	int32_t offset, count;
};

/* How many elements the layer copies, if they follow on at both ends; otherwise 0. */
static int32_t run_length(const struct qp_layer *layer)
{
	const struct qp_copy *p = &layer->copy;

	return layer->kernel == QP_COPY && qp_is_dense(p->shape, p->from.strides) &&
	                       qp_is_dense(p->shape, p->to.strides)
	               ? qp_copied_elements(p)
	               : 0;
}

/* Follows what a layer copies back through the copies before it. */
static struct run find_origin(const struct qp_graph *graph, const struct qp_use *uses, int index)
{
	struct run run = { .count = run_length(&graph->layers[index]) };

	do {
		const struct qp_layer *layer = &graph->layers[index];

		run.offset += layer->copy.from.offset;
		run.tensor = layer->inputs[0];
		run.reader = index;
		index = uses[run.tensor].writer;
	} while (run.count && !graph->tensors[run.tensor].is_state &&
	         uses[run.tensor].writer_count == 1 && run_length(&graph->layers[index]));
	return run;
}

static bool ends_its_tensor(const struct qp_graph *graph, struct run run)
{
	return run.count &&
	       run.offset + run.count == qp_tensor_elements(&graph->tensors[run.tensor]);
}

/* The first copy into a window, if it fills the start and later ones leave that alone; or -1. */
static int find_head(const struct qp_graph *graph, const struct qp_use *uses, int window)
{
	int32_t rest = INT32_MAX;

	for (int i = uses[window].writer, left = uses[window].writer_count; i >= 0 && left; i--) {
		const struct qp_layer *layer = &graph->layers[i];

		if (layer->outputs[0] != window)
			continue;
		if (!run_length(layer))
			break;
		if (--left == 0)
			return !layer->copy.to.offset && run_length(layer) == rest ? i : -1;
		rest = qp_clamp(layer->copy.to.offset, 0, rest);
	}
	return -1;
}

static void slide_window(struct qp_graph *graph, const struct qp_use *uses, int state)
{
	const struct run kept = find_origin(graph, uses, uses[state].writer);
	const struct qp_tensor *old = &graph->tensors[state];

	if (kept.count != qp_tensor_elements(old) || !ends_its_tensor(graph, kept) ||
	    graph->tensors[kept.tensor].is_state || uses[kept.tensor].binding >= 0)
		return;
	const int head = find_head(graph, uses, kept.tensor);

	if (head < 0)
		return;
	const struct run past = find_origin(graph, uses, head);

	if (past.tensor != state || past.reader > uses[state].writer ||
	    !ends_its_tensor(graph, past))
		return;
	struct qp_tensor *window = &graph->tensors[kept.tensor];
	struct qp_layer *layer = &graph->layers[head];
	uint8_t *initial = qp_allocate(&graph->memory, window->bytes, 1);

	if (old->initial)
		memcpy(initial + window->bytes - old->bytes, old->initial, old->bytes);
	window->initial = initial;
	window->is_state = true;
	*layer = qp_graph_copy(graph, layer, kept.tensor, kept.tensor,
	                       (const int32_t[]){ 1, 1, 1, 1, 1, past.count });
	layer->operator_name = "SLIDE";
	layer->copy.from.offset = kept.offset + past.offset;
}

void qp_slide_windows(struct qp_graph *graph)
{
	const struct qp_use *uses = qp_graph_uses(graph);

	for (int i = 0; i < graph->tensor_count; i++)
		if (graph->tensors[i].is_state && uses[i].writer_count == 1 &&
		    run_length(&graph->layers[uses[i].writer]))
			slide_window(graph, uses, i);
	qp_graph_drop_dead_layers(graph);
	/* What nothing reads need not be kept. */
	uses = qp_graph_uses(graph);
	for (int i = 0; i < graph->tensor_count; i++)
		graph->tensors[i].is_state &= uses[i].reader_count > 0;
	qp_graph_drop_dead_layers(graph);
}

int32_t qp_slide_bytes(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_tensor *window = &graph->tensors[layer->outputs[0]];
	const struct qp_copy *p = &layer->copy;

	if (!run_length(layer) || layer->inputs[0] != layer->outputs[0] || !window->is_state ||
	    p->to.offset || p->from.offset + run_length(layer) != qp_tensor_elements(window))
		return 0;
	return p->from.offset * p->element_bytes;
}
