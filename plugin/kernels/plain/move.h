/* Kernels that move elements without changing them. */
#ifndef QP_PLAIN_MOVE_H
#define QP_PLAIN_MOVE_H

#include "plugin/kernels/plain/bytes.h"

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

/* clang-format off */
#define QP_COPY_FIELDS(FIELD, TABLE) \
	FIELD(element_bytes) FIELD(shape) FIELD(from.offset) FIELD(from.strides) \
	FIELD(to.offset) FIELD(to.strides)
/* clang-format on */

struct qp_pad {
	int32_t shape[QP_MAX_RANK];
	int32_t before[QP_MAX_RANK], after[QP_MAX_RANK];
	int32_t value;
};

#define QP_PAD_FIELDS(FIELD, TABLE) FIELD(shape) FIELD(before) FIELD(after) FIELD(value)

static inline void qp_plain_copy(const struct qp_copy *p, const void *input, void *output)
{
	const int32_t size = p->element_bytes;
	const int32_t from_step = p->from.strides[QP_LAST_AXIS] * size,
		      to_step = p->to.strides[QP_LAST_AXIS] * size;
	const uint8_t *in = input;
	uint8_t *out = output;
	int32_t at[QP_MAX_RANK] = { 0 };

	do {
		int32_t from = (p->from.offset + qp_box_offset(at, p->from.strides)) * size;
		int32_t to = (p->to.offset + qp_box_offset(at, p->to.strides)) * size;

		for (int32_t i = 0; i < p->shape[QP_LAST_AXIS]; i++)
			for (int32_t byte = 0; byte < size; byte++)
				out[to + i * to_step + byte] = in[from + i * from_step + byte];
	} while (qp_box_next(at, p->shape, QP_LAST_AXIS));
}

/* Elements are bytes. */
static inline void qp_plain_pad(const struct qp_pad *p, const void *in, void *out)
{
	struct qp_copy copy;
	int32_t in_count = 1, out_count = 1;

	copy.element_bytes = 1;
	copy.from.offset = copy.to.offset = 0;
	for (int axis = QP_LAST_AXIS; axis >= 0; axis--) {
		copy.shape[axis] = p->shape[axis];
		copy.from.strides[axis] = in_count;
		copy.to.strides[axis] = out_count;
		copy.to.offset += p->before[axis] * out_count;
		in_count *= p->shape[axis];
		out_count *= p->before[axis] + p->shape[axis] + p->after[axis];
	}
	for (int32_t i = 0; i < out_count; i++)
		((uint8_t *)out)[i] = (uint8_t)p->value;
	qp_plain_copy(&copy, in, out);
}

#endif
