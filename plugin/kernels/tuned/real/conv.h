/*
 * Convolutions and fully connected layers of float32, in register tiles of pixels by output
 * channels. Each word of a vector is one whole sum, taken in the plain kernel's order.
 */
#ifndef QP_TUNED_REAL_CONV_H
#define QP_TUNED_REAL_CONV_H

#include "plugin/kernels/tuned/conv/lines.h"
#include "plugin/kernels/tuned/real/chain.h"

#define QP_MAX_REAL_PIXELS 28

/*
 * Weights are [group][line][tap row][tap column][depth], the same on every path. A line has a word
 * for each of QP_LINE_WORDS channels, and its bias follows its last weight.
 */
struct qp_tuned_real_conv {
	struct qp_loop groups, tap_rows, tap_columns;
	int32_t depth;
	/* The last tile along each axis moves back to end with the grid. */
	int32_t tile_rows, tile_columns;
	/* Those of a tile. A group's last panel of channels may have fewer. */
	int32_t vectors;
	/* All panels pass over this many tiles before the next, while they are in the cache. */
	int32_t band_tiles;
	/* Threads share out panels rather than tiles. */
	int32_t share_panels;
	/* Whether tiles fetch the weights of the next panel into the cache, a line for each. */
	int32_t prefetches;
	/* If not 0, the input's rows. A tile is then one row high, and skips taps outside them. */
	int32_t height;
	/* If not 0, its columns. A tile then spans the grid, and skips taps outside them too. */
	int32_t width;
	struct qp_axis y, x;
	struct qp_chain chain;
};

/* clang-format off */
#define QP_TUNED_REAL_CONV_FIELDS(FIELD, TABLE) \
	FIELD(groups) FIELD(tap_rows) FIELD(tap_columns) FIELD(depth) FIELD(tile_rows) \
	FIELD(tile_columns) FIELD(vectors) FIELD(band_tiles) FIELD(share_panels) FIELD(height) \
	FIELD(prefetches) FIELD(width) FIELD(y) FIELD(x) QP_CHAIN_FIELDS(FIELD)
/* clang-format on */

/* The products of one sum. */
QP_INLINE size_t qp_real_conv_terms(const struct qp_tuned_real_conv *p)
{
	return (size_t)p->tap_rows.count * p->tap_columns.count * p->depth;
}

QP_INLINE int32_t qp_real_conv_tiles(const struct qp_tuned_real_conv *p)
{
	const int32_t *counts = p->chain.counts;

	return counts[QP_IMAGES] * qp_divide_up(counts[QP_ROWS], p->tile_rows) *
	       qp_divide_up(counts[QP_COLUMNS], p->tile_columns);
}

#ifdef VEC_BYTES

/* The channels that a tile takes. */
struct qp_real_panel {
	const uint8_t *weights;
	/* Into an input pixel, and into a run of results. */
	int32_t in_offset, offset;
	int32_t bytes;
	/* From a weight to the one to prefetch with it. */
	size_t ahead;
};

typedef vec_f32 qp_real_sums[QP_MAX_REAL_PIXELS][QP_MAX_TILE_VECTORS];

QP_INLINE bool qp_real_conv_reads(const struct qp_tuned_real_conv *p, int pixel, int32_t tap)
{
	const int32_t column =
		pixel % p->tile_columns * p->x.stride + tap * p->x.dilation - p->x.pad;

	return !p->width || (column >= 0 && column < p->width);
}

/* Holds the weights or the inputs, whichever are fewer, and passes the others by. */
QP_INLINE void qp_real_conv_term(const struct qp_tuned_real_conv *p, int vectors, int32_t tap,
                                 const uint8_t *in, const uint8_t *weights, qp_real_sums sums)
{
	const int pixels = p->tile_rows * p->tile_columns;
	const bool holds_weights = vectors <= pixels;
	vec_f32 w[QP_MAX_TILE_VECTORS], x[QP_MAX_REAL_PIXELS];

	QP_UNROLL
	for (int outer = 0; outer < qp_max(pixels, vectors); outer++) {
		QP_UNROLL
		for (int inner = 0; inner < qp_min(pixels, vectors); inner++) {
			const int i = holds_weights ? outer : inner;
			const int v = holds_weights ? inner : outer;

			if (v == 0)
				x[i] = vec_load_real(
					in + i / p->tile_columns * p->chain.strides[QP_ROWS][0] +
					i % p->tile_columns * p->chain.strides[QP_COLUMNS][0]);
			if (i == 0)
				w[v] = (vec_f32)vec_held(vec_load(
					weights + qp_line_offset(v, qp_real_conv_terms(p) + 1)));
			if (qp_real_conv_reads(p, i, tap))
				sums[i][v] += x[i] * w[v];
		}
	}
}

/* `in` and the panel's weights are those of the first tap in its row. */
QP_INLINE void qp_real_conv_tap(const struct qp_tuned_real_conv *p, struct qp_real_panel panel,
                                int32_t tap, const uint8_t *in, qp_real_sums sums)
{
	const uint8_t *weights = panel.weights + (size_t)tap * p->depth * QP_LINE_BYTES;

	in += tap * p->tap_columns.in_stride;
	QP_ROLLED
	for (int32_t k = 0; k < p->depth; k++) {
		qp_real_conv_term(p, qp_divide_up(panel.bytes, VEC_BYTES), tap, in, weights, sums);
		if (p->prefetches)
			__builtin_prefetch((const void *)((uintptr_t)weights + panel.ahead), 0, 2);
		in = qp_unhoisted(in + sizeof(float));
		weights += QP_LINE_BYTES;
	}
}

QP_INLINE struct qp_share qp_real_conv_tap_rows(const struct qp_tuned_real_conv *p, int32_t y)
{
	const int32_t above = p->y.pad - y * p->y.stride;

	if (!p->height)
		return (struct qp_share){ 0, p->tap_rows.count };
	return (struct qp_share){ qp_divide_up(qp_max(above, 0), p->y.dilation),
		                  qp_min(qp_divide_up(qp_max(p->height + above, 0), p->y.dilation),
		                         p->tap_rows.count) };
}

QP_INLINE void qp_real_conv_accumulate(const struct qp_tuned_real_conv *p,
                                       struct qp_real_panel panel, struct qp_share tap_rows,
                                       const uint8_t *first, qp_real_sums sums)
{
	const size_t row_bytes = (size_t)p->tap_columns.count * p->depth * QP_LINE_BYTES;

	panel.weights = qp_unhoisted(panel.weights) + tap_rows.first * row_bytes;
	QP_ROLLED
	for (int32_t y = tap_rows.first; y < tap_rows.end; y++, panel.weights += row_bytes) {
		const uint8_t *in = first + y * p->tap_rows.in_stride;

		QP_UNROLL
		for (int32_t x = 0; x < (p->width ? p->tap_columns.count : 0); x++)
			qp_real_conv_tap(p, panel, x, in, sums);
		QP_ROLLED
		for (int32_t x = 0; x < (p->width ? 0 : p->tap_columns.count); x++)
			qp_real_conv_tap(p, panel, x, in, sums);
	}
}

QP_INLINE void qp_real_conv_tile(const struct qp_tuned_real_conv *p, struct qp_real_panel panel,
                                 struct qp_runs_at at, int32_t y)
{
	const int pixels = p->tile_rows * p->tile_columns;
	const int vectors = qp_divide_up(panel.bytes, VEC_BYTES);
	const size_t terms = qp_real_conv_terms(p);
	qp_real_sums sums;

	QP_UNROLL
	for (int i = 0; i < pixels * vectors; i++)
		sums[i / vectors][i % vectors] = (vec_f32){ 0 };
	qp_real_conv_accumulate(p, panel, qp_real_conv_tap_rows(p, y), at.in[0] + panel.in_offset,
	                        sums);

	const uint8_t *bias = qp_unhoisted(panel.weights) + terms * QP_LINE_BYTES;

	at = qp_run_move(&p->chain, at, panel.offset);
	QP_UNROLL
	for (int n = 0; n < pixels * vectors; n++) {
		const int i = n / vectors, v = n % vectors;
		const struct qp_runs_at pixel = qp_grid_move(
			&p->chain, qp_grid_move(&p->chain, at, QP_ROWS, i / p->tile_columns),
			QP_COLUMNS, i % p->tile_columns);

		qp_chain_store(&p->chain, &pixel, v * VEC_BYTES,
		               qp_min(panel.bytes - v * VEC_BYTES, VEC_BYTES),
		               sums[i][v] + (vec_f32)vec_load(bias + qp_line_offset(v, terms + 1)));
	}
}

QP_INLINE void qp_real_conv_band(const struct qp_tuned_real_conv *p, const struct qp_operands *at,
                                 struct qp_real_panel panel, struct qp_share tiles)
{
	const int32_t *counts = p->chain.counts;
	const uint32_t lines = qp_divide_up(p->vectors * VEC_BYTES, QP_LINE_BYTES);
	const uint32_t across = qp_divide_up(counts[QP_COLUMNS], p->tile_columns);
	const uint32_t down = qp_divide_up(counts[QP_ROWS], p->tile_rows);

	QP_ROLLED
	for (uint32_t i = tiles.first; i < (uint32_t)tiles.end; i++) {
		const int32_t x = qp_piece_start(i % across, p->tile_columns, counts[QP_COLUMNS]);
		const int32_t y = qp_piece_start(i / across % down, p->tile_rows, counts[QP_ROWS]);

		panel.ahead = (lines + i % lines) * (qp_real_conv_terms(p) + 1) * QP_LINE_BYTES;
		qp_real_conv_tile(p, panel, qp_grid_place(&p->chain, at, i / across / down, y, x),
		                  y);
	}
}

/* Panels are numbered through all groups. */
QP_INLINE void qp_real_conv_panel(const struct qp_tuned_real_conv *p, const struct qp_operands *at,
                                  uint32_t number, struct qp_share tiles)
{
	const int32_t bytes = p->groups.out_stride, width = p->vectors * VEC_BYTES;
	const int32_t per_group = qp_divide_up(bytes, width);
	const int32_t group = p->groups.count > 1 ? number / per_group : 0;
	const int32_t index = per_group > 1 ? number - group * per_group : 0;
	const size_t line_bytes = (qp_real_conv_terms(p) + 1) * QP_LINE_BYTES;
	struct qp_real_panel panel = { at->weights + (group * qp_divide_up(bytes, QP_LINE_BYTES) +
		                                      index * (width / QP_LINE_BYTES)) *
		                                             line_bytes,
		                       group * p->groups.in_stride, group * bytes + index * width,
		                       width, .ahead = 0 };

	if (bytes % width == 0 || index < bytes / width) {
		qp_real_conv_band(p, at, panel, tiles);
	} else {
		panel.bytes = bytes % width;
		qp_real_conv_band(p, at, panel, tiles);
	}
}

QP_INLINE void qp_tuned_real_conv(const struct qp_tuned_real_conv *p, const struct qp_operands *at)
{
	struct qp_share tiles = { 0, qp_passes(qp_real_conv_tiles(p)) };
	struct qp_share panels = { 0, qp_passes(p->groups.count *
		                                qp_divide_up(p->groups.out_stride,
		                                             p->vectors * VEC_BYTES)) };

	if (p->share_panels)
		panels = qp_share(at, panels.end);
	else
		tiles = qp_share(at, tiles.end);
	QP_ROLLED
	for (int32_t first = tiles.first; first < tiles.end; first += p->band_tiles) {
		const struct qp_share band = { first, qp_min(first + p->band_tiles, tiles.end) };

		QP_ROLLED
		for (int32_t panel = panels.first; panel < panels.end; panel++)
			qp_real_conv_panel(p, at, panel, band);
	}
}

#endif
#endif
