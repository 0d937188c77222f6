/*
 * Resizing. It reads nothing outside its input. The table of weights holds a tap for each output
 * row, and then for each column.
 *
 * Bilinear resizing walks down strips of the output. It first copies the input pixels that a strip
 * mixes to where their results will lie, so that any number of channels fills its vectors.
 */
#ifndef QP_TUNED_RESIZE_H
#define QP_TUNED_RESIZE_H

#include "plugin/kernels/tuned/params.h"

enum qp_resize_mixing {
	QP_MIX_NOTHING,
	QP_MIX_INTEGERS,
	/* The taps' fractions are floats, and ties round up. */
	QP_MIX_FLOATS,
};

/* The rows' input stride is that of one input row. */
struct qp_tuned_resize {
	struct qp_loop images, rows;
	int32_t columns, channels;
	enum qp_resize_mixing mixing;
	/* Turns the input's bytes into unsigned ones. */
	int32_t in_xor;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_RESIZE_FIELDS(FIELD, TABLE) \
	FIELD(images) FIELD(rows) FIELD(columns) FIELD(channels) FIELD(mixing) FIELD(in_xor) \
	FIELD(out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"

#define QP_STRIP_BYTES 1024

/* Of one input row: for each byte of a strip, the byte to its left and that to its right. */
struct qp_strip_row {
	_Alignas(VEC_BYTES) uint8_t sides[2][QP_STRIP_BYTES];
	int32_t number;
};

/* Some whole pixels, or some channels of one. */
struct qp_resize_strip {
	int32_t pixels, channels;
	const struct qp_resize_tap *rows, *columns;
	const uint8_t *in;
	uint8_t *out;
};

QP_INLINE void qp_resize_fetch(const struct qp_tuned_resize *p, const struct qp_resize_strip *strip,
                               int32_t number, struct qp_strip_row *row)
{
	const uint8_t *in = strip->in + number * p->rows.in_stride;

	if (row->number == number)
		return;
	row->number = number;
	QP_ROLLED
	for (int32_t x = 0; x < strip->pixels; x++) {
		const struct qp_resize_tap tap = strip->columns[x];

		__builtin_memcpy(row->sides[0] + x * strip->channels, in + tap.low * p->channels,
		                 strip->channels);
		__builtin_memcpy(row->sides[1] + x * strip->channels, in + tap.high * p->channels,
		                 strip->channels);
	}
}

/* Adds 10 fraction bits. */
QP_INLINE vec qp_resize_between(vec low, vec high, vec fraction)
{
	return low * 1024 + (high - low) * fraction;
}

/* The corners are the left and right of the row above, and then of the row below. */
QP_INLINE vec qp_resize_mix(const struct qp_tuned_resize *p, const vec *corners, int vector, vec x,
                            vec y)
{
	vec words[4];
	vec_f32 reals[4];

	QP_UNROLL
	for (int i = 0; i < 4; i++) {
		words[i] = qp_widen(corners[i], vector);
		reals[i] = __builtin_convertvector(words[i], vec_f32);
	}
	if (p->mixing == QP_MIX_FLOATS) {
		const vec_f32 right = (vec_f32)x, left = 1 - right, below = (vec_f32)y,
			      above = 1 - below;

		return vec_truncate(reals[0] * above * left + reals[2] * below * left +
		                    reals[1] * above * right + reals[3] * below * right + 0.5F);
	}
	const vec mixed =
		qp_resize_between(qp_resize_between(words[0], words[1], x) - (128 << 10),
	                          qp_resize_between(words[2], words[3], x) - (128 << 10), y);

	return (mixed + (1 << 19) + (mixed >> 31)) >> 20;
}

/* Output rows that mix the same two input rows. The compiler does what they share only once. */
QP_INLINE void qp_resize_band(const struct qp_tuned_resize *p, const struct qp_resize_strip *strip,
                              struct qp_share band, struct qp_strip_row *const rows[2],
                              const vec *fractions)
{
	const int32_t bytes = strip->pixels * strip->channels, count = qp_min(bytes, VEC_BYTES);

	QP_ROLLED
	for (int32_t unit = 0; unit < qp_divide_up(bytes, VEC_BYTES); unit++) {
		const int32_t first = qp_piece_start(unit, VEC_BYTES, bytes);
		vec corners[4], across[QP_UNIT_VECTORS], words[QP_UNIT_VECTORS];

		QP_UNROLL
		for (int i = 0; i < 4; i++) {
			corners[i] = vec_load_part(rows[i / 2]->sides[i % 2] + first, count) ^
			             vec_splat_byte(p->in_xor);
			across[i] = fractions[unit * QP_UNIT_VECTORS + i];
		}
		QP_ROLLED
		for (int32_t y = band.first; y < band.end; y++) {
			QP_UNROLL
			for (int v = 0; v < QP_UNIT_VECTORS; v++)
				words[v] = qp_resize_mix(p, corners, v, across[v],
				                         vec_splat(strip->rows[y].fraction));
			vec_store_part(strip->out + y * p->rows.out_stride + first,
			               qp_pack(&p->out, QP_BY_INTEGERS, words, QP_UNIT_VECTORS),
			               count);
		}
	}
}

/* For the unit that starts at byte `first` of the strip, each byte's fraction along the row. */
QP_INLINE void qp_resize_fractions(const struct qp_resize_strip *strip, int32_t first,
                                   vec *fractions)
{
	const int32_t end = qp_min((first + VEC_BYTES - 1) / strip->channels + 1, strip->pixels);
	vec found[QP_UNIT_VECTORS] = { 0 };

	QP_ROLLED
	for (int32_t x = first / strip->channels; x < end; x++) {
		QP_UNROLL
		for (int v = 0; v < QP_UNIT_VECTORS; v++)
			found[v] = vec_select(qp_widen((vec)VEC_BYTE_NUMBERS, v) >=
			                              x * strip->channels - first,
			                      vec_splat(strip->columns[x].fraction), found[v]);
	}
	__builtin_memcpy(fractions, found, sizeof(found));
}

QP_INLINE void qp_resize_down(const struct qp_tuned_resize *p, const struct qp_resize_strip *strip,
                              struct qp_share share)
{
	const int32_t bytes = strip->pixels * strip->channels;
	vec fractions[QP_STRIP_BYTES / VEC_WORDS];
	struct qp_strip_row held[2];

	held[0].number = held[1].number = -1;
	QP_ROLLED
	for (int32_t unit = 0; unit < qp_divide_up(bytes, VEC_BYTES); unit++)
		qp_resize_fractions(strip, qp_piece_start(unit, VEC_BYTES, bytes),
		                    fractions + unit * QP_UNIT_VECTORS);
	QP_ROLLED
	for (struct qp_share band = { share.first, share.first }; band.first < share.end;
	     band.first = band.end) {
		const struct qp_resize_tap tap = strip->rows[band.first];
		const int above = held[1].number == tap.low;
		struct qp_strip_row *const rows[] = { &held[above], &held[!above] };

		while (band.end < share.end && strip->rows[band.end].low == tap.low &&
		       strip->rows[band.end].high == tap.high)
			band.end++;
		QP_ROLLED
		for (int i = 0; i < 2; i++)
			qp_resize_fetch(p, strip, i ? tap.high : tap.low, rows[i]);
		qp_resize_band(p, strip, band, rows, fractions);
	}
}

QP_INLINE void qp_resize_bilinear(const struct qp_tuned_resize *p, struct qp_resize_strip whole,
                                  struct qp_share rows)
{
	const int32_t across = qp_divide_up(p->channels, QP_STRIP_BYTES),
		      channels = qp_divide_up(p->channels, across);
	const int32_t along = qp_divide_up(p->columns, QP_STRIP_BYTES / channels),
		      pixels = qp_divide_up(p->columns, along);

	QP_ROLLED
	for (int32_t i = 0; i < along * across; i++) {
		const int32_t x = qp_min(i / across * pixels, p->columns - pixels);
		const int32_t c = qp_min(i % across * channels, p->channels - channels);

		qp_resize_down(p,
		               &(const struct qp_resize_strip){ pixels, channels, whole.rows,
		                                                whole.columns + x, whole.in + c,
		                                                whole.out + x * p->channels + c },
		               rows);
	}
}

QP_INLINE void qp_resize_nearest(const struct qp_tuned_resize *p, struct qp_resize_strip whole,
                                 int32_t y)
{
	const int count = qp_min(p->channels, VEC_BYTES);
	const vec change = vec_splat_byte(p->in_xor ^ VEC_XOR ^ QP_TO_UNSIGNED ^ p->out.xor_mask);
	const uint8_t *row = whole.in + whole.rows[y].low * p->rows.in_stride;
	uint8_t *out = whole.out + y * p->rows.out_stride;

	QP_ROLLED
	for (int32_t x = 0; x < p->columns; x++, out += p->channels) {
		const uint8_t *in = row + whole.columns[x].low * p->channels;

		QP_ROLLED
		for (int32_t unit = 0; unit < qp_divide_up(p->channels, VEC_BYTES); unit++) {
			const int32_t channel = qp_piece_start(unit, VEC_BYTES, p->channels);

			vec_store_part(out + channel, vec_load_part(in + channel, count) ^ change,
			               count);
		}
	}
}

QP_INLINE void qp_tuned_resize(const struct qp_tuned_resize *p, const struct qp_operands *at)
{
	const struct qp_resize_tap *taps = (const struct qp_resize_tap *)at->weights;
	const struct qp_share rows = qp_share(at, p->rows.count);

	QP_ROLLED
	for (int32_t image = 0; image < p->images.count; image++) {
		const struct qp_resize_strip whole = { p->columns,
			                               p->channels,
			                               taps,
			                               taps + p->rows.count,
			                               at->in[0] + image * p->images.in_stride,
			                               at->out[0] + image * p->images.out_stride };

		if (p->mixing) {
			qp_resize_bilinear(p, whole, rows);
			continue;
		}
		QP_ROLLED
		for (int32_t y = rows.first; y < rows.end; y++)
			qp_resize_nearest(p, whole, y);
	}
}

#endif
#endif
