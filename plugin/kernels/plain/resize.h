/* Resizing of raw values, by tables of where each row and column comes from. */
#ifndef QP_PLAIN_RESIZE_H
#define QP_PLAIN_RESIZE_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/* Nearest neighbour reads only `low`. */
struct QP_UNPADDED qp_resizing {
	int32_t batch;
	struct qp_extent in, out;
	const struct qp_resize_tap *rows, *columns;
};

#define QP_RESIZING_FIELDS(FIELD, TABLE)                                                           \
	FIELD(batch) FIELD(in) FIELD(out) TABLE(rows, p->out.height) TABLE(columns, p->out.width)

static inline void qp_plain_resize_nearest(const struct qp_resizing *p, const void *in,
                                           void *output)
{
	struct qp_place at = { 0 };
	uint8_t *out = output;

	do {
		struct qp_place from = { at.n, p->rows[at.y].low, p->columns[at.x].low, at.c };

		*out++ = ((const uint8_t *)in)[qp_place_offset(p->in, from)];
	} while (qp_next_place(&at, p->batch, p->out));
}

/* The value between two columns of input row y, with 10 fraction bits. */
static inline int64_t qp_mix_columns(const struct qp_resizing *p, const int8_t *in,
                                     struct qp_place at, int32_t y)
{
	struct qp_resize_tap column = p->columns[at.x];
	struct qp_place low = { at.n, y, column.low, at.c }, high = { at.n, y, column.high, at.c };

	return in[qp_place_offset(p->in, low)] * (1024 - column.fraction) +
	       in[qp_place_offset(p->in, high)] * column.fraction;
}

static inline void qp_plain_resize_bilinear(const struct qp_resizing *p, const void *in,
                                            void *output)
{
	struct qp_place at = { 0 };
	int8_t *out = output;

	do {
		struct qp_resize_tap row = p->rows[at.y];
		int64_t mixed = qp_mix_columns(p, in, at, row.low) * (1024 - row.fraction) +
		                qp_mix_columns(p, in, at, row.high) * row.fraction;

		*out++ = (int8_t)qp_rounding_shift(mixed, 20);
	} while (qp_next_place(&at, p->batch, p->out));
}

/* As a tap, but `high` weighs a fraction that is a float. */
struct qp_real_tap {
	int32_t low, high;
	float fraction;
};

/* Bilinear, in float: on float32, or on int8 that stands for uint8. */
struct qp_real_resizing {
	int32_t batch;
	struct qp_extent in, out;
	enum qp_type type;
	const struct qp_real_tap *rows, *columns;
};

#define QP_REAL_RESIZING_FIELDS(FIELD, TABLE) QP_RESIZING_FIELDS(FIELD, TABLE) FIELD(type)

static inline float qp_resize_value(enum qp_type type, const void *in, int32_t index)
{
	return type == QP_FLOAT32 ? qp_load_f32(in, index)
	                          : (float)(((const int8_t *)in)[index] - INT8_MIN);
}

static inline void qp_plain_resize_real(const struct qp_real_resizing *p, const void *in, void *out)
{
	const struct qp_extent pixels = { p->out.height, p->out.width, 1 };
	const enum qp_type type = p->type;
	const int32_t channels = p->in.channels;
	struct qp_place at = { 0 };
	int32_t next = 0;

	do {
		const struct qp_real_tap y = p->rows[at.y], x = p->columns[at.x];
		const int32_t top = qp_place_offset(p->in, (struct qp_place){ at.n, y.low, 0, 0 });
		const int32_t bottom =
			qp_place_offset(p->in, (struct qp_place){ at.n, y.high, 0, 0 });
		const int32_t left = x.low * channels, right = x.high * channels;

		for (int32_t c = 0; c < channels; c++, next++) {
			const float mixed = qp_resize_value(type, in, top + left + c) *
			                            (1 - y.fraction) * (1 - x.fraction) +
			                    qp_resize_value(type, in, bottom + left + c) *
			                            y.fraction * (1 - x.fraction) +
			                    qp_resize_value(type, in, top + right + c) *
			                            (1 - y.fraction) * x.fraction +
			                    qp_resize_value(type, in, bottom + right + c) *
			                            y.fraction * x.fraction;

			if (type == QP_FLOAT32)
				qp_store_real(out, next, mixed + 0.0f);
			else
				qp_store(QP_INT8, out, next, (int32_t)(mixed + 0.5f) + INT8_MIN);
		}
	} while (qp_next_place(&at, p->batch, pixels));
}

#endif
