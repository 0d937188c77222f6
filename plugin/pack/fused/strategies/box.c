#include "plugin/pack/fused/strategies/box.h"

#include <string.h>

#include "plugin/pack/passes/copies.h"

static struct qp_box box_of_elements(const struct qp_step *step)
{
	const struct qp_layer *layer = step->layer;
	const struct qp_tensor *output = qp_step_tensor(step, QP_RESULT);
	struct qp_box box = { .shape = { 1, 1, 1, 1, 1, 1 } };

	if (layer->kernel == QP_COPY) {
		memcpy(box.shape, layer->copy.shape, sizeof(box.shape));
		box.views[QP_FIRST] = layer->copy.from;
		box.views[QP_RESULT] = layer->copy.to;
	} else if (layer->input_count == 2) {
		memcpy(box.shape, layer->binary.shape, sizeof(box.shape));
		memcpy(box.views[QP_FIRST].strides, layer->binary.a.strides, sizeof(box.shape));
		memcpy(box.views[QP_SECOND].strides, layer->binary.b.strides, sizeof(box.shape));
		box.views[QP_RESULT] = qp_dense_box(box.shape);
	} else if (layer->kernel == QP_SOFTMAX) {
		box.shape[QP_MAX_RANK - 1] = qp_tensor_elements(output);
		box.views[QP_FIRST] = box.views[QP_RESULT] = qp_dense_box(box.shape);
	} else {
		memcpy(box.shape + QP_MAX_RANK - output->rank, output->shape,
		       output->rank * sizeof(*box.shape));
		box.views[QP_FIRST] = box.views[QP_RESULT] = qp_dense_box(box.shape);
	}
	return box;
}

/* Whether the bytes of a copy's last axis follow on in the result, and in the input or repeat. */
static bool has_runs(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_copy *copy = &layer->copy;

	return copy->element_bytes == 1 ||
	       (copy->to.strides[QP_LAST_AXIS] == 1 &&
	        (copy->from.strides[QP_LAST_AXIS] == 1 || qp_layer_fills(graph, layer)));
}

bool qp_copies_bytes(const struct qp_graph *graph, const struct qp_layer *layer)
{
	return has_runs(graph, layer) || layer->copy.shape[0] == 1;
}

/* Drops the first axis, and adds a last one that holds a single element. */
static void add_element_axis(struct qp_box *box)
{
	memmove(box->shape, box->shape + 1, QP_LAST_AXIS * sizeof(*box->shape));
	box->shape[QP_LAST_AXIS] = 1;
	for (enum qp_role role = QP_FIRST; role <= QP_RESULT; role += QP_RESULT) {
		int32_t *strides = box->views[role].strides;

		memmove(strides, strides + 1, QP_LAST_AXIS * sizeof(*strides));
		strides[QP_LAST_AXIS] = 1;
	}
}

struct qp_box qp_step_box(const struct qp_step *step)
{
	const bool copies = step->layer->kernel == QP_COPY;
	struct qp_box box = box_of_elements(step);

	if (copies && !has_runs(step->graph, step->layer))
		add_element_axis(&box);
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++) {
		if (step->tensors[role] == QP_NO_TENSOR)
			continue;
		const int32_t bytes = (int32_t)qplug_type_bytes(qp_step_tensor(step, role)->type);
		struct qp_view *view = &box.views[role];

		box.element_bytes[role] = copies ? 1 : bytes;
		view->offset *= bytes;
		for (int axis = 0; axis < QP_MAX_RANK - copies; axis++)
			view->strides[axis] *= box.shape[axis] > 1 ? bytes : 0;
	}
	if (copies)
		box.shape[QP_LAST_AXIS] *= step->layer->copy.element_bytes;
	return box;
}

/* Each axis must either move by whole rows or, with all others of its kind, stay inside one. */
bool qp_box_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes)
{
	const struct qp_box box = qp_step_box(step);
	const struct qp_view *view = &box.views[role];
	int64_t first = view->offset % row_bytes, last = first;

	/* A gap could come between the two of a pair. */
	if (step->layer->kernel == QP_SOFTMAX)
		return false;
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		if (view->strides[axis] % row_bytes)
			*(view->strides[axis] < 0 ? &first : &last) +=
				(int64_t)(box.shape[axis] - 1) * view->strides[axis];
	return first >= 0 && last < row_bytes;
}
