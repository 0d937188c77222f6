/*
 * Dense 3x3 convolutions by Winograd's F(4x4, 3x3), in integers. A patch of 6x6 inputs becomes 36
 * points of 16 bits, each point is a 1x1 convolution, and their sums become 4x4 outputs.
 * docs/exactness.md says why those are the direct sums.
 */
#ifndef QP_TUNED_CONV_WINOGRAD_H
#define QP_TUNED_CONV_WINOGRAD_H

#include "plugin/kernels/tuned/conv/lines.h"
#include "plugin/kernels/tuned/conv/tail.h"

#define QP_PATCH_OUTPUTS 4
#define QP_PATCH_INPUTS 6
#define QP_PATCH_POINTS (QP_PATCH_INPUTS * QP_PATCH_INPUTS)

/*
 * Weights are [line of output channels][point][pair of input channels][QP_LINE_WORDS][2], in 16
 * bits. The last patch of each row and column moves back to end with the tensor.
 */
struct qp_tuned_winograd {
	struct qp_loop rows, columns;
	int32_t in_channels, out_channels;
	/* A tile is this many patches by this many vectors, which make whole lines. */
	int32_t patches, vectors;
	/* The most threads that have room to work. */
	int32_t threads;
	struct qp_tuned_output out;
	struct qp_tuned_tail tail;
};

/* clang-format off */
#define QP_TUNED_WINOGRAD_FIELDS(FIELD, TABLE) \
	FIELD(rows) FIELD(columns) FIELD(in_channels) FIELD(out_channels) FIELD(patches) \
	FIELD(vectors) FIELD(threads) FIELD(out) QP_TUNED_TAIL_FIELDS(FIELD)
/* clang-format on */

QP_INLINE int32_t qp_patch_count(const struct qp_tuned_winograd *p)
{
	return qp_divide_up(p->rows.count, QP_PATCH_OUTPUTS) *
	       qp_divide_up(p->columns.count, QP_PATCH_OUTPUTS);
}

/* Of the input channels of one point. */
QP_INLINE int32_t qp_point_bytes(const struct qp_tuned_winograd *p, int32_t vector_bytes)
{
	return qp_divide_up(2 * p->in_channels, vector_bytes) * vector_bytes;
}

/* A thread's room holds inputs as [patch][point][channel], and sums as [patch][vector][point]. */
QP_INLINE int32_t qp_winograd_room(const struct qp_tuned_winograd *p, int32_t vector_bytes)
{
	return p->patches * QP_PATCH_POINTS *
	       (qp_point_bytes(p, vector_bytes) + p->vectors * vector_bytes);
}

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"
#include "plugin/kernels/vector/opaque.h"

/* The transforms leave 576 times each sum: 9 * 2^6. */
#define QP_INVERSE_OF_9 954437177U
#define QP_WINOGRAD_SHIFT 6

QP_INLINE int32_t qp_patch_offset(const struct qp_tuned_winograd *p, uint32_t patch, bool of_result)
{
	const uint32_t across = qp_divide_up(p->columns.count, QP_PATCH_OUTPUTS);
	const int32_t y = qp_piece_start(patch / across, QP_PATCH_OUTPUTS, p->rows.count);
	const int32_t x = qp_piece_start(patch % across, QP_PATCH_OUTPUTS, p->columns.count);

	return of_result ? y * p->rows.out_stride + x * p->columns.out_stride
	                 : y * p->rows.in_stride + x * p->columns.in_stride;
}

/* Six inputs to their values at 0, 1, -1, 2, -2 and infinity. */
QP_INLINE void qp_to_points(const vec_u16 *d, vec_u16 *points)
{
	const vec_u16 even_1 = d[4] - (d[2] << 2), odd_1 = d[3] - (d[1] << 2);
	const vec_u16 even_2 = d[4] - d[2], odd_2 = (d[3] - d[1]) << 1;

	points[0] = ((d[0] - d[2]) << 2) + even_2;
	points[1] = even_1 + odd_1;
	points[2] = even_1 - odd_1;
	points[3] = even_2 + odd_2;
	points[4] = even_2 - odd_2;
	points[5] = d[5] - d[3] - (odd_2 << 1);
}

QP_INLINE void qp_from_points(const vec_u32 *m, vec_u32 *outputs)
{
	const vec_u32 even_1 = m[1] + m[2], odd_1 = m[1] - m[2];
	const vec_u32 even_2 = m[3] + m[4], odd_2 = m[3] - m[4];

	outputs[0] = m[0] + even_1 + even_2;
	outputs[1] = odd_1 + (odd_2 << 1);
	outputs[2] = even_1 + (even_2 << 2);
	outputs[3] = odd_1 + (odd_2 << 3) + (m[5] << 2);
}

/* Half a vector of channels. Those past the last meet zero weights. */
QP_INLINE void qp_winograd_inputs(const struct qp_tuned_winograd *p, const uint8_t *in, uint8_t *to)
{
	vec_u16 rows[QP_PATCH_INPUTS][QP_PATCH_INPUTS], line[QP_PATCH_INPUTS];

	QP_UNROLL
	for (int y = 0; y < QP_PATCH_INPUTS; y++) {
		QP_UNROLL
		for (int x = 0; x < QP_PATCH_INPUTS; x++)
			line[x] = (vec_u16)vec_load_widened(in + y * p->rows.in_stride +
			                                    x * p->columns.in_stride);
		qp_to_points(line, rows[y]);
	}
	QP_UNROLL
	for (int x = 0; x < QP_PATCH_INPUTS; x++) {
		vec_u16 points[QP_PATCH_INPUTS];

		QP_UNROLL
		for (int y = 0; y < QP_PATCH_INPUTS; y++)
			line[y] = rows[y][x];
		qp_to_points(line, points);
		QP_UNROLL
		for (int y = 0; y < QP_PATCH_INPUTS; y++)
			vec_store(to + (y * QP_PATCH_INPUTS + x) * qp_point_bytes(p, VEC_BYTES),
			          (vec)points[y]);
	}
}

QP_INLINE size_t qp_winograd_weights_offset(const struct qp_tuned_winograd *p, int32_t vector)
{
	return qp_line_offset(vector, (size_t)QP_PATCH_POINTS * qp_divide_up(p->in_channels, 2));
}

/* One point of a tile. */
QP_INLINE void qp_winograd_point(const struct qp_tuned_winograd *p, int patches, int vectors,
                                 const uint8_t *in, const uint8_t *weights, uint8_t *out)
{
	vec_sum sums[QP_MAX_TILE_PIXELS][QP_MAX_TILE_VECTORS];

	QP_UNROLL
	for (int i = 0; i < patches; i++) {
		QP_UNROLL
		for (int v = 0; v < vectors; v++)
			sums[i][v] = vec_sum_start((vec){ 0 });
	}
	QP_ROLLED
	for (int32_t pair = 0; pair < qp_divide_up(p->in_channels, 2); pair++) {
		vec w[QP_MAX_TILE_VECTORS];

		QP_UNROLL
		for (int v = 0; v < vectors; v++)
			w[v] = vec_held(vec_load(weights + qp_winograd_weights_offset(p, v)));
		QP_UNROLL
		for (int i = 0; i < patches; i++) {
			const vec x = vec_load_word(in + i * QP_PATCH_POINTS *
			                                         qp_point_bytes(p, VEC_BYTES));

			QP_UNROLL
			for (int v = 0; v < vectors; v++)
				sums[i][v] = vec_dot_halves(sums[i][v], x, w[v]);
		}
		in = qp_unhoisted(in + 4);
		weights = qp_unhoisted(weights + QP_LINE_BYTES);
	}
	QP_UNROLL
	for (int i = 0; i < patches; i++) {
		QP_UNROLL
		for (int v = 0; v < vectors; v++)
			vec_store(out + (i * p->vectors + v) * QP_PATCH_POINTS * VEC_BYTES,
			          vec_sum_finish(sums[i][v]));
	}
}

QP_INLINE void qp_winograd_tile(const struct qp_tuned_winograd *p, int patches, int vectors,
                                const uint8_t *inputs, const uint8_t *weights, uint8_t *sums)
{
	QP_ROLLED
	for (int32_t point = 0; point < QP_PATCH_POINTS; point++)
		qp_winograd_point(p, patches, vectors,
		                  inputs + point * qp_point_bytes(p, VEC_BYTES),
		                  weights + point * qp_divide_up(p->in_channels, 2) * QP_LINE_BYTES,
		                  sums + point * VEC_BYTES);
}

/* A unit is a row of a patch: `bytes` channels of each of its four pixels. */
QP_INLINE void qp_winograd_store(const struct qp_tuned_winograd *p, const struct qp_operands *at,
                                 uint8_t *to, vec unit, int bytes)
{
	vec residual = { 0 };

	if (p->tail.residual)
		residual = vec_load_quarters(qp_tail_residual(&p->tail, at, to),
		                             p->tail.columns.in_stride,
		                             p->tail.overreads ? VEC_WORDS : bytes);
	vec_store_quarters(to, p->columns.out_stride, qp_tail_apply(&p->tail, at, unit, residual),
	                   bytes);
}

QP_INLINE vec qp_winograd_unit(const struct qp_tuned_winograd *p, enum qp_method method,
                               const uint8_t *scales, const vec_u32 *points)
{
	const struct qp_factors factors = qp_load_factors(&p->out, scales, 0);
	vec_u32 outputs[QP_PATCH_OUTPUTS];
	vec scaled[QP_PATCH_OUTPUTS];

	qp_from_points(points, outputs);
	QP_UNROLL
	for (int x = 0; x < QP_PATCH_OUTPUTS; x++)
		scaled[x] =
			qp_scale(&p->out, method, &factors,
		                 vec_add((vec)(outputs[x] * QP_INVERSE_OF_9) >> QP_WINOGRAD_SHIFT,
		                         qp_scale_field(&p->out, scales, QP_FIELD_BIAS, 0)));
	return vec_order_words(qp_pack(&p->out, method, scaled, QP_PATCH_OUTPUTS), false);
}

/* One vector of channels of one patch. */
QP_INLINE void qp_winograd_outputs(const struct qp_tuned_winograd *p, const struct qp_operands *at,
                                   const uint8_t *sums, int32_t vector, uint8_t *to)
{
	const uint8_t *scales = at->scales + vector * p->out.unit_bytes;
	const int last_bytes = p->out_channels % VEC_WORDS;
	vec_u32 rows[QP_PATCH_OUTPUTS][QP_PATCH_INPUTS];

	QP_UNROLL
	for (int x = 0; x < QP_PATCH_INPUTS; x++) {
		vec_u32 points[QP_PATCH_INPUTS], outputs[QP_PATCH_OUTPUTS];

		QP_UNROLL
		for (int y = 0; y < QP_PATCH_INPUTS; y++)
			points[y] = (vec_u32)vec_held(
				vec_load(sums + (y * QP_PATCH_INPUTS + x) * VEC_BYTES));
		qp_from_points(points, outputs);
		QP_UNROLL
		for (int y = 0; y < QP_PATCH_OUTPUTS; y++)
			rows[y][x] = outputs[y];
	}
	QP_ROLLED
	for (int y = 0; y < QP_PATCH_OUTPUTS; y++, to += p->rows.out_stride) {
		const vec unit =
			qp_needs_integers(&p->out, at->scales, vector)
				? qp_winograd_unit(p, QP_BY_INTEGERS, scales, rows[y])
				: qp_winograd_unit(p, qp_float_method(&p->out), scales, rows[y]);

		if (last_bytes && vector == p->out_channels / VEC_WORDS)
			qp_winograd_store(p, at, to, unit, last_bytes);
		else
			qp_winograd_store(p, at, to, unit, VEC_WORDS);
	}
}

QP_INLINE void qp_winograd_read(const struct qp_tuned_winograd *p, const struct qp_operands *at,
                                struct qp_share patches, uint8_t *inputs)
{
	const int32_t point_bytes = qp_point_bytes(p, VEC_BYTES);

	QP_ROLLED
	for (int32_t patch = patches.first; patch < patches.end; patch++) {
		const uint8_t *in = at->in[0] + qp_patch_offset(p, patch, false);

		QP_ROLLED
		for (int32_t i = 0; i < qp_passes(point_bytes / VEC_BYTES); i++)
			qp_winograd_inputs(p, qp_unhoisted(in + i * VEC_BYTES / 2),
			                   inputs + i * VEC_BYTES);
		inputs += QP_PATCH_POINTS * point_bytes;
	}
}

/* The last tile each way may be smaller. */
QP_INLINE void qp_winograd_multiply(const struct qp_tuned_winograd *p, bool all_patches,
                                    bool all_vectors, const uint8_t *inputs, const uint8_t *weights,
                                    uint8_t *sums)
{
	const int patches = qp_patch_count(p) % p->patches;
	const int vectors = qp_divide_up(p->out_channels, VEC_WORDS) % p->vectors;

	all_patches |= !patches;
	all_vectors |= !vectors;
	if (all_patches && all_vectors)
		qp_winograd_tile(p, p->patches, p->vectors, inputs, weights, sums);
	else if (all_patches)
		qp_winograd_tile(p, p->patches, vectors, inputs, weights, sums);
	else if (all_vectors)
		qp_winograd_tile(p, patches, p->vectors, inputs, weights, sums);
	else
		qp_winograd_tile(p, patches, vectors, inputs, weights, sums);
}

QP_INLINE void qp_winograd_write(const struct qp_tuned_winograd *p, const struct qp_operands *at,
                                 struct qp_share patches, struct qp_share vectors,
                                 const uint8_t *sums)
{
	QP_ROLLED
	for (int32_t patch = patches.first; patch < patches.end; patch++) {
		uint8_t *out = at->out[0] + qp_patch_offset(p, patch, true);

		QP_ROLLED
		for (int32_t v = vectors.first; v < vectors.end; v++)
			qp_winograd_outputs(
				p, at,
				qp_unhoisted(sums +
			                     (v - vectors.first) * QP_PATCH_POINTS * VEC_BYTES),
				v, out + v * VEC_WORDS);
		sums += p->vectors * QP_PATCH_POINTS * VEC_BYTES;
	}
}

/* Threads share out tiles. Those of the same patches follow each other, and share their inputs. */
QP_INLINE void qp_tuned_winograd(const struct qp_tuned_winograd *p, const struct qp_operands *at)
{
	const int32_t all_vectors = qp_divide_up(p->out_channels, VEC_WORDS);
	const int32_t panels = qp_divide_up(all_vectors, p->vectors);
	const struct qp_operands own = qp_at_most(at, p->threads);

	if (own.part >= own.parts)
		return;
	const struct qp_share tiles =
		qp_share(&own, qp_divide_up(qp_patch_count(p), p->patches) * panels);
	uint8_t *inputs = at->out[1] + own.part * qp_winograd_room(p, VEC_BYTES);
	uint8_t *sums = inputs + p->patches * QP_PATCH_POINTS * qp_point_bytes(p, VEC_BYTES);

	QP_ROLLED
	for (int32_t tile = tiles.first; tile < tiles.end; tile++) {
		const int32_t patch = tile / panels * p->patches, v = tile % panels * p->vectors;
		const struct qp_share patches = { patch,
			                          qp_min(patch + p->patches, qp_patch_count(p)) };
		const struct qp_share vectors = { v, qp_min(v + p->vectors, all_vectors) };

		if (v == 0 || tile == tiles.first)
			qp_winograd_read(p, at, patches, inputs);
		qp_winograd_multiply(p, patches.end - patch == p->patches,
		                     vectors.end - v == p->vectors, inputs,
		                     at->weights + qp_winograd_weights_offset(p, v), sums);
		qp_winograd_write(p, at, patches, vectors, sums);
	}
}

#endif
#endif
