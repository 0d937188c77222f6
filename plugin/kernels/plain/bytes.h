/* Finding elements in buffers of any alignment. */
#ifndef QP_PLAIN_BYTES_H
#define QP_PLAIN_BYTES_H

#include "plugin/kernels/common/params.h"

union __attribute__((packed, may_alias)) qp_word {
	int32_t integer;
	float real;
};

static inline int32_t qp_load_i32(const void *buffer, int32_t index)
{
	return ((const union qp_word *)buffer)[index].integer;
}

static inline void qp_store_i32(void *buffer, int32_t index, int32_t value)
{
	((union qp_word *)buffer)[index].integer = value;
}

static inline float qp_load_f32(const void *buffer, int32_t index)
{
	return ((const union qp_word *)buffer)[index].real;
}

static inline void qp_store_f32(void *buffer, int32_t index, float value)
{
	((union qp_word *)buffer)[index].real = value;
}

/* One element of a batch of pictures. */
struct qp_place {
	int32_t n, y, x, c;
};

static inline int32_t qp_place_offset(struct qp_extent extent, struct qp_place at)
{
	return ((at.n * extent.height + at.y) * extent.width + at.x) * extent.channels + at.c;
}

/* Steps through the places in memory order. Returns 0 after the last. */
static inline int qp_next_place(struct qp_place *at, int32_t batch, struct qp_extent extent)
{
	if (++at->c < extent.channels)
		return 1;
	at->c = 0;
	if (++at->x < extent.width)
		return 1;
	at->x = 0;
	if (++at->y < extent.height)
		return 1;
	at->y = 0;
	return ++at->n < batch;
}

#define QP_LAST_AXIS (QP_MAX_RANK - 1)

static inline int32_t qp_box_offset(const int32_t *at, const int32_t *strides)
{
	int32_t offset = 0;

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		offset += at[axis] * strides[axis];
	return offset;
}

/* Steps through a box along its first `axes` axes. Returns 0 once `at` is back at the start. */
static inline int qp_box_next(int32_t *at, const int32_t *shape, int axes)
{
	while (axes--) {
		if (++at[axes] < shape[axes])
			return 1;
		at[axes] = 0;
	}
	return 0;
}

#endif
