#include "plugin/pack/passes/copies.h"

#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"

bool qp_layer_runs(const struct qp_graph *graph, const struct qp_layer *layer, struct qp_runs *runs)
{
	const struct qp_copy *copy = &layer->copy;
	const struct qp_tensor *in = &graph->tensors[layer->inputs[0]];
	const struct qp_tensor *out = &graph->tensors[layer->outputs[0]];
	struct qp_runs r = { .count = 1, .bytes = 1 };

	if (layer->kernel != QP_COPY || copy->element_bytes != 1 || in->type != out->type ||
	    in->is_state || out->is_state)
		return false;
	for (int axis = QP_LAST_AXIS; axis >= 0; axis--) {
		const int32_t from = copy->from.strides[axis], to = copy->to.strides[axis];

		if (copy->shape[axis] == 1)
			continue;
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

/* A copy of a whole slice reads what the slice was cut from. */
static void skip_slice(const struct qp_graph *graph, struct qp_layer *layer,
                       const struct qp_layer *slice)
{
	struct qp_runs mine, cut;

	if (!qp_layer_runs(graph, layer, &mine) || !qp_layer_runs(graph, slice, &cut) ||
	    !mine.reads_all || !cut.writes_all || mine.bytes != cut.bytes)
		return;
	for (int axis = 0; axis < QP_MAX_RANK; axis++) {
		int32_t *stride = &layer->copy.from.strides[axis];

		if (layer->copy.shape[axis] > 1 && *stride >= cut.bytes)
			*stride = *stride / cut.bytes * cut.from_pitch;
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
