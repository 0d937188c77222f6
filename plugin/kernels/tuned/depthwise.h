/*
 * Depthwise convolutions. Zipping the same bytes of four neighbouring pixels puts a channel's taps
 * in one word, so a row of the kernel is one dot product. A tile walks down the rows and uses each
 * zipped input row for every output row that needs it.
 */
#ifndef QP_TUNED_DEPTHWISE_H
#define QP_TUNED_DEPTHWISE_H

#include "plugin/kernels/tuned/conv/tail.h"

/*
 * A row is taken as spans of `span_pixels` pixels, and a span as units. The last of each, and the
 * last tile of rows, move back to end with the tensor. Weights are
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
	/* To take off every weight. */
	int32_t weight_zero;
	/* A pass down the rows takes both halves of a unit only if the registers hold all that. */
	int32_t pass_halves;
	/* If not 0, a unit may run on into the next pixel, whose input lies this much further on.
	 */
	int32_t skip;
	struct qp_tuned_output out;
	struct qp_tuned_tail tail;
};

/* clang-format off */
#define QP_TUNED_DEPTHWISE_FIELDS(FIELD, TABLE) \
	FIELD(images) FIELD(rows) FIELD(columns) FIELD(tap_rows) FIELD(tap_columns) \
	FIELD(tile_rows) FIELD(span_pixels) FIELD(stride) FIELD(run_bytes) FIELD(gathers) \
	FIELD(weight_zero) FIELD(pass_halves) FIELD(skip) \
	FIELD(out) QP_TUNED_TAIL_FIELDS(FIELD)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"
#include "plugin/kernels/vector/opaque.h"

/* Where one tile reads and writes. */
struct qp_depthwise_tile {
	const uint8_t *in, *weights, *scales;
	uint8_t *out;
	/* Whether the unit may run on into the next pixel, after `kept` bytes and `skip` more. */
	bool runs_on;
	int32_t kept, skip;
};

QP_INLINE vec qp_depthwise_load(const struct qp_tuned_depthwise *p,
                                const struct qp_depthwise_tile *tile, const uint8_t *in,
                                int32_t tap)
{
	in += qp_min(tap, p->tap_columns.count - 1) * p->tap_columns.in_stride;
	if (p->run_bytes)
		return vec_even_runs(vec_load(in), vec_load(in + VEC_BYTES), p->run_bytes);
	if (tile->runs_on)
		return vec_held(vec_load_joined(in, in + tile->skip, tile->kept));
	return p->pass_halves > 1 ? vec_held(vec_load(in)) : vec_load(in);
}

/* Taps `first` to `first` + 3 for one half of a unit. Taps past the last meet zero weights. */
QP_INLINE void qp_depthwise_zip(const struct qp_tuned_depthwise *p,
                                const struct qp_depthwise_tile *tile, const uint8_t *in,
                                int32_t first, bool half, vec_input x[2])
{
	vec near = vec_zip_bytes(qp_depthwise_load(p, tile, in, first),
	                         qp_depthwise_load(p, tile, in, first + 1), half);
	vec far = near;

	if (first + 2 < p->tap_columns.count)
		far = vec_zip_bytes(qp_depthwise_load(p, tile, in, first + 2),
		                    qp_depthwise_load(p, tile, in, first + 3), half);
	x[0] = vec_activations(vec_zip_halves(near, far, false));
	x[1] = vec_activations(vec_zip_halves(near, far, true));
}

/* For each output byte from `start` on, where its four taps lie after `origin`. */
QP_INLINE vec qp_depthwise_taps(const struct qp_tuned_depthwise *p, int32_t start, int32_t origin)
{
	const vec at = VEC_WORD_NUMBERS + start;
	const vec first = at / p->columns.out_stride * p->columns.in_stride +
	                  at % p->columns.out_stride - origin;

	return (vec)((vec_u32)first * 0x01010101 + p->tap_columns.in_stride * 0x03020100U);
}

/* As qp_depthwise_zip(), for taps that lie close together. Its sums are in plain order. */
QP_INLINE void qp_depthwise_gather(const struct qp_tuned_depthwise *p, const uint8_t *in,
                                   int32_t first, bool half, vec_input x[2])
{
	const int32_t channels = p->columns.out_stride;
	const int32_t start = half * VEC_BYTES / 2;
	const int32_t last = start + VEC_BYTES / 2 - 1;
	const int32_t pixel_stride = p->columns.in_stride,
		      taps = qp_min(p->tap_columns.count - first, 4);
	const int32_t origin = start / channels * pixel_stride + start % channels;
	const int32_t reach = last / channels * pixel_stride + last % channels +
	                      (taps - 1) * p->tap_columns.in_stride - origin;

	in += origin + first * p->tap_columns.in_stride;
	const vec near = vec_held(vec_load(in));
	const vec far = reach < VEC_BYTES ? near : vec_held(vec_load(in + VEC_BYTES));

	x[0] = vec_activations(
		vec_pick_bytes(near, far, qp_depthwise_taps(p, start, origin), reach >= VEC_BYTES));
	x[1] = vec_activations(vec_pick_bytes(
		near, far, qp_depthwise_taps(p, start + VEC_WORDS, origin), reach >= VEC_BYTES));
}

/* Adds one input row to the sums of one output row, through the weights of one row of taps. */
QP_INLINE void qp_depthwise_dot(vec_sum sums[2], const vec_input x[2], const uint8_t *weights)
{
	sums[0] = vec_dot(sums[0], x[0], vec_weights(weights, false));
	sums[1] = vec_dot(sums[1], x[1], vec_weights(weights + VEC_WEIGHT_BYTES, false));
}

QP_INLINE vec qp_depthwise_narrow(const struct qp_tuned_depthwise *p, enum qp_method method,
                                  const struct qp_factors factors[2], const vec_sum sums[2],
                                  const vec_sum excess[2])
{
	return qp_narrow(&p->out, method,
	                 qp_scale(&p->out, method, &factors[0], qp_difference(sums[0], excess[0])),
	                 qp_scale(&p->out, method, &factors[1], qp_difference(sums[1], excess[1])));
}

QP_INLINE void qp_depthwise_start(const struct qp_tuned_depthwise *p, const uint8_t *scales,
                                  bool half, const vec_sum excess[2], vec_sum sums[2])
{
	QP_UNROLL
	for (int v = 0; v < 2; v++)
		sums[v] = vec_sum_start(
			vec_add(qp_scale_field(&p->out, scales, QP_FIELD_BIAS, 2 * half + v),
		                vec_sum_finish(excess[v])));
}

/* Half a unit on its way down the rows. */
struct qp_depthwise_half {
	struct qp_factors factors[2];
	vec_sum sums[QP_MAX_TILE_ROWS][2];
	/* What the weights' zero point has added over all rows so far. */
	vec_sum excess[2];
};

QP_INLINE void qp_depthwise_row(const struct qp_tuned_depthwise *p,
                                const struct qp_depthwise_tile *tile, int32_t row, bool half,
                                struct qp_depthwise_half *h)
{
	const uint8_t *in = tile->in + row * p->tap_rows.in_stride;
	const int32_t words = qp_divide_up(p->tap_columns.count, 4);
	const uint8_t *weights =
		tile->weights + half * p->tap_rows.count * words * 2 * VEC_WEIGHT_BYTES;

	if (row % p->stride == 0 && row / p->stride < p->tile_rows)
		qp_depthwise_start(p, tile->scales, half, h->excess, h->sums[row / p->stride]);
	QP_UNROLL
	for (int32_t word = 0; word < words; word++) {
		vec_input x[2];

		if (p->gathers)
			qp_depthwise_gather(p, in, 4 * word, half, x);
		else
			qp_depthwise_zip(p, tile, in, 4 * word, half, x);
		QP_UNROLL
		for (int v = 0; v < 2; v++)
			if (p->weight_zero)
				h->excess[v] = vec_dot(h->excess[v], x[v],
				                       qp_equal_weights(p->weight_zero));
		QP_UNROLL
		for (int y = 0; y < p->tile_rows; y++) {
			int32_t tap = row - y * p->stride;

			if (tap >= 0 && tap < p->tap_rows.count)
				qp_depthwise_dot(h->sums[y], x,
				                 weights + (tap * words + word) * 2 *
				                                   VEC_WEIGHT_BYTES);
		}
	}
}

QP_INLINE void qp_depthwise_store(const struct qp_tuned_depthwise *p, const struct qp_operands *all,
                                  uint8_t *to, vec unit)
{
	unit = qp_activate(&p->out, unit);
	qp_tail_store(&p->tail, all, to, p->gathers ? vec_order_words(unit, false) : unit,
	              qp_min(p->span_pixels * p->columns.out_stride, VEC_BYTES));
}

/* One pass down the rows, from half `first` on. `rows` takes first halves, and then whole units. */
QP_INLINE void qp_depthwise_pass(const struct qp_tuned_depthwise *p, enum qp_method method,
                                 struct qp_depthwise_tile tile, int first, vec *rows)
{
	const int32_t last_tap = p->tap_rows.count - 1;
	struct qp_depthwise_half halves[2];

	tile.in = qp_unhoisted(tile.in);
	tile.weights = qp_unhoisted(tile.weights);
	tile.scales = qp_unhoisted(tile.scales);
	QP_UNROLL
	for (int i = 0; i < 2 * p->pass_halves; i++) {
		halves[i / 2].factors[i % 2] = qp_load_factors(&p->out, tile.scales, 2 * first + i);
		halves[i / 2].excess[i % 2] = vec_sum_start((vec){ 0 });
	}
	QP_UNROLL
	for (int32_t row = 0; row <= (p->tile_rows - 1) * p->stride + last_tap; row++) {
		const int y = (row - last_tap) / p->stride;

		QP_UNROLL
		for (int i = 0; i < p->pass_halves; i++)
			qp_depthwise_row(p, &tile, row, first + i, &halves[i]);
		QP_UNROLL
		for (int i = 0; i < p->pass_halves; i++) {
			const struct qp_depthwise_half *h = &halves[i];

			if (row < last_tap || (row - last_tap) % p->stride)
				continue;
			const vec narrowed =
				qp_depthwise_narrow(p, method, h->factors, h->sums[y], h->excess);

			if (first + i)
				rows[y] = vec_narrow_bytes(rows[y], narrowed);
			else
				rows[y] = narrowed;
		}
	}
}

QP_INLINE void qp_depthwise_tile(const struct qp_tuned_depthwise *p, enum qp_method method,
                                 const struct qp_operands *all,
                                 const struct qp_depthwise_tile *tile)
{
	vec rows[QP_MAX_TILE_ROWS];

	qp_depthwise_pass(p, method, *tile, 0, rows);
	if (p->pass_halves == 1)
		qp_depthwise_pass(p, method, *tile, 1, rows);
	QP_UNROLL
	for (int y = 0; y < p->tile_rows; y++)
		qp_depthwise_store(p, all, tile->out + y * p->rows.out_stride, rows[y]);
}

QP_INLINE void qp_depthwise_span(const struct qp_tuned_depthwise *p, const struct qp_operands *all,
                                 const uint8_t *in, uint8_t *out)
{
	const int32_t span_bytes = p->span_pixels * p->columns.out_stride;
	const int32_t units = qp_passes(qp_divide_up(span_bytes, VEC_BYTES));
	const size_t unit_words = (size_t)p->tap_rows.count * qp_divide_up(p->tap_columns.count, 4);

	QP_ROLLED
	for (int32_t unit = 0; unit < units; unit++) {
		const int32_t offset = qp_piece_start(unit, VEC_BYTES, span_bytes);
		const int32_t channels = p->columns.out_stride;
		struct qp_depthwise_tile tile = {
			.in = in + offset + offset / channels * p->skip,
			.weights = all->weights +
			           unit * unit_words * QP_UNIT_VECTORS * VEC_WEIGHT_BYTES,
			.scales = all->scales + unit * p->out.unit_bytes,
			.out = out + offset,
			.kept = qp_min(channels - offset % channels, VEC_BYTES),
		};

		tile.skip = tile.kept < VEC_BYTES ? p->skip : 0;
		if (qp_needs_integers(&p->out, all->scales, unit)) {
			tile.runs_on = p->skip;
			qp_depthwise_tile(p, QP_BY_INTEGERS, all, &tile);
		} else if (tile.skip) {
			tile.runs_on = true;
			qp_depthwise_tile(p, qp_float_method(&p->out), all, &tile);
		} else {
			qp_depthwise_tile(p, qp_float_method(&p->out), all, &tile);
		}
	}
}

QP_INLINE void qp_tuned_depthwise(const struct qp_tuned_depthwise *p, const struct qp_operands *at)
{
	const int32_t spans = qp_divide_up(p->columns.count, p->span_pixels);
	const struct qp_share share =
		qp_share(at, qp_divide_up(p->rows.count, p->tile_rows) * spans);

	QP_ROLLED
	for (int32_t image = 0; image < p->images.count; image++) {
		QP_ROLLED
		for (uint32_t i = share.first; i < (uint32_t)share.end; i++) {
			const int32_t y = qp_piece_start(i / spans, p->tile_rows, p->rows.count);
			const int32_t x =
				qp_piece_start(i % spans, p->span_pixels, p->columns.count);

			qp_depthwise_span(p, at,
			                  at->in[0] + image * p->images.in_stride +
			                          y * p->rows.in_stride + x * p->columns.in_stride,
			                  at->out[0] + image * p->images.out_stride +
			                          y * p->rows.out_stride +
			                          x * p->columns.out_stride);
		}
	}
}

#endif
#endif
