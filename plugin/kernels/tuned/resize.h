/* Resizing, a unit of channels at a time. It reads nothing outside its input. */
#ifndef QP_TUNED_RESIZE_H
#define QP_TUNED_RESIZE_H

#include "plugin/kernels/tuned/params.h"

/* The rows' input stride is that of one input row. */
struct qp_tuned_resize {
	struct qp_loop images, rows;
	int32_t columns, channels;
	/* Bilinear, rather than nearest. */
	int32_t mixes;
	/* Turns the input's bytes into unsigned ones. */
	int32_t in_xor;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_RESIZE_FIELDS(FIELD, TABLE) \
	FIELD(images) FIELD(rows) FIELD(columns) FIELD(channels) FIELD(mixes) FIELD(in_xor) \
	FIELD(out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"

QP_INLINE vec qp_resize_load(const struct qp_tuned_resize *p, const uint8_t *in, int32_t y,
                             int32_t x)
{
	return vec_load_part(in + y * p->rows.in_stride + x * p->channels,
	                     qp_min(p->channels, VEC_BYTES)) ^
	       vec_splat_byte(p->in_xor);
}

/* Adds 10 fraction bits. */
QP_INLINE vec qp_resize_mix(vec low, vec high, int32_t fraction)
{
	return low * 1024 + (high - low) * fraction;
}

QP_INLINE vec qp_resize_unit(const struct qp_tuned_resize *p, const uint8_t *in,
                             struct qp_resize_tap y, struct qp_resize_tap x)
{
	const vec corners[] = { qp_resize_load(p, in, y.low, x.low),
		                qp_resize_load(p, in, y.low, x.high),
		                qp_resize_load(p, in, y.high, x.low),
		                qp_resize_load(p, in, y.high, x.high) };
	vec words[QP_UNIT_VECTORS];

	if (!p->mixes)
		return qp_activate(&p->out, corners[0] ^ vec_splat_byte(VEC_XOR ^ QP_TO_UNSIGNED));
	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++) {
		vec top =
			qp_resize_mix(qp_widen(corners[0], v), qp_widen(corners[1], v), x.fraction);
		vec bottom =
			qp_resize_mix(qp_widen(corners[2], v), qp_widen(corners[3], v), x.fraction);
		vec mixed = qp_resize_mix(top, bottom, y.fraction) - (128 << 20);

		words[v] = (mixed + (1 << 19) + (mixed >> 31)) >> 20;
	}
	return qp_pack(&p->out, QP_BY_INTEGERS, words, QP_UNIT_VECTORS);
}

/* The table of weights holds a sample for each output row, and then for each column. */
QP_INLINE void qp_resize_row(const struct qp_tuned_resize *p, const struct qp_operands *at,
                             int32_t image, int32_t y)
{
	const struct qp_resize_tap *samples = (const struct qp_resize_tap *)at->weights,
				   row = samples[y];
	const uint8_t *in = at->in[0] + image * p->images.in_stride;
	uint8_t *out = at->out[0] + image * p->images.out_stride + y * p->rows.out_stride;

	QP_ROLLED
	for (int32_t x = 0; x < p->columns; x++, out += p->channels) {
		const struct qp_resize_tap column = samples[p->rows.count + x];

		QP_ROLLED
		for (int32_t unit = 0; unit < qp_divide_up(p->channels, VEC_BYTES); unit++) {
			int32_t channel = qp_piece_start(unit, VEC_BYTES, p->channels);

			vec_store_part(out + channel, qp_resize_unit(p, in + channel, row, column),
			               qp_min(p->channels, VEC_BYTES));
		}
	}
}

QP_INLINE void qp_tuned_resize(const struct qp_tuned_resize *p, const struct qp_operands *at)
{
	const struct qp_share rows = qp_share(at, p->rows.count);

	QP_ROLLED
	for (int32_t image = 0; image < p->images.count; image++) {
		QP_ROLLED
		for (int32_t y = rows.first; y < rows.end; y++)
			qp_resize_row(p, at, image, y);
	}
}

#endif
#endif
