/* Exact changes to a graph that leave less work, or work that suits the tuned kernels. */
#ifndef QP_FUSED_REWRITE_H
#define QP_FUSED_REWRITE_H

#include "plugin/pack/graph.h"

/* A graph to change freely. It borrows the original's data. Close it with qp_graph_close(). */
struct qp_graph *qp_graph_clone(const struct qp_graph *graph);

/* An int8 tensor of this shape. Pointers to other tensors become invalid. */
int qp_graph_add_tensor(struct qp_graph *graph, int32_t batch, struct qp_extent extent);

/* Empties the graph's list of layers, to be filled again, and returns the old one. */
struct qp_layer *qp_graph_take_layers(struct qp_graph *graph, int *count);
void qp_graph_append(struct qp_graph *graph, const struct qp_layer *layer);

/* A copy on behalf of `owner` into the whole of a dense `output`. The caller sets copy.from. */
struct qp_layer qp_graph_copy(const struct qp_layer *owner, int input, int output,
                              const int32_t shape[QP_MAX_RANK]);

struct qp_use {
	/* The last layer that writes the tensor and the last that reads it, or -1. */
	int writer, reader;
	int reader_count;
	/* The binding that holds it, or -1. */
	int binding;
};

/* One for each tensor. */
struct qp_use *qp_graph_uses(struct qp_graph *graph);

static inline bool qp_is_convolution(const struct qp_layer *layer)
{
	return layer->kernel == QP_CONV || layer->kernel == QP_DEPTHWISE;
}

/* The cells that a window reads before the first of the input, and after the last. */
static inline int32_t qp_pad_before(struct qp_axis axis)
{
	return axis.pad > 0 ? axis.pad : 0;
}

static inline int32_t qp_pad_after(struct qp_axis axis, int32_t in, int32_t out)
{
	int32_t after =
		(out - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1 - axis.pad - in;

	return after > 0 ? after : 0;
}

static inline bool qp_window_pads(const struct qp_window *w)
{
	return qp_pad_before(w->y) || qp_pad_after(w->y, w->in.height, w->out.height) ||
	       qp_pad_before(w->x) || qp_pad_after(w->x, w->in.width, w->out.width);
}

/* The weight of output channel c at tap `tap`, for channel k of its group. */
static inline int8_t qp_conv_weight(const struct qp_layer *layer, int32_t c, int32_t tap, int32_t k)
{
	const struct qp_window *w = &layer->conv.window;

	if (layer->kernel == QP_DEPTHWISE)
		return layer->conv.weights[tap * w->out.channels + c];
	return layer->conv.weights[(c * w->y.kernel * w->x.kernel + tap) *
	                                   (w->in.channels / layer->conv.groups) +
	                           k];
}

/* False where padding would be far larger than the tensor. */
bool qp_border_is_modest(double bytes, double padded_rows, double padded_row_bytes);
bool qp_window_suits_border(const struct qp_window *window);

/* Folds padding into convolutions, and chains of tables into one. */
void qp_fold_layers(struct qp_graph *graph);

/*
 * Leaves two kinds of convolution: QP_CONV, and QP_DEPTHWISE with a multiplier of 1. Padding
 * becomes copies, and every mean is over the last axis but one.
 */
void qp_reduce_layer_kinds(struct qp_graph *graph);

/* Parts of that pass. Each appends the layers that stand for the one given. */
void qp_append_convolution(struct qp_graph *graph, struct qp_layer layer);
void qp_append_transposed(struct qp_graph *graph, const struct qp_layer *layer);

/* Removes channels that hold one value whatever the input, or that nothing depends on. */
void qp_prune_channels(struct qp_graph *graph);

#endif
