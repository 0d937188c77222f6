#include "plugin/pack/fused/family.h"

#include <string.h>

#include "plugin/kernels/tuned/params.h"
#include "plugin/pack/fused/rewrite.h"

/* Offsets into a layer's tables must fit 32 bits, however much of each vector stays empty. */
static bool suits_tiles(const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	const int32_t depth = w->in.channels / layer->conv.groups;
	const double empty =
		layer->kernel == QP_DEPTHWISE ? QP_MAX_SPAN_BYTES : 64.0 * layer->conv.groups;
	const double channel_bytes = 2.0 * w->y.kernel * w->x.kernel * (depth + 16) + 16;

	/* A border surrounds one picture. */
	if (w->batch > 1 && qp_window_pads(w))
		return false;
	return qp_window_suits_border(w) && (w->out.channels + empty) * channel_bytes < INT32_MAX;
}

enum qp_family qp_layer_family(const struct qp_layer *layer)
{
	struct qp_window window;

	switch (layer->kernel) {
	case QP_CONV:
		return suits_tiles(layer) ? QP_FAMILY_CONV : QP_FAMILY_PLAIN;
	case QP_DEPTHWISE:
		return suits_tiles(layer) ? QP_FAMILY_DEPTHWISE : QP_FAMILY_PLAIN;
	case QP_AVERAGE_POOL:
		window = layer->pool.window;
		return (int64_t)window.y.kernel * window.x.kernel <= QP_MAX_DIVISOR
		               ? QP_FAMILY_POOL
		               : QP_FAMILY_PLAIN;
	case QP_MAX_POOL:
	case QP_MEAN:
		return QP_FAMILY_POOL;
	case QP_RESIZE_NEAREST:
	case QP_RESIZE_BILINEAR:
		return QP_FAMILY_RESIZE;
	case QP_SOFTMAX:
		return layer->softmax.depth == 2 ? QP_FAMILY_MAP : QP_FAMILY_PLAIN;
	case QP_COPY:
		return layer->copy.element_bytes == 1 ? QP_FAMILY_MAP : QP_FAMILY_PLAIN;
	case QP_ADD:
	case QP_SUB:
	case QP_MUL:
	case QP_MAXIMUM:
	case QP_MINIMUM:
	case QP_PRELU:
	case QP_LOOKUP:
	case QP_QUANTIZE:
	case QP_DEQUANTIZE:
		return QP_FAMILY_MAP;
	default:
		return QP_FAMILY_PLAIN;
	}
}

bool qp_is_tiled(const struct qp_layer *layer)
{
	return qp_is_convolution(layer) && suits_tiles(layer);
}

int qp_layer_tensor(const struct qp_layer *layer, enum qp_role role)
{
	if (role == QP_RESULT)
		return layer->output;
	return (int)role < qp_layer_input_count(layer) ? layer->inputs[role] : QP_NO_TENSOR;
}

struct qp_box qp_layer_box(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_tensor *output = &graph->tensors[layer->output];
	struct qp_box box = { .shape = { 1, 1, 1, 1, 1, 1 } };

	if (layer->kernel == QP_COPY) {
		memcpy(box.shape, layer->copy.shape, sizeof(box.shape));
		box.views[QP_FIRST] = layer->copy.from;
		box.views[QP_RESULT] = layer->copy.to;
	} else if (qp_layer_input_count(layer) == 2) {
		memcpy(box.shape, layer->binary.shape, sizeof(box.shape));
		memcpy(box.views[QP_FIRST].strides, layer->binary.a.strides, sizeof(box.shape));
		memcpy(box.views[QP_SECOND].strides, layer->binary.b.strides, sizeof(box.shape));
		box.views[QP_RESULT] = qp_dense_box(box.shape);
	} else if (layer->kernel == QP_SOFTMAX) {
		box.shape[QP_MAX_RANK - 1] = (int32_t)output->bytes;
		box.views[QP_FIRST] = box.views[QP_RESULT] = qp_dense_box(box.shape);
	} else {
		memcpy(box.shape + QP_MAX_RANK - output->rank, output->shape,
		       output->rank * sizeof(*box.shape));
		box.views[QP_FIRST] = box.views[QP_RESULT] = qp_dense_box(box.shape);
	}
	return box;
}

struct qp_window qp_layer_window(const struct qp_layer *layer)
{
	const int32_t *mean = layer->mean.shape + 3;

	if (layer->kernel == QP_MEAN)
		return (struct qp_window){ mean[0],
			                   { 1, mean[1], mean[2] },
			                   { 1, 1, mean[2] },
			                   { 1, 1, 1, 0 },
			                   { mean[1], 1, 1, 0 } };
	if (qp_layer_family(layer) == QP_FAMILY_RESIZE)
		return (struct qp_window){ .batch = layer->resize.batch,
			                   layer->resize.in,
			                   layer->resize.out };
	return qp_is_convolution(layer) ? layer->conv.window : layer->pool.window;
}

/* Each axis must either move by whole rows or, with all others of its kind, stay inside one. */
static bool box_allows_gaps(const struct qp_box *box, enum qp_role role, int32_t row_bytes)
{
	const struct qp_view *view = &box->views[role];
	int64_t first = view->offset % row_bytes, last = first;

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		if (view->strides[axis] % row_bytes)
			*(view->strides[axis] < 0 ? &first : &last) +=
				(int64_t)(box->shape[axis] - 1) * view->strides[axis];
	return first >= 0 && last < row_bytes;
}

bool qp_layer_allows_gaps(const struct qp_graph *graph, const struct qp_layer *layer,
                          enum qp_role role, int32_t row_bytes)
{
	enum qp_family family = qp_layer_family(layer);

	if (family == QP_FAMILY_PLAIN)
		return false;
	if (graph->tensors[qp_layer_tensor(layer, role)].bytes == (size_t)row_bytes)
		return true;
	/* A gap could come between the two of a pair. */
	if (layer->kernel == QP_SOFTMAX)
		return false;
	if (family == QP_FAMILY_MAP) {
		struct qp_box box = qp_layer_box(graph, layer);

		return box_allows_gaps(&box, role, row_bytes);
	}
	struct qp_window window = qp_layer_window(layer);
	struct qp_extent extent = role == QP_RESULT ? window.out : window.in;

	return window.batch == 1 && extent.width * extent.channels == row_bytes;
}
