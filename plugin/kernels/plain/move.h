/* Kernels that move elements without changing them. */
#ifndef QP_PLAIN_MOVE_H
#define QP_PLAIN_MOVE_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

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
			qp_move_bytes(&out[to + i * to_step], &in[from + i * from_step], size);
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

/*
 * Inputs: the values, [batch][outer][sizes...][run], and indices, [batch][count][index_rank]. The
 * output is [batch][outer][count][run]. An index outside its axis counts as the nearest inside.
 */
struct qp_gather {
	int32_t batch, outer, count, run_bytes;
	int32_t index_rank, sizes[QP_MAX_RANK];
	enum qp_type index_type;
};

/* clang-format off */
#define QP_GATHER_FIELDS(FIELD, TABLE) \
	FIELD(batch) FIELD(outer) FIELD(count) FIELD(run_bytes) FIELD(index_rank) FIELD(sizes) \
	FIELD(index_type)
/* clang-format on */

static inline void qp_plain_gather(const struct qp_gather *p, const void *values,
                                   const void *indices, void *output)
{
	uint8_t *out = output;

	for (int32_t row = 0; row < p->batch * p->outer; row++) {
		int32_t next = row / p->outer * p->count * p->index_rank;

		for (int32_t i = 0; i < p->count; i++, out += p->run_bytes) {
			int32_t run = row;

			for (int32_t axis = 0; axis < p->index_rank; axis++)
				run = run * p->sizes[axis] +
				      qp_clamp(qp_load(p->index_type, indices, next++), 0,
				               p->sizes[axis] - 1);
			qp_move_bytes(out, &((const uint8_t *)values)[run * p->run_bytes],
			              p->run_bytes);
		}
	}
}

/* Inputs: a tensor, a box to write over it, and where the box starts along the last `rank` axes. */
struct qp_update {
	struct qp_copy box;
	int32_t bytes, rank;
	/* The last start at which the box still fits. */
	int32_t latest[QP_MAX_RANK];
	enum qp_type index_type;
};

/* clang-format off */
#define QP_UPDATE_FIELDS(FIELD, TABLE) \
	FIELD(box.element_bytes) FIELD(box.shape) FIELD(box.from.offset) FIELD(box.from.strides) \
	FIELD(box.to.offset) FIELD(box.to.strides) FIELD(bytes) FIELD(rank) FIELD(latest) \
	FIELD(index_type)
/* clang-format on */

static inline void qp_plain_update(const struct qp_update *p, const void *in, const void *box,
                                   const void *start, void *out)
{
	struct qp_copy copy = p->box;

	for (int32_t i = 0; i < p->rank; i++)
		copy.to.offset += qp_clamp(qp_load(p->index_type, start, i), 0, p->latest[i]) *
		                  copy.to.strides[QP_MAX_RANK - p->rank + i];
	qp_move_bytes(out, in, p->bytes);
	qp_plain_copy(&copy, box, out);
}

#endif
