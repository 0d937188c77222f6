/* A bilinear resize of 8-bit pixels that gives the same bytes as Pillow 13, on every CPU. */
#ifndef QP_LOADER_PICTURE_RESIZE_H
#define QP_LOADER_PICTURE_RESIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One direction of a resize: the part [from, to) of `in` pixels becomes `out` pixels. */
struct qp_resize_axis {
	size_t in, out;
	float from, to; /* Single precision, because Pillow's box is. */
};

struct qp_resize {
	struct qp_resize_axis x, y;
	size_t channels; /* Of both pictures, interleaved. */
	const uint8_t *in;
	size_t in_stride_bytes;
	uint8_t *out;
	size_t out_stride_bytes;
};

struct qp_span {
	size_t first, end;
};

/* The input pixels that a resize reads along this axis. */
struct qp_span qp_resize_span(const struct qp_resize_axis *axis);
/* Any thread. No size may be zero. Returns false if memory runs out. */
bool qp_resize(const struct qp_resize *resize);

#endif
