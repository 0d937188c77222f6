/* What each plain kernel needs to know. Tensors are dense and row-major; pictures are NHWC. */
#ifndef QP_PLAIN_PARAMS_H
#define QP_PLAIN_PARAMS_H

#include <stdint.h>

#define QP_MAX_RANK 6
#define QP_BYTE_VALUES 256

/* The real factor multiplier * 2^(exponent - 31). */
struct qp_rescale {
	int32_t multiplier, exponent;
};

/* The output's zero point, and the bounds that its fused activation leaves. */
struct qp_range {
	int32_t zero, min, max;
};

struct qp_extent {
	int32_t height, width, channels;
};

/* Tap j of output o reads input o * stride - pad + j * dilation. */
struct qp_axis {
	int32_t kernel, stride, dilation, pad;
};

struct qp_window {
	int32_t batch;
	struct qp_extent in, out;
	struct qp_axis y, x;
};

/*
 * Weights are [out][ky][kx][in / groups], or [ky][kx][out] for a depthwise convolution, whose
 * groups equal its input channels. Bias and rescales hold one entry for each output channel.
 * A fully connected layer is a 1x1 convolution over a picture one row high.
 */
struct qp_conv {
	struct qp_window window;
	int32_t groups;
	int32_t in_zero;
	struct qp_range out;
	const int8_t *weights;
	const int32_t *bias;
	const struct qp_rescale *rescales;
};

struct qp_pool {
	struct qp_window window;
	struct qp_range out;
};

/* Sums the axes whose bit is set in `reduced`. The rescale includes the division by their size. */
struct qp_mean {
	int32_t shape[QP_MAX_RANK];
	uint32_t reduced;
	int32_t in_zero, out_zero;
	struct qp_rescale rescale;
};

/* One side of a two-input operator. A stride counts elements; 0 broadcasts. */
struct qp_operand {
	int32_t strides[QP_MAX_RANK];
	int32_t zero;
	struct qp_rescale rescale;
};

/* Here and below, a shape is padded to QP_MAX_RANK with leading ones. */
struct qp_binary {
	int32_t shape[QP_MAX_RANK];
	struct qp_operand a, b;
	struct qp_rescale rescale;
	struct qp_range out;
};

/* Any function of one byte: out[i] = table[in[i]], both read as unsigned. */
struct qp_lookup {
	int32_t count;
	const uint8_t *table;
};

/* exponentials[d] belongs to an element that is d below its row's maximum. */
struct qp_softmax {
	int32_t rows, depth;
	const int32_t *exponentials;
};

/* Between float32 and int8. */
struct qp_convert {
	int32_t count;
	float scale;
	int32_t zero;
};

/* The input is [outer][depth][inner]; the output holds indices of `index_bytes` along depth. */
struct qp_arg_max {
	int32_t outer, depth, inner;
	int32_t index_bytes;
};

/* Where a box of elements lies in a tensor. Strides may be zero or negative. */
struct qp_view {
	int32_t offset;
	int32_t strides[QP_MAX_RANK];
};

/* Moves a box of elements: a slice, a transpose, a tiling or one part of a concatenation. */
struct qp_copy {
	int32_t element_bytes;
	int32_t shape[QP_MAX_RANK];
	struct qp_view from, to;
};

struct qp_pad {
	int32_t shape[QP_MAX_RANK];
	int32_t before[QP_MAX_RANK], after[QP_MAX_RANK];
	int32_t value;
};

/* One output row or column: it mixes two of the input's, and `high` weighs fraction / 1024. */
struct qp_sample {
	int32_t low, high, fraction;
};

/* Nearest neighbour reads only `low`. */
struct qp_resize {
	int32_t batch;
	struct qp_extent in, out;
	const struct qp_sample *rows, *columns;
};

#endif
