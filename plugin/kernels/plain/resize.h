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

#endif
