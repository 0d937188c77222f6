/*
 * What the tuned kernels' parameters share. The packer writes parameters as constants, and the
 * compiler specialises the kernel on them. Strides and sizes count bytes.
 *
 * A kernel's header starts with its parameters, which is all that the packer sees of it. The rest
 * needs a CPU path's header from plugin/kernels/vector/, which defines VEC_BYTES.
 */
#ifndef QP_TUNED_PARAMS_H
#define QP_TUNED_PARAMS_H

#include <stdint.h>

#include "plugin/kernels/common/params.h"
#include "plugin/kernels/tuned/pieces.h"

/* A unit is one vector of output bytes. It is made from this many vectors of 32-bit sums. */
#define QP_UNIT_VECTORS 4
/* Shuffles work on lanes of this many sums. */
#define QP_LANE_WORDS 4

#define QP_MAX_TILE_PIXELS 12
#define QP_MAX_TILE_VECTORS 8
#define QP_MAX_TILE_ROWS 8
#define QP_MAX_LOOPS QP_MAX_RANK

/* Turns a model's int8 into the unsigned byte x + 128. */
#define QP_TO_UNSIGNED 0x80

/* A kernel may read this far past the end of a tensor in scratch. It ignores what it finds. */
#define QP_OVERREAD_BYTES 256

/* Ways from a sum to a byte. The packer picks a float way only where it has proved it exact. */
enum qp_method {
	/* The reference's two roundings. */
	QP_BY_INTEGERS = 1,
	/* The bias makes the sum the bits of a float; one multiply-add leaves the result's bits. */
	QP_BY_FLOAT_BITS = 2,
	/* Convert, multiply, add an offset with the sum's sign, truncate. */
	QP_BY_SIGNED_FLOAT = 4,
};

/* The bits of 1.5 * 2^23, which stands for a result of 0 under QP_BY_FLOAT_BITS. */
#define QP_ZERO_BITS 0x4b400000

/* For each vector of sums, a unit's scales hold a vector of each of these. */
enum qp_scale_field {
	QP_FIELD_BIAS,
	QP_FIELD_MULTIPLIER,
	/* A float's offset, or an integer's right shift. */
	QP_FIELD_OFFSET,
	/* Only in a layer with exceptions: the one sum that has to count as the next. */
	QP_FIELD_EXCEPTION,
};

#define QP_FIELD_COUNT(out) (QP_FIELD_EXCEPTION + !!(out)->exceptions)

/* The table of scales holds each unit's fields, and then each unit's method in one byte. */
struct qp_tuned_output {
	/* In the path's own encoding. `xor_mask` turns that into the output tensor's. */
	int32_t zero, min, max, xor_mask;
	/* The methods in use: QP_BY_INTEGERS, at most one other, or both. */
	int32_t methods;
	int32_t unit_bytes, methods_offset;
	/* A bit for each vector that, in some unit, has an exception. */
	int32_t exceptions;
	/* Whether some result of QP_BY_FLOAT_BITS could overflow 16 bits. */
	int32_t overflows;
	/* Whether some right shift is negative. */
	int32_t shifts_left;
};

struct qp_loop {
	int32_t count, in_stride, out_stride;
};

#define QP_MAX_TUNED_INPUTS 4
#define QP_MAX_TUNED_OUTPUTS 3

/* The addresses of one call. */
struct qp_operands {
	const uint8_t *in[QP_MAX_TUNED_INPUTS];
	uint8_t *out[QP_MAX_TUNED_OUTPUTS];
	const uint8_t *weights, *scales;
	/* The call does share `part` of `parts`. */
	int32_t part, parts;
};

#endif
