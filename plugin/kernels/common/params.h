/* What the parameters of plain and tuned kernels are made of. Pictures are NHWC. */
#ifndef QP_COMMON_PARAMS_H
#define QP_COMMON_PARAMS_H

#include <stdint.h>

#define QP_MAX_RANK 6
#define QP_BYTE_VALUES 256

/* How far a sum's terms, of int8 or int16, are shifted up before they are brought to one scale. */
#define QP_ADD_SHIFT 20
#define QP_ADD_SHIFT_16 15

/* Numbered as enum qplug_type, whose header is not freestanding. A field left out means int8. */
enum qp_type {
	QP_INT8,
	QP_UINT8,
	QP_INT32,
	QP_INT64,
	QP_FLOAT32,
	QP_INT16,
	QP_BOOL,
};

/*
 * A struct of parameters is followed by a list of its fields, from which the packer prints it.
 * FIELD(name) is a float, or 32-bit integers in any grouping. TABLE(name, count) points to
 * constants, whose count may use `p`, the struct. The packer compiles only if the list covers every
 * byte, so a struct that would have padding around a pointer is marked with this.
 */
#define QP_UNPADDED __attribute__((packed, aligned(4)))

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

#define QP_WINDOW_FIELDS(FIELD)                                                                    \
	FIELD(window.batch) FIELD(window.in) FIELD(window.out) FIELD(window.y) FIELD(window.x)

/* What a kernel costs, beyond one visit to each element of its operands. */
struct qp_cost {
	uint64_t weights, macs;
	/* If not 0, a bound on all its work, in place of the visits and the multiply-accumulates.
	 */
	double operations_per_output;
};

/* One output row or column: it mixes two of the input's, and `high` weighs fraction / 1024. */
struct qp_resize_tap {
	int32_t low, high, fraction;
};

#endif
