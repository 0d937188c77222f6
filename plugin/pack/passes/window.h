/* Questions about layers, and the padding of convolutions. */
#ifndef QP_PASSES_WINDOW_H
#define QP_PASSES_WINDOW_H

#include <string.h>

#include "plugin/pack/graph/graph.h"

static inline bool qp_is_convolution(const struct qp_layer *layer)
{
	return layer->kernel == QP_CONV || layer->kernel == QP_DEPTHWISE;
}

static inline bool qp_is_real_convolution(const struct qp_layer *layer)
{
	return layer->kernel == QP_REAL_CONV || layer->kernel == QP_REAL_DEPTHWISE;
}

static inline bool qp_is_real_pool(const struct qp_layer *layer)
{
	return layer->kernel == QP_REAL_AVERAGE_POOL || layer->kernel == QP_REAL_MAX_POOL;
}

/* Code for any type reads these of a float32 layer as those of its integer twin. */
_Static_assert(offsetof(struct qp_real_conv, window) == offsetof(struct qp_conv, window) &&
                       offsetof(struct qp_real_conv, groups) == offsetof(struct qp_conv, groups) &&
                       offsetof(struct qp_real_pool, window) == offsetof(struct qp_pool, window) &&
                       offsetof(struct qp_combine, shape) == offsetof(struct qp_binary, shape) &&
                       offsetof(struct qp_combine, a) == offsetof(struct qp_binary, a) &&
                       offsetof(struct qp_combine, b) == offsetof(struct qp_binary, b),
               "twins start alike");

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

/* Whether it is a constant all of whose bytes are the same. */
static inline bool qp_is_uniform(const struct qp_tensor *tensor)
{
	return tensor->data &&
	       !memcmp(tensor->data, (const uint8_t *)tensor->data + 1, tensor->bytes - 1);
}

/* Whether these strides walk a box in the order in which it lies in memory. */
static inline bool qp_is_dense(const int32_t shape[QP_MAX_RANK], const int32_t strides[QP_MAX_RANK])
{
	for (int32_t axis = QP_LAST_AXIS, stride = 1; axis >= 0; stride *= shape[axis--])
		if (shape[axis] > 1 && strides[axis] != stride)
			return false;
	return true;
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

/* The index of the weight of output channel c at tap `tap`, for channel k of its group. */
static inline int32_t qp_weight_index(const struct qp_layer *layer, int32_t c, int32_t tap,
                                      int32_t k)
{
	const struct qp_window *w = &layer->conv.window;

	if (layer->kernel == QP_DEPTHWISE || layer->kernel == QP_REAL_DEPTHWISE)
		return tap * w->out.channels + c;
	return (c * w->y.kernel * w->x.kernel + tap) * (w->in.channels / layer->conv.groups) + k;
}

/* That weight of a layer of integers, as stored. */
static inline int8_t qp_conv_weight(const struct qp_layer *layer, int32_t c, int32_t tap, int32_t k)
{
	return layer->conv.weights[qp_weight_index(layer, c, tap, k)];
}

/* The byte that stands for a convolution's padding. */
static inline int32_t qp_padding_byte(const struct qp_layer *layer)
{
	return qp_is_real_convolution(layer) ? 0 : layer->conv.in_zero;
}

/* Whether to multiply that is the same as to skip it. Zero times infinity is not zero. */
bool qp_padding_adds_nothing(const struct qp_layer *layer);

struct qp_real_bounds {
	float min, max;
};

/* Those that a layer of float32 clamps its results to. False, and infinite, if it has none. */
bool qp_layer_bounds(const struct qp_layer *layer, struct qp_real_bounds *bounds);

/* The sizes of the axes that a reduction folds, and of the rest. False unless those follow on. */
bool qp_reduction_lanes(const int32_t shape[QP_MAX_RANK], uint32_t reduced, struct qp_lanes *lanes);

/* False where padding would be far larger than the tensor. */
bool qp_border_is_modest(double bytes, double padded_rows, double padded_row_bytes);
bool qp_suits_border(const struct qp_layer *convolution);

#endif
