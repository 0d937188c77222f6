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

/* CPUs differ in which NaN an operation makes, so every NaN is stored as one and the same. */
static inline void qp_store_real(void *buffer, int32_t index, float value)
{
	if (value == value)
		qp_store_f32(buffer, index, value);
	else
		qp_store_i32(buffer, index, 0x7fc00000);
}

struct __attribute__((packed, may_alias)) qp_half_word {
	int16_t integer;
};

struct __attribute__((packed, may_alias)) qp_double_word {
	int64_t integer;
};

/* An element of any type but float32. */
static inline int64_t qp_load(enum qp_type type, const void *buffer, int32_t index)
{
	switch (type) {
	case QP_INT8:
		return ((const int8_t *)buffer)[index];
	case QP_INT16:
		return ((const struct qp_half_word *)buffer)[index].integer;
	case QP_INT32:
		return qp_load_i32(buffer, index);
	case QP_INT64:
		return ((const struct qp_double_word *)buffer)[index].integer;
	case QP_BOOL:
		return ((const uint8_t *)buffer)[index] != 0;
	default:
		return ((const uint8_t *)buffer)[index];
	}
}

/* Keeps the low bytes of a value that is out of range. */
static inline void qp_store(enum qp_type type, void *buffer, int32_t index, int64_t value)
{
	if (type == QP_INT16)
		((struct qp_half_word *)buffer)[index].integer = (int16_t)value;
	else if (type == QP_INT32)
		qp_store_i32(buffer, index, (int32_t)value);
	else if (type == QP_INT64)
		((struct qp_double_word *)buffer)[index].integer = value;
	else
		((uint8_t *)buffer)[index] = type == QP_BOOL ? value != 0 : (uint8_t)value;
}

/* An element of any type. It is exact but for an int64 beyond 2^53. */
static inline double qp_load_number(enum qp_type type, const void *buffer, int32_t index)
{
	return type == QP_FLOAT32 ? qp_load_f32(buffer, index)
	                          : (double)qp_load(type, buffer, index);
}

/* All of int8 or int16, around a zero point. */
static inline struct qp_range qp_range_of(enum qp_type type, int32_t zero)
{
	return type == QP_INT16 ? (struct qp_range){ zero, INT16_MIN, INT16_MAX }
	                        : (struct qp_range){ zero, INT8_MIN, INT8_MAX };
}

static inline void qp_move_bytes(void *to, const void *from, int32_t count)
{
	for (int32_t i = 0; i < count; i++)
		((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

/* One element of a batch of pictures. */
struct qp_place {
	int32_t n, y, x, c;
};

/* The pixels of a window that lie inside a picture. The ends are one past the last. */
struct qp_cut_window {
	int32_t top, bottom, left, right;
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
