/* Convolutions and fully connected layers to int16 or int32, in tiles of pixels by vectors of
 * channels. */
#ifndef QP_TUNED_WIDE_H
#define QP_TUNED_WIDE_H

#include "plugin/kernels/tuned/params.h"

/* What one word of weights multiplies. */
enum qp_wide_input {
	QP_FOUR_BYTES,
	QP_TWO_HALVES,
	/* Depthwise: the int16 of its own channel. */
	QP_OWN_HALF,
};

/*
 * For each vector of sums, the scales hold a vector of each of these. A sum of 64 bits is
 * multiplied and has an addend of 64 bits added; the high word of that is then shifted.
 */
enum qp_wide_field {
	QP_WIDE_MULTIPLIER,
	QP_WIDE_SHIFT,
	/* The bias, or the addends of the even words. */
	QP_WIDE_BIAS,
	QP_WIDE_ODD_ADDENDS,
	QP_WIDE_FIELDS
};

/*
 * Weights are [group][panel][tap row][tap column][depth][vector]. A group's last vectors, and a
 * row's last tile, move back to end with the tensor.
 */
struct qp_tuned_wide {
	enum qp_wide_input input;
	struct qp_loop images, rows, columns, groups, tap_rows, tap_columns;
	int32_t depth, channels;
	int32_t pixels, vectors, panels;
	/* Whether sums count as 64 bits, and whether they can in fact pass 32. */
	int32_t long_sums, overflows;
	/* To take off every weight that multiplies a byte. */
	int32_t weight_zero;
	int32_t shifts_left, out_bytes;
	struct qp_range out;
};

/* clang-format off */
#define QP_TUNED_WIDE_FIELDS(FIELD, TABLE) \
	FIELD(input) FIELD(images) FIELD(rows) FIELD(columns) FIELD(groups) FIELD(tap_rows) \
	FIELD(tap_columns) FIELD(depth) FIELD(channels) FIELD(pixels) FIELD(vectors) \
	FIELD(panels) FIELD(long_sums) FIELD(overflows) FIELD(weight_zero) FIELD(shifts_left) \
	FIELD(out_bytes) FIELD(out)
/* clang-format on */

/* Within its group, the first channel of a vector of `words`. */
QP_INLINE int32_t qp_wide_channel(const struct qp_tuned_wide *p, int32_t vector, int32_t words)
{
	return qp_min(vector * words, qp_max(p->channels - words, 0));
}

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/words.h"
#include "plugin/kernels/vector/opaque.h"

struct qp_wide_sums {
	vec_sum wrapped;
	/* Where sums overflow, those of the inputs' high bytes tell by how much. */
	vec_sum coarse;
	/* In a pixel's first vector, what the weights' zero point has added. */
	vec_sum excess;
};

struct qp_wide_tile {
	const uint8_t *in, *weights, *scales;
	uint8_t *out;
	int32_t first_vector;
};

QP_INLINE int32_t qp_wide_weight_bytes(const struct qp_tuned_wide *p)
{
	/* NOLINTNEXTLINE(bugprone-branch-clone): they differ on paths with wide weights. */
	return p->input == QP_FOUR_BYTES ? VEC_WEIGHT_BYTES : VEC_BYTES;
}

QP_INLINE void qp_wide_add(const struct qp_tuned_wide *p, struct qp_wide_sums *sums,
                           const uint8_t *in, const uint8_t *weights, int32_t vector)
{
	const vec x =
		p->input == QP_OWN_HALF
			? qp_load_halves(in + 2 * qp_wide_channel(p, vector, VEC_WORDS), VEC_WORDS)
			: vec_load_word(in);

	if (p->input == QP_FOUR_BYTES)
		sums->wrapped =
			vec_dot(sums->wrapped, vec_activations(x), vec_weights(weights, false));
	else
		sums->wrapped = vec_dot_halves(sums->wrapped, x, vec_load(weights));
	if (p->overflows)
		sums->coarse =
			vec_dot_halves(sums->coarse, (vec)((vec_i16)x >> 8), vec_load(weights));
}

/* Of the even words, or the odd. */
QP_INLINE vec_u64 qp_wide_product(vec x, vec multiplier, bool odd)
{
	return vec_multiply_even((vec)((vec_u64)x >> 32 * odd),
	                         (vec)((vec_u64)multiplier >> 32 * odd));
}

QP_INLINE vec qp_wide_scale(const struct qp_tuned_wide *p, const uint8_t *scales,
                            struct qp_wide_sums sums, vec_sum excess)
{
	const vec multiplier = vec_load(scales + QP_WIDE_MULTIPLIER * VEC_BYTES);
	const vec shift = vec_load(scales + QP_WIDE_SHIFT * VEC_BYTES);
	const vec coarse = vec_sum_finish(sums.coarse);
	const vec fine =
		(vec)((vec_u32)qp_difference(sums.wrapped, excess) - ((vec_u32)coarse << 8));
	vec_u64 products[2];

	if (!p->long_sums)
		return qp_rescale(vec_add(fine, vec_load(scales + QP_WIDE_BIAS * VEC_BYTES)),
		                  multiplier, shift, p->shifts_left, true);
	QP_UNROLL
	for (int odd = 0; odd < 2; odd++) {
		products[odd] = qp_wide_product(fine, multiplier, odd) +
		                (vec_u64)vec_load(scales + (QP_WIDE_BIAS + odd) * VEC_BYTES);
		if (p->overflows)
			products[odd] += qp_wide_product(coarse, multiplier, odd) << 8;
	}
	return (vec)(products[0] >> 32 | (products[1] & (uint64_t)UINT32_MAX << 32)) >> shift;
}

QP_INLINE void qp_wide_store(const struct qp_tuned_wide *p, uint8_t *to, vec x)
{
	const int count = qp_min(p->channels, VEC_WORDS);

	if (p->out_bytes == 2)
		qp_store_halves(to, qp_bound(x, p->out), count);
	else
		vec_store_part(to, qp_bound(x, p->out), 4 * count);
}

QP_INLINE void qp_wide_tap(const struct qp_tuned_wide *p, const struct qp_wide_tile *tile,
                           const uint8_t *in, const uint8_t *weights,
                           struct qp_wide_sums (*sums)[QP_MAX_TILE_VECTORS])
{
	QP_ROLLED
	for (int32_t k = 0; k < p->depth; k++, in = qp_unhoisted(in + 4)) {
		QP_UNROLL
		for (int i = 0; i < p->pixels; i++)
			if (p->weight_zero)
				sums[i]->excess = vec_dot(sums[i]->excess,
				                          vec_activations(vec_load_word(
								  in + i * p->columns.in_stride)),
				                          qp_equal_weights(p->weight_zero));
		QP_UNROLL
		for (int v = 0; v < p->vectors; v++, weights += qp_wide_weight_bytes(p)) {
			QP_UNROLL
			for (int i = 0; i < p->pixels; i++)
				qp_wide_add(p, &sums[i][v], in + i * p->columns.in_stride, weights,
				            tile->first_vector + v);
		}
	}
}

QP_INLINE void qp_wide_tile(const struct qp_tuned_wide *p, const struct qp_wide_tile *tile,
                            int32_t x)
{
	const uint8_t *weights = qp_unhoisted(tile->weights), *scales = qp_unhoisted(tile->scales);
	const vec_sum zero = vec_sum_start((vec){ 0 });
	struct qp_wide_sums sums[QP_MAX_TILE_PIXELS][QP_MAX_TILE_VECTORS];

	QP_UNROLL
	for (int i = 0; i < p->pixels * p->vectors; i++)
		sums[i / p->vectors][i % p->vectors] = (struct qp_wide_sums){ zero, zero, zero };
	QP_ROLLED
	for (int32_t row = 0; row < p->tap_rows.count; row++) {
		QP_ROLLED
		for (int32_t column = 0; column < p->tap_columns.count; column++) {
			qp_wide_tap(p, tile,
			            tile->in + x * p->columns.in_stride +
			                    row * p->tap_rows.in_stride +
			                    column * p->tap_columns.in_stride,
			            weights, sums);
			weights += p->depth * p->vectors * qp_wide_weight_bytes(p);
		}
	}
	QP_UNROLL
	for (int v = 0; v < p->vectors; v++) {
		uint8_t *out = tile->out + x * p->columns.out_stride +
		               p->out_bytes * qp_wide_channel(p, tile->first_vector + v, VEC_WORDS);

		QP_UNROLL
		for (int i = 0; i < p->pixels; i++)
			qp_wide_store(p, out + i * p->columns.out_stride,
			              qp_wide_scale(p, scales + v * QP_WIDE_FIELDS * VEC_BYTES,
			                            sums[i][v], sums[i]->excess));
	}
}

QP_INLINE void qp_tuned_wide(const struct qp_tuned_wide *p, const struct qp_operands *at)
{
	const int32_t rows = p->images.count * p->rows.count;
	const int32_t tiles = qp_passes(qp_divide_up(p->columns.count, p->pixels));
	const size_t panel_bytes = (size_t)p->tap_rows.count * p->tap_columns.count * p->depth *
	                           p->vectors * qp_wide_weight_bytes(p);
	const struct qp_share share = qp_share(at, qp_passes(p->groups.count * p->panels * rows));

	QP_ROLLED
	for (uint32_t i = share.first; i < (uint32_t)share.end; i++) {
		const int32_t panel = i / rows, group = panel / p->panels;
		const int32_t image = i % rows / p->rows.count, y = i % p->rows.count;
		const struct qp_wide_tile tile = {
			.in = at->in[0] + image * p->images.in_stride + y * p->rows.in_stride +
			      group * p->groups.in_stride,
			.weights = at->weights + panel * panel_bytes,
			.scales = at->scales +
			          (size_t)panel * p->vectors * QP_WIDE_FIELDS * VEC_BYTES,
			.out = at->out[0] + image * p->images.out_stride + y * p->rows.out_stride +
			       group * p->groups.out_stride,
			.first_vector = panel % p->panels * p->vectors,
		};

		QP_ROLLED
		for (int32_t x = 0; x < tiles; x++)
			qp_wide_tile(p, &tile, qp_piece_start(x, p->pixels, p->columns.count));
	}
}

#endif
#endif
