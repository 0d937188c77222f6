/*
 * Depthwise convolutions of float32. A tile is one vector wide. It walks down the rows, and uses
 * each input for every output row that needs it, which keeps each sum in the plain kernel's order.
 */
#ifndef QP_TUNED_REAL_DEPTHWISE_H
#define QP_TUNED_REAL_DEPTHWISE_H

#include "plugin/kernels/tuned/conv/lines.h"
#include "plugin/kernels/tuned/real/chain.h"

/*
 * Weights are [tap][channel] and then the bias, the same on every path. A run may hold many pixels,
 * so the channels of each start over and fill `tap_bytes`, for a vector that begins at any of them.
 */
struct qp_tuned_real_depthwise {
	struct qp_loop tap_rows, tap_columns;
	int32_t pixel_bytes, tap_bytes;
	/* The last tile moves back to end with the grid. */
	int32_t tile_rows;
	/* Output rows are this many tap rows apart, if a tile has more than one. */
	int32_t stride;
	/* The tap rows that a tile reads. One that is as high as the picture skips the border. */
	int32_t first_row, end_row;
	struct qp_chain chain;
};

/* clang-format off */
#define QP_TUNED_REAL_DEPTHWISE_FIELDS(FIELD, TABLE) \
	FIELD(tap_rows) FIELD(tap_columns) FIELD(pixel_bytes) FIELD(tap_bytes) FIELD(tile_rows) \
	FIELD(stride) FIELD(first_row) FIELD(end_row) QP_CHAIN_FIELDS(FIELD)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/vector/opaque.h"

QP_INLINE void qp_real_depthwise_row(const struct qp_tuned_real_depthwise *p, int32_t row,
                                     const uint8_t *in, const uint8_t *weights, vec_f32 *sums)
{
	const int32_t taps = p->tap_columns.count;

	QP_UNROLL
	for (int32_t x = 0; x < taps; x++) {
		const vec_f32 input = (vec_f32)vec_held(vec_load_part(
			in + row * p->tap_rows.in_stride + x * p->tap_columns.in_stride,
			qp_min(p->chain.run_bytes, VEC_BYTES)));

		QP_UNROLL
		for (int y = 0; y < p->tile_rows; y++) {
			const int32_t tap = row - y * p->stride;

			if (tap >= 0 && tap < p->tap_rows.count)
				sums[y] += input * (vec_f32)vec_load(weights + (tap * taps +
				                                                x) * p->tap_bytes);
		}
	}
}

QP_INLINE void qp_real_depthwise_tile(const struct qp_tuned_real_depthwise *p, struct qp_runs_at at,
                                      ptrdiff_t offset, const uint8_t *weights)
{
	const vec_f32 bias = (vec_f32)vec_load(weights + p->tap_rows.count * p->tap_columns.count *
	                                                         p->tap_bytes);
	const uint8_t *in = qp_unhoisted(at.in[0] + offset);
	vec_f32 sums[QP_MAX_TILE_ROWS] = { 0 };

	QP_UNROLL
	for (int32_t row = p->first_row; row < p->end_row; row++)
		qp_real_depthwise_row(p, row, in, weights, sums);
	QP_UNROLL
	for (int y = 0; y < p->tile_rows; y++) {
		const struct qp_runs_at run = qp_grid_move(&p->chain, at, QP_ROWS, y);

		qp_chain_store(&p->chain, &run, offset, qp_min(p->chain.run_bytes, VEC_BYTES),
		               false, sums[y] + bias);
	}
}

/* Threads share the tiles of a picture. */
QP_INLINE void qp_tuned_real_depthwise(const struct qp_tuned_real_depthwise *p,
                                       const struct qp_operands *at)
{
	const int32_t *counts = p->chain.counts;
	const uint32_t vectors = qp_divide_up(p->chain.run_bytes, VEC_BYTES);
	const int32_t across = counts[QP_COLUMNS] * vectors;
	const int32_t down = qp_divide_up(counts[QP_ROWS], p->tile_rows);
	const struct qp_share own = qp_share(at, counts[QP_IMAGES] * down * across);

	QP_ROLLED
	for (int32_t band = own.first / across; band * across < own.end; band++) {
		const struct qp_runs_at first = qp_grid_place(
			&p->chain, at, band / down,
			qp_piece_start(band % down, p->tile_rows, counts[QP_ROWS]), 0);
		const uint32_t end = qp_min(own.end - band * across, across);

		QP_ROLLED
		for (uint32_t i = qp_max(own.first - band * across, 0); i < end; i++) {
			const uint32_t x = counts[QP_COLUMNS] > 1 ? i / vectors : 0;
			const uint32_t offset =
				qp_piece_start(i - x * vectors, VEC_BYTES, p->chain.run_bytes);

			qp_real_depthwise_tile(p, qp_grid_move(&p->chain, first, QP_COLUMNS, x),
			                       offset, at->weights + offset % p->pixel_bytes);
		}
	}
}

#endif
#endif
