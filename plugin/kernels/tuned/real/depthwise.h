/*
 * Depthwise convolutions of float32. A tile is a vector from each of a few rows and columns. It
 * reads its inputs in order and uses each for every sum that needs it, as the plain kernel adds.
 */
#ifndef QP_TUNED_REAL_DEPTHWISE_H
#define QP_TUNED_REAL_DEPTHWISE_H

#include "plugin/kernels/tuned/conv/lines.h"
#include "plugin/kernels/tuned/real/chain.h"

#define QP_MAX_DEPTHWISE_COLUMNS 16

/* A tile along one axis. It sees the input as cells, `taps.in_stride` apart. */
struct qp_tile_axis {
	struct qp_loop taps;
	/* Its results lie `stride` cells apart. The last tile moves back to end with the grid. */
	int32_t results, stride;
	/* The cells that it reads. A tile that spans the picture skips the border. */
	int32_t first, end;
};

/*
 * Weights are [tap][channel] and then the bias, the same on every path. A run may hold many pixels,
 * so the channels of each start over and fill `tap_bytes`, for a vector that begins at any of them.
 */
struct qp_tuned_real_depthwise {
	struct qp_tile_axis y, x;
	int32_t pixel_bytes, tap_bytes;
	struct qp_chain chain;
};

/* clang-format off */
#define QP_TUNED_REAL_DEPTHWISE_FIELDS(FIELD, TABLE) \
	FIELD(y.taps) FIELD(y.results) FIELD(y.stride) FIELD(y.first) FIELD(y.end) FIELD(x.taps) \
	FIELD(x.results) FIELD(x.stride) FIELD(x.first) FIELD(x.end) FIELD(pixel_bytes) \
	FIELD(tap_bytes) QP_CHAIN_FIELDS(FIELD)
/* clang-format on */

#ifdef VEC_BYTES

typedef vec_f32 qp_depthwise_sums[QP_MAX_TILE_ROWS][QP_MAX_DEPTHWISE_COLUMNS];

/* Adds one input to a row of sums, through the weights of one row of taps. */
QP_INLINE void qp_real_depthwise_cell(const struct qp_tuned_real_depthwise *p, int32_t column,
                                      vec_f32 input, const uint8_t *weights, vec_f32 *sums)
{
	const int first = qp_divide_up(qp_max(column - p->x.taps.count + 1, 0), p->x.stride);

	QP_UNROLL
	for (int i = 0; i < qp_min(p->x.results, p->x.taps.count); i++) {
		const int x = first + i, tap = column - x * p->x.stride;

		if (x < p->x.results && tap >= 0)
			sums[x] = (vec_f32)vec_held(
				(vec)(sums[x] +
			              input * (vec_f32)vec_load(weights + tap * p->tap_bytes)));
	}
}

QP_INLINE void qp_real_depthwise_row(const struct qp_tuned_real_depthwise *p, int32_t row,
                                     const uint8_t *in, const uint8_t *weights,
                                     qp_depthwise_sums sums)
{
	const int first = qp_divide_up(qp_max(row - p->y.taps.count + 1, 0), p->y.stride);

	QP_UNROLL
	for (int32_t column = p->x.first; column < p->x.end; column++) {
		const vec_f32 input = (vec_f32)vec_held(vec_load_part(
			in + column * p->x.taps.in_stride, qp_min(p->chain.run_bytes, VEC_BYTES)));

		QP_UNROLL
		for (int i = 0; i < qp_min(p->y.results, p->y.taps.count); i++) {
			const int y = first + i, tap = row - y * p->y.stride;

			if (y < p->y.results && tap >= 0)
				qp_real_depthwise_cell(
					p, column, input,
					weights + tap * p->x.taps.count * p->tap_bytes, sums[y]);
		}
	}
}

QP_INLINE void qp_real_depthwise_tile(const struct qp_tuned_real_depthwise *p, struct qp_runs_at at,
                                      int32_t offset, const uint8_t *weights)
{
	const int columns = p->x.results, count = p->y.results * columns;
	const uint8_t *in = qp_unhoisted(at.in[0] + offset);
	qp_depthwise_sums sums;

	weights = qp_unhoisted(weights);
	QP_UNROLL
	for (int i = 0; i < count; i++)
		sums[i / columns][i % columns] = (vec_f32){ 0 };
	QP_UNROLL
	for (int32_t row = p->y.first; row < p->y.end; row++)
		qp_real_depthwise_row(p, row, in + row * p->y.taps.in_stride, weights, sums);

	const vec_f32 bias =
		(vec_f32)vec_load(weights + p->y.taps.count * p->x.taps.count * p->tap_bytes);

	at = qp_run_move(&p->chain, at, offset);
	QP_UNROLL
	for (int i = 0; i < count; i++) {
		const struct qp_runs_at run =
			qp_grid_move(&p->chain, qp_grid_move(&p->chain, at, QP_ROWS, i / columns),
		                     QP_COLUMNS, i % columns);

		qp_chain_store(&p->chain, &run, 0, qp_min(p->chain.run_bytes, VEC_BYTES),
		               sums[i / columns][i % columns] + bias);
	}
}

QP_INLINE void qp_tuned_real_depthwise(const struct qp_tuned_real_depthwise *p,
                                       const struct qp_operands *at)
{
	const int32_t *counts = p->chain.counts;
	const uint32_t vectors = qp_divide_up(p->chain.run_bytes, VEC_BYTES);
	const int32_t across = qp_divide_up(counts[QP_COLUMNS], p->x.results) * vectors;
	const int32_t down = qp_divide_up(counts[QP_ROWS], p->y.results);
	const struct qp_share own = qp_share(at, counts[QP_IMAGES] * down * across);

	QP_ROLLED
	for (int32_t band = own.first / across; band * across < own.end; band++) {
		const struct qp_runs_at first = qp_grid_place(
			&p->chain, at, band / down,
			qp_piece_start(band % down, p->y.results, counts[QP_ROWS]), 0);
		const uint32_t end = qp_min(own.end - band * across, across);

		QP_ROLLED
		for (uint32_t i = qp_max(own.first - band * across, 0); i < end; i++) {
			const uint32_t tile = counts[QP_COLUMNS] > p->x.results ? i / vectors : 0;
			const int32_t x = qp_piece_start(tile, p->x.results, counts[QP_COLUMNS]);
			const uint32_t offset =
				qp_piece_start(i - tile * vectors, VEC_BYTES, p->chain.run_bytes);

			qp_real_depthwise_tile(p, qp_grid_move(&p->chain, first, QP_COLUMNS, x),
			                       offset, at->weights + offset % p->pixel_bytes);
		}
	}
}

#endif
#endif
