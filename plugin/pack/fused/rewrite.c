/* What the passes over a graph share. */
#include "plugin/pack/fused/rewrite.h"

#include <stdlib.h>

#include "plugin/pack/model_limits.h"

struct qp_graph *qp_graph_clone(const struct qp_graph *graph)
{
	struct qp_memory memory = { 0 };
	struct qp_graph *clone = qp_duplicate(&memory, graph, sizeof(*graph));

	clone->memory = memory;
	clone->tensors = NULL;
	for (int i = 0; i < graph->tensor_count; i++) {
		clone->tensors =
			qp_grow(&clone->memory, clone->tensors, i, sizeof(*clone->tensors));
		clone->tensors[i] = graph->tensors[i];
	}
	clone->layers = qp_duplicate(&clone->memory, graph->layers,
	                             graph->layer_count * sizeof(*graph->layers));
	return clone;
}

int qp_graph_add_tensor(struct qp_graph *graph, int32_t batch, struct qp_extent extent)
{
	int index = graph->tensor_count++;

	graph->tensors = qp_grow(&graph->memory, graph->tensors, index, sizeof(*graph->tensors));
	graph->tensors[index] = (struct qp_tensor){
		.name = "",
		.type = QP_INT8,
		.rank = 4,
		.shape = { batch, extent.height, extent.width, extent.channels },
		.bytes = (size_t)batch * extent.height * extent.width * extent.channels,
		.storage = index,
	};
	return index;
}

struct qp_layer *qp_graph_take_layers(struct qp_graph *graph, int *count)
{
	struct qp_layer *layers = graph->layers;

	*count = graph->layer_count;
	graph->layers = NULL;
	graph->layer_count = 0;
	return layers;
}

void qp_graph_append(struct qp_graph *graph, const struct qp_layer *layer)
{
	graph->layers = qp_grow(&graph->memory, graph->layers, graph->layer_count, sizeof(*layer));
	graph->layers[graph->layer_count++] = *layer;
}

struct qp_layer qp_graph_copy(const struct qp_layer *owner, int input, int output,
                              const int32_t shape[QP_MAX_RANK])
{
	struct qp_layer layer = {
		.kernel = QP_COPY,
		.operator_index = owner->operator_index,
		.operator_name = "COPY",
		.inputs = { input, QP_NO_TENSOR },
		.output = output,
		.copy = { .element_bytes = 1,
		          .from = qp_dense_box(shape),
		          .to = qp_dense_box(shape) },
	};

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		layer.copy.shape[axis] = shape[axis];
	return layer;
}

struct qp_use *qp_graph_uses(struct qp_graph *graph)
{
	struct qp_use *uses = qp_allocate(&graph->memory, graph->tensor_count, sizeof(*uses));

	for (int i = 0; i < graph->tensor_count; i++)
		uses[i] = (struct qp_use){ .writer = -1, .reader = -1, .binding = -1 };
	for (int i = 0; i < graph->input_count; i++)
		uses[graph->tensors[graph->inputs[i].tensor].storage].binding = i;
	for (int i = 0; i < graph->output_count; i++)
		uses[graph->tensors[graph->outputs[i].tensor].storage].binding =
			graph->input_count + i;
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		uses[layer->output].writer = i;
		for (int j = 0; j < qp_layer_input_count(layer); j++) {
			uses[layer->inputs[j]].reader = i;
			uses[layer->inputs[j]].reader_count++;
		}
	}
	return uses;
}

bool qp_border_is_modest(double bytes, double padded_rows, double padded_row_bytes)
{
	/* Rows of a bordered tensor start on cache lines. */
	const double padded = padded_rows * (padded_row_bytes + 64);

	return padded < 64 * bytes + (16 << 20) && padded < 2.0 * QP_MAX_TENSOR_BYTES;
}

bool qp_window_suits_border(const struct qp_window *w)
{
	const double pixel_bytes = (double)w->batch * w->in.channels;
	const double height = w->in.height + (double)qp_pad_before(w->y) +
	                      qp_pad_after(w->y, w->in.height, w->out.height);
	const double width = w->in.width + (double)qp_pad_before(w->x) +
	                     qp_pad_after(w->x, w->in.width, w->out.width);

	return qp_border_is_modest(pixel_bytes * w->in.height * w->in.width, height,
	                           width * pixel_bytes);
}
