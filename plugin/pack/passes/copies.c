#include "plugin/pack/passes/copies.h"

#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

bool qp_layer_runs(const struct qp_graph *graph, const struct qp_layer *layer, struct qp_runs *runs)
{
	const struct qp_copy *copy = &layer->copy;
	const struct qp_tensor *in = &graph->tensors[layer->inputs[0]];
	const struct qp_tensor *out = &graph->tensors[layer->outputs[0]];
	struct qp_runs r = { .count = 1, .bytes = copy->element_bytes };

	if (layer->kernel != QP_COPY || in->type != out->type || in->is_state || out->is_state)
		return false;
	for (int axis = QP_LAST_AXIS; axis >= 0; axis--) {
		if (copy->shape[axis] == 1)
			continue;
		const int32_t from = copy->from.strides[axis] * copy->element_bytes;
		const int32_t to = copy->to.strides[axis] * copy->element_bytes;

		if (r.count == 1 && from == r.bytes && to == r.bytes) {
			r.bytes *= copy->shape[axis];
			continue;
		}
		if (r.count == 1) {
			r.from_pitch = from;
			r.to_pitch = to;
		}
		if (from != (int64_t)r.count * r.from_pitch || to != (int64_t)r.count * r.to_pitch)
			return false;
		r.count *= copy->shape[axis];
	}
	if (r.count == 1)
		r.from_pitch = r.to_pitch = r.bytes;
	r.reads_all = r.from_pitch == r.bytes && (size_t)r.count * r.bytes == in->bytes;
	r.writes_all = r.to_pitch == r.bytes && (size_t)r.count * r.bytes == out->bytes;
	*runs = r;
	return r.from_pitch >= r.bytes && r.to_pitch >= r.bytes;
}

int32_t qp_copied_elements(const struct qp_copy *copy)
{
	int32_t count = 1;

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		count *= copy->shape[axis];
	return count;
}

bool qp_layer_fills(const struct qp_graph *graph, const struct qp_layer *layer)
{
	static const struct qp_view still;

	return layer->kernel == QP_COPY && !memcmp(&layer->copy.from, &still, sizeof(still)) &&
	       qp_is_uniform(&graph->tensors[layer->inputs[0]]);
}

bool qp_layers_pad(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                   struct qp_pad *pad)
{
	const struct qp_layer *last = &layers[count - 1];
	const struct qp_tensor *out = &graph->tensors[last->outputs[0]];
	const struct qp_copy *copy = &last->copy;
	int32_t shape[QP_MAX_RANK] = { 1, 1, 1, 1, 1, 1 };

	if (count < 2 || last->kernel != QP_COPY || copy->from.offset ||
	    qp_copied_elements(copy) != qp_tensor_elements(&graph->tensors[last->inputs[0]]) ||
	    !qp_is_dense(copy->shape, copy->from.strides))
		return false;
	int64_t written = qp_copied_elements(copy);

	for (const struct qp_layer *fill = layers; fill < last; fill++) {
		if (fill->outputs[0] != last->outputs[0] || !qp_layer_fills(graph, fill) ||
		    *(const uint8_t *)graph->tensors[fill->inputs[0]].data)
			return false;
		written += qp_copied_elements(&fill->copy);
	}
	memcpy(shape + QP_MAX_RANK - out->rank, out->shape, out->rank * sizeof(*shape));
	*pad = (struct qp_pad){ .value = 0 };
	for (int32_t axis = QP_LAST_AXIS, stride = 1; axis >= 0; stride *= shape[axis--]) {
		pad->shape[axis] = copy->shape[axis];
		pad->before[axis] = copy->to.offset / stride % shape[axis];
		pad->after[axis] = shape[axis] - pad->before[axis] - pad->shape[axis];
		if (pad->after[axis] < 0 ||
		    (copy->shape[axis] > 1 && copy->to.strides[axis] != stride))
			return false;
	}
	return written == qp_tensor_elements(out);
}

/* A copy of a whole slice reads what the slice was cut from. */
static void skip_slice(const struct qp_graph *graph, struct qp_layer *layer,
                       const struct qp_layer *slice)
{
	struct qp_runs mine, cut;

	if (!qp_layer_runs(graph, layer, &mine) || !qp_layer_runs(graph, slice, &cut) ||
	    !mine.reads_all || !cut.writes_all || mine.bytes != cut.bytes)
		return;
	for (int axis = 0; axis < QP_MAX_RANK; axis++) {
		const int32_t bytes = layer->copy.element_bytes, run = cut.bytes / bytes;
		int32_t *stride = &layer->copy.from.strides[axis];

		if (layer->copy.shape[axis] > 1 && *stride >= run)
			*stride = *stride / run * (cut.from_pitch / bytes);
	}
	layer->copy.from.offset = slice->copy.from.offset;
	layer->inputs[0] = slice->inputs[0];
}

/* Whether `next` carries on along the last axis of `last`, in both tensors. */
static bool carries_on(const struct qp_graph *graph, const struct qp_layer *last,
                       const struct qp_layer *next)
{
	const struct qp_copy *a = &last->copy, *b = &next->copy;
	const int32_t length = a->shape[QP_LAST_AXIS];
	struct qp_runs runs;

	if (!qp_layer_runs(graph, last, &runs) || !qp_layer_runs(graph, next, &runs) ||
	    last->inputs[0] != next->inputs[0] || last->outputs[0] != next->outputs[0])
		return false;
	return a->from.strides[QP_LAST_AXIS] == 1 && a->to.strides[QP_LAST_AXIS] == 1 &&
	       b->from.offset == a->from.offset + length && b->to.offset == a->to.offset + length &&
	       !memcmp(a->shape, b->shape, QP_LAST_AXIS * sizeof(*a->shape)) &&
	       !memcmp(a->from.strides, b->from.strides, sizeof(a->from.strides)) &&
	       !memcmp(a->to.strides, b->to.strides, sizeof(a->to.strides));
}

void qp_join_copies(struct qp_graph *graph)
{
	const struct qp_use *uses = qp_graph_uses(graph);
	int count;
	struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	for (struct qp_layer *layer = layers; layer < layers + count; layer++) {
		const struct qp_use *input = &uses[layer->inputs[0]];
		struct qp_layer *last =
			layer > layers ? &graph->layers[graph->layer_count - 1] : NULL;

		if (input->writer_count == 1)
			skip_slice(graph, layer, &layers[input->writer]);
		if (last && carries_on(graph, last, layer))
			last->copy.shape[QP_LAST_AXIS] += layer->copy.shape[QP_LAST_AXIS];
		else
			qp_graph_append(graph, layer);
	}
	qp_graph_drop_dead_layers(graph);
}
