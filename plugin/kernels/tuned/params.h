/*
 * What each tuned kernel needs to know. The packer writes these as constants, and the compiler
 * specialises the kernel on them. Steps and sizes count bytes.
 */
#ifndef QP_TUNED_PARAMS_H
#define QP_TUNED_PARAMS_H

#include <stdint.h>

#include "plugin/kernels/plain/params.h"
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
enum qp_field {
	QP_FIELD_BIAS,
	QP_FIELD_MULTIPLIER,
	/* A float's offset, or an integer's right shift. */
	QP_FIELD_OFFSET,
	/* Only in a layer with exceptions: the one sum that has to count as the next. */
	QP_FIELD_EXCEPTION,
};

#define QP_FIELD_COUNT(out) (QP_FIELD_EXCEPTION + !!(out)->exceptions)

/* The table of scales holds each unit's fields, and then each unit's method in one byte. */
struct qp_output {
	/* In the path's own encoding. `flip` turns that into the output tensor's. */
	int32_t zero, min, max, flip;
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
	int32_t count, in_step, out_step;
};

/* The output channels that one tile takes. The tile is `pixels` by `vectors`. */
struct qp_panel {
	int32_t count, channels, vectors, pixels;
};

/*
 * Weights are [group][panel][tap row][tap column][depth][vector], where a step of depth takes
 * `split` words of input. Each word of a sum takes one of those words, so `split` neighbours make
 * one channel. With `pixel_words`, one column stands for all the pixels that fit a unit.
 */
struct qp_tuned_conv {
	struct qp_loop images, rows, columns, groups, tap_rows, tap_columns;
	int32_t depth, split;
	/* Independent sums that take turns along the depth, to hide the multiplier's latency. */
	int32_t chains;
	/* A sum's words for each pixel, the step between pixels, and a last partial column. */
	int32_t pixel_words, pixel_step, last_bytes;
	/* Narrow pixels that follow on in the output are stored this many to a unit. */
	int32_t packed_pixels;
	struct qp_panel full, rest;
	/* All panels pass over this many rows before the next, while they are in the cache. */
	int32_t band_rows;
	/* Threads share out panels rather than rows. */
	int32_t share_panels;
	struct qp_output out;
};

/* The bytes from the first word of a unit's first pixel to the end of that of its last. */
#define QP_PIXELS_REACH(conv, vector_bytes)                                                        \
	(((vector_bytes) / 4 / (conv)->pixel_words - 1) * (int64_t)(conv)->pixel_step + 4)

/*
 * A row is taken as spans of `span_pixels` pixels, and a span as units. The last of each, and the
 * last tile of rows, step back to end with the tensor. Weights are
 * [unit][half][tap row][four tap columns][2 vectors].
 */
struct qp_tuned_depthwise {
	struct qp_loop images, rows, columns, tap_rows, tap_columns;
	int32_t tile_rows, span_pixels;
	/* Output rows are this many tap rows apart, if a tile has more than one. */
	int32_t stride;
	/* If not 0, a unit takes every other run of this many input bytes. */
	int32_t run_bytes;
	/* Whether a span is one unit, and the taps of each half lie within two vectors. */
	int32_t gathers;
	struct qp_output out;
};

enum qp_map_operation {
	QP_MAP_MOVE,
	/* Three planes, `offset` apart, to pixels of three bytes. */
	QP_MAP_INTERLEAVE,
	QP_MAP_LOOKUP,
	/* Softmax of two classes: by their distance, from a table for each of them. */
	QP_MAP_PAIRS,
	QP_MAP_QUANTIZE,
	QP_MAP_DEQUANTIZE,
	/* (a * a.multiplier + b * b.multiplier + offset) >> shift, where proved exact. */
	QP_MAP_LINEAR,
	QP_MAP_ADD,
	QP_MAP_SUB,
	QP_MAP_MUL,
	QP_MAP_PRELU,
	QP_MAP_MAXIMUM,
	QP_MAP_MINIMUM,
};

struct qp_map_input {
	int32_t steps[QP_MAX_LOOPS];
	/* Whether one element stands for the whole run. */
	int32_t repeats;
	/* Turns its bytes into unsigned ones, whose zero point is `zero`. */
	int32_t flip, zero;
	struct qp_rescale rescale;
};

/* An elementwise operation on runs of `run` elements, under loops listed outermost first. */
struct qp_tuned_map {
	enum qp_map_operation operation;
	int32_t counts[QP_MAX_LOOPS], out_steps[QP_MAX_LOOPS];
	int32_t run;
	struct qp_map_input a, b;
	int32_t offset, shift;
	/* The bits of a float tensor's scale. */
	int32_t scale_bits;
	struct qp_output out;
};

/* Up to here, a rounded sum is a float, and its quotient never rounds up to a whole number. */
#define QP_MAX_DIVISOR 32768

enum qp_pool_operation {
	QP_POOL_MAXIMUM,
	QP_POOL_AVERAGE,
	/* The sum, through the table of scales. */
	QP_POOL_MEAN,
};

/* The loops' input steps are those of one input row or column. */
struct qp_tuned_pool {
	enum qp_pool_operation operation;
	struct qp_loop images, rows, columns;
	struct qp_extent in;
	struct qp_axis y, x;
	/* Turns the input's bytes into unsigned ones. */
	int32_t in_flip;
	struct qp_output out;
};

/* The rows' input step is that of one input row. */
struct qp_tuned_resize {
	struct qp_loop images, rows;
	int32_t columns, channels;
	/* Bilinear, rather than nearest. */
	int32_t mixes;
	/* Turns the input's bytes into unsigned ones. */
	int32_t in_flip;
	struct qp_output out;
};

/* The padding around a tensor: before its first row, in the gap after each, and after the last. */
struct qp_tuned_border {
	/* From the address of the result to the tensor's first element. */
	int32_t origin;
	int32_t before, rows, row_bytes, gap, after;
	int32_t value;
};

/* The addresses of one call. */
struct qp_operands {
	const uint8_t *a, *b;
	uint8_t *out;
	const uint8_t *weights, *scales;
	/* The call does share `part` of `parts`. */
	int32_t part, parts;
};

#endif
