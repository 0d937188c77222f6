/* Convolutions and fully connected layers, in register tiles of pixels by output channels. */
#ifndef QP_TUNED_CONV_H
#define QP_TUNED_CONV_H

#include "plugin/kernels/tuned/conv/lines.h"
#include "plugin/kernels/tuned/conv/tail.h"

/* The output channels that one tile takes. The tile is `pixels` by `vectors`. */
struct qp_panel {
	int32_t count, channels, vectors, pixels;
};

/*
 * Weights are [group][panel][tap row][tap column][depth][vector], where an iteration of depth takes
 * `split` words of input. Each word of a sum takes one of those words, so `split` neighbours make
 * one channel. With `pixel_words`, one column stands for all the pixels that fit a unit.
 *
 * With `lines`, they are bytes that every path shares: [line][tap row][tap column][depth], where a
 * line has a word for each of QP_LINE_WORDS channels in order.
 */
struct qp_tuned_conv {
	struct qp_loop images, rows, columns, groups, tap_rows, tap_columns;
	int32_t depth, split;
	/* If not 0, a tile has one more vector, of these weights, to take off all the others. */
	int32_t weight_zero;
	/* Independent sums that take turns along the depth, to hide the multiplier's latency. */
	int32_t chains;
	/* A sum's words for each pixel, the stride between pixels, and a last partial column. */
	int32_t pixel_words, pixel_stride, last_bytes;
	/* Narrow pixels that follow on in the output are stored this many to a unit. */
	int32_t packed_pixels;
	struct qp_panel full, rest;
	/* All panels pass over this many rows before the next, while they are in the cache. */
	int32_t band_rows;
	/* Threads share out panels rather than rows. */
	int32_t share_panels;
	int32_t lines;
	/*
	 * A path with wide weights widens lines, and takes `line_zero` off them. It does so as it
	 * reads them or, if this many threads have rooms, a panel at a time.
	 */
	int32_t line_zero, rooms;
	struct qp_tuned_output out;
	struct qp_tuned_tail tail;
};

/* The bytes from the first word of a unit's first pixel to the end of that of its last. */
#define QP_PIXELS_REACH(conv, vector_bytes)                                                        \
	(((vector_bytes) / 4 / (conv)->pixel_words - 1) * (int64_t)(conv)->pixel_stride + 4)

/* clang-format off */
#define QP_TUNED_CONV_FIELDS(FIELD, TABLE) \
	FIELD(images) FIELD(rows) FIELD(columns) FIELD(groups) FIELD(tap_rows) \
	FIELD(tap_columns) FIELD(depth) FIELD(split) FIELD(chains) FIELD(pixel_words) \
	FIELD(pixel_stride) FIELD(last_bytes) FIELD(packed_pixels) FIELD(full) FIELD(rest) \
	FIELD(band_rows) FIELD(share_panels) FIELD(weight_zero) FIELD(lines) FIELD(line_zero) \
	FIELD(rooms) FIELD(out) QP_TUNED_TAIL_FIELDS(FIELD)
/* clang-format on */

QP_INLINE size_t qp_conv_iterations(const struct qp_tuned_conv *p)
{
	return (size_t)p->tap_rows.count * p->tap_columns.count * p->depth;
}

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"
#include "plugin/kernels/vector/opaque.h"

/* Where one tile reads and writes. */
struct qp_tile {
	const uint8_t *in, *weights, *scales;
	uint8_t *out;
	bool needs_integers;
};

/* Indexed by chain * pixels + pixel, then by vector. */
typedef vec_sum qp_tile_sums[QP_MAX_TILE_PIXELS][QP_MAX_TILE_VECTORS + 1];

QP_INLINE vec qp_conv_load(const struct qp_tuned_conv *p, const uint8_t *in)
{
	if (!p->pixel_words)
		return vec_load_words(in, p->split);
	vec pixels = VEC_WORD_NUMBERS / p->pixel_words;

	return vec_pick_bytes(vec_load(in), vec_load(in + VEC_BYTES),
	                      pixels * p->pixel_stride * 0x01010101 + 0x03020100,
	                      QP_PIXELS_REACH(p, VEC_BYTES) > VEC_BYTES);
}

QP_INLINE bool qp_conv_reads_lines(const struct qp_tuned_conv *p)
{
	return p->lines && !p->rooms;
}

QP_INLINE void qp_conv_widen(const struct qp_tuned_conv *p, const uint8_t *from, vec *wide)
{
	const vec bytes = vec_held(vec_load(from));

	wide[0] = (vec)(((vec_i16)((vec_u16)bytes << 8) >> 8) - (int16_t)p->line_zero);
	wide[1] = (vec)(((vec_i16)bytes >> 8) - (int16_t)p->line_zero);
}

QP_INLINE vec_weight qp_conv_weights(const struct qp_tuned_conv *p, const uint8_t *from, int vector)
{
	vec wide[2];

	if (!qp_conv_reads_lines(p))
		return vec_weights(from + vector * VEC_WEIGHT_BYTES, true);
	from += qp_line_offset(vector, qp_conv_iterations(p));
	if (VEC_WEIGHT_BYTES == VEC_BYTES)
		return vec_weights(from, true);
	qp_conv_widen(p, from, wide);
	return vec_weights((const uint8_t *)wide, true);
}

/* Holds the weights or the inputs, whichever are fewer, and passes the others by. */
QP_INLINE void qp_conv_iteration(const struct qp_tuned_conv *p, int pixels, int vectors, int part,
                                 const uint8_t *in, const uint8_t *weights,
                                 vec_sum (*sums)[QP_MAX_TILE_VECTORS + 1])
{
	const bool holds_weights = vectors <= pixels;
	vec_weight w[QP_MAX_TILE_VECTORS];
	vec_input x[QP_MAX_TILE_PIXELS];

	QP_UNROLL
	for (int outer = 0; outer < qp_max(pixels, vectors); outer++) {
		QP_UNROLL
		for (int inner = 0; inner < qp_min(pixels, vectors); inner++) {
			const int i = holds_weights ? outer : inner;
			const int v = holds_weights ? inner : outer;

			if (v == 0)
				x[i] = vec_activations(
					qp_conv_load(p, in + i * p->columns.in_stride));
			if (i == 0)
				w[v] = qp_conv_weights(p, weights, v);
			sums[i][v] = vec_dot_part(sums[i][v], x[i], w[v], part);
			if (v == 0 && p->weight_zero)
				sums[i][vectors] =
					vec_dot_part(sums[i][vectors], x[i],
				                     qp_equal_weights(p->weight_zero), part);
		}
	}
}

QP_INLINE void qp_conv_accumulate(const struct qp_tuned_conv *p, int pixels, int vectors,
                                  const struct qp_tile *tile, qp_tile_sums sums)
{
	const uint8_t *weights = qp_unhoisted(tile->weights);

	QP_ROLLED
	for (int32_t y = 0; y < p->tap_rows.count; y++) {
		QP_ROLLED
		for (int32_t x = 0; x < p->tap_columns.count; x++) {
			const uint8_t *in =
				tile->in + y * p->tap_rows.in_stride + x * p->tap_columns.in_stride;

			QP_ROLLED
			for (int32_t k = 0; k < p->depth; k += p->chains) {
				QP_UNROLL
				for (int chain = 0; chain < p->chains; chain++) {
					QP_UNROLL
					for (int part = 0; part < VEC_DOT_PARTS; part++) {
						if (part)
							in = qp_unhoisted(in);
						qp_conv_iteration(p, pixels, vectors, part, in,
						                  weights, sums + chain * pixels);
					}
					in = qp_unhoisted(in + 4 * p->split);
					weights += qp_conv_reads_lines(p)
					                   ? QP_LINE_BYTES
					                   : vectors * VEC_WEIGHT_BYTES;
				}
			}
		}
	}
}

/*
 * Vector `vector` of the unit that starts at `pixel`, with its chains and splits added up. A unit's
 * sums run on from one pixel to the next.
 */
QP_INLINE vec qp_conv_total(const struct qp_tuned_conv *p, int pixels, int vectors,
                            qp_tile_sums sums, int pixel, int vector, const uint8_t *scales)
{
	vec parts[4];

	QP_UNROLL
	for (int i = 0; i < p->split; i++) {
		const int at =
			qp_min(pixel * vectors + vector * p->split + i, pixels * vectors - 1);

		parts[i] = vec_sum_finish(sums[at / vectors][at % vectors]);
		QP_UNROLL
		for (int chain = 1; chain < p->chains; chain++)
			parts[i] = vec_add(
				parts[i],
				vec_sum_finish(sums[chain * pixels + at / vectors][at % vectors]));
	}
	if (p->split == 1)
		return parts[0];
	vec total = vec_add_pairs(parts[0], parts[1]);

	if (p->split == 4)
		total = vec_add_pairs(total, vec_add_pairs(parts[2], parts[3]));
	return vec_add(total, qp_scale_field(&p->out, scales, QP_FIELD_BIAS, vector));
}

QP_INLINE void qp_conv_store(const struct qp_tuned_conv *p, const struct qp_operands *at,
                             int pixels, int vectors, int bytes, const struct qp_tile *tile,
                             qp_tile_sums sums, enum qp_method method)
{
	const int packed = qp_min(p->packed_pixels, pixels), lane_bytes = 4 * vectors / p->split;
	const int count = qp_divide_up(packed * vectors, p->split);
	const int units = qp_divide_up(pixels, packed);
	const uint8_t *scales = qp_unhoisted(tile->scales);
	vec scaled[QP_MAX_TILE_PIXELS][QP_UNIT_VECTORS];

	QP_UNROLL
	for (int v = 0; v < count; v++) {
		struct qp_factors factors = qp_load_factors(&p->out, scales, v);

		factors.multiplier = vec_held(factors.multiplier);
		factors.offset = vec_held(factors.offset);
		QP_UNROLL
		for (int i = 0; i < units; i++)
			scaled[i][v] = qp_scale(
				&p->out, method, &factors,
				qp_conv_total(p, pixels, vectors, sums, i * packed, v, scales));
	}
	QP_UNROLL
	for (int i = 0; i < units; i++) {
		const int here = qp_min(packed, pixels - i * packed);
		vec unit =
			qp_pack(&p->out, method, scaled[i], qp_divide_up(here * vectors, p->split));

		/* Where a lane holds several pixels, each has the same words of all vectors. */
		if (p->pixel_words && p->pixel_words < 4)
			unit = vec_transpose_lanes(unit);
		if (p->lines)
			unit = vec_order_words(unit, false);
		else if (lane_bytes < VEC_LANE_BYTES)
			unit = vec_compact(unit, lane_bytes, packed > 1 ? bytes : VEC_BYTES);
		qp_tail_store(&p->tail, at, tile->out + i * packed * p->columns.out_stride, unit,
		              here * bytes);
	}
}

QP_INLINE void qp_conv_tile(const struct qp_tuned_conv *p, const struct qp_operands *at, int pixels,
                            int vectors, int bytes, const struct qp_tile *tile)
{
	const uint8_t *scales = qp_unhoisted(tile->scales);
	qp_tile_sums sums;

	QP_UNROLL
	for (int i = 0; i < p->chains * pixels; i++) {
		QP_UNROLL
		for (int v = 0; v < vectors + !!p->weight_zero; v++)
			sums[i][v] = vec_sum_start(
				p->split == 1 && i < pixels && v < vectors
					? qp_scale_field(&p->out, scales, QP_FIELD_BIAS, v)
					: (vec){ 0 });
	}
	qp_conv_accumulate(p, pixels, vectors, tile, sums);
	QP_UNROLL
	for (int i = 0; i < p->chains * pixels; i++) {
		QP_UNROLL
		for (int v = 0; v < vectors; v++)
			if (p->weight_zero)
				sums[i][v] =
					vec_sum_start(qp_difference(sums[i][v], sums[i][vectors]));
	}
	if (tile->needs_integers)
		qp_conv_store(p, at, pixels, vectors, bytes, tile, sums, QP_BY_INTEGERS);
	else
		qp_conv_store(p, at, pixels, vectors, bytes, tile, sums, qp_float_method(&p->out));
}

QP_INLINE void qp_conv_advance(const struct qp_tuned_conv *p, struct qp_tile *tile, int pixels)
{
	tile->in += pixels * p->columns.in_stride;
	tile->out += pixels * p->columns.out_stride;
}

QP_INLINE void qp_conv_band(const struct qp_tuned_conv *p, const struct qp_operands *at,
                            const struct qp_panel *panel, struct qp_share rows,
                            const struct qp_tile *origin)
{
	const int32_t tiles = qp_passes(p->columns.count / panel->pixels);
	const int left_over = p->columns.count % panel->pixels;

	QP_ROLLED
	for (int32_t y = rows.first; y < rows.end; y++) {
		struct qp_tile tile = *origin;

		tile.in += y * p->rows.in_stride;
		tile.out += y * p->rows.out_stride;
		QP_ROLLED
		for (int32_t x = 0; x < tiles; x++) {
			qp_conv_tile(p, at, panel->pixels, panel->vectors, panel->channels, &tile);
			qp_conv_advance(p, &tile, panel->pixels);
		}
		if (left_over) {
			qp_conv_tile(p, at, left_over, panel->vectors, panel->channels, &tile);
			qp_conv_advance(p, &tile, left_over);
		}
		if (p->last_bytes)
			qp_conv_tile(p, at, 1, panel->vectors, p->last_bytes, &tile);
	}
}

/* For another kernel, whose tiles have no tail. */
QP_INLINE void qp_conv_rows(const struct qp_tuned_conv *p, const struct qp_panel *panel,
                            struct qp_share rows, const struct qp_tile *origin)
{
	qp_conv_band(p, &(const struct qp_operands){ 0 }, panel, rows, origin);
}

/* Threads that share panels cut the rows of all panels, laid end to end, into equal work. */
QP_INLINE struct qp_share qp_conv_own_rows(const struct qp_tuned_conv *p,
                                           const struct qp_operands *at, struct qp_share band,
                                           int32_t first_vector, int32_t all_vectors,
                                           int32_t vectors)
{
	const struct qp_share own = qp_share(at, all_vectors * p->rows.count);
	const int32_t start = first_vector * p->rows.count;

	if (!p->share_panels || at->parts == 1)
		return band;
	return (struct qp_share){ qp_max(band.first, (own.first - start) / vectors),
		                  qp_min(band.end, (own.end - start) / vectors) };
}

/* Returns the thread's room, filled with a panel's weights. */
QP_INLINE const uint8_t *qp_conv_fill_room(const struct qp_tuned_conv *p,
                                           const struct qp_operands *at, const uint8_t *lines,
                                           int vectors)
{
	const size_t iterations = qp_conv_iterations(p);
	uint8_t *room = at->out[1] + at->part * iterations * p->full.vectors * VEC_WEIGHT_BYTES;

	QP_ROLLED
	for (size_t i = 0; i < iterations; i++) {
		QP_UNROLL
		for (int v = 0; v < vectors; v++) {
			vec wide[2];

			qp_conv_widen(p, lines + qp_line_offset(v, iterations) + i * QP_LINE_BYTES,
			              wide);
			vec_store(room + (i * vectors + v) * sizeof(wide), wide[0]);
			vec_store(room + (i * vectors + v) * sizeof(wide) + VEC_BYTES, wide[1]);
		}
	}
	return room;
}

/* Panels are numbered through all groups. */
QP_INLINE void qp_conv_panel(const struct qp_tuned_conv *p, const struct qp_operands *at,
                             int32_t image, struct qp_share rows, int32_t number)
{
	const int32_t per_group = p->full.count + p->rest.count;
	const int32_t group = p->groups.count > 1 ? number / per_group : 0;
	const int32_t panel = number - group * per_group;
	const int32_t group_vectors =
		p->full.count * p->full.vectors + p->rest.count * p->rest.vectors;
	const int32_t first = group * group_vectors + panel * p->full.vectors;
	const int32_t all = p->groups.count * group_vectors;
	const bool full = !p->rest.count || panel < p->full.count;
	struct qp_tile tile = {
		.in = at->in[0] + image * p->images.in_stride + group * p->groups.in_stride,
		.weights =
			at->weights + (p->lines ? qp_line_offset(first, qp_conv_iterations(p))
		                                : first * qp_conv_iterations(p) * VEC_WEIGHT_BYTES),
		.scales = at->scales + number * p->out.unit_bytes,
		.out = at->out[0] + image * p->images.out_stride + group * p->groups.out_stride +
		       panel * p->full.channels,
		.needs_integers = qp_needs_integers(&p->out, at->scales, number),
	};

	rows = qp_conv_own_rows(p, at, rows, first, all, full ? p->full.vectors : p->rest.vectors);
	if (p->rooms && rows.first < rows.end)
		tile.weights = full ? qp_conv_fill_room(p, at, tile.weights, p->full.vectors)
		                    : qp_conv_fill_room(p, at, tile.weights, p->rest.vectors);
	if (full)
		qp_conv_band(p, at, &p->full, rows, &tile);
	else
		qp_conv_band(p, at, &p->rest, rows, &tile);
}

QP_INLINE void qp_tuned_conv(const struct qp_tuned_conv *p, const struct qp_operands *all)
{
	const int32_t panels = qp_passes(p->groups.count * (p->full.count + p->rest.count));
	const struct qp_operands own = qp_at_most(all, p->rooms ? p->rooms : all->parts),
				 *at = &own;
	const struct qp_share rows = p->share_panels ? (struct qp_share){ 0, p->rows.count }
	                                             : qp_share(at, p->rows.count);

	if (p->rooms && at->part >= at->parts)
		return;
	QP_ROLLED
	for (int32_t image = 0; image < p->images.count; image++) {
		QP_ROLLED
		for (int32_t y = rows.first; y < rows.end; y += p->band_rows) {
			struct qp_share band = { y, qp_min(y + p->band_rows, rows.end) };

			QP_ROLLED
			for (int32_t panel = 0; panel < panels; panel++)
				qp_conv_panel(p, at, image, band, panel);
		}
	}
}

#endif
#endif
