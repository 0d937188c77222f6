/* Questions about layers, and the padding of convolutions. */
#ifndef QP_PASSES_WINDOW_H
#define QP_PASSES_WINDOW_H

#include "plugin/pack/graph/graph.h"

static inline bool qp_is_convolution(const struct qp_layer *layer)
{
	return layer->kernel == QP_CONV || layer->kernel == QP_DEPTHWISE;
}

/* Those of two inputs that have a tuned kernel. */
static inline bool qp_is_binary(const struct qp_layer *layer)
{
	const enum qp_kernel_id kernel = layer->kernel;

	return kernel == QP_ADD || kernel == QP_SUB || kernel == QP_MUL || kernel == QP_MAXIMUM ||
	       kernel == QP_MINIMUM || kernel == QP_PRELU;
}

static inline bool qp_is_pool(const struct qp_layer *layer)
{
	return layer->kernel == QP_AVERAGE_POOL || layer->kernel == QP_UNSIGNED_AVERAGE_POOL ||
	       layer->kernel == QP_MAX_POOL;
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

/* The weight of output channel c at tap `tap`, for channel k of its group, as stored. */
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

#endif
