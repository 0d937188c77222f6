/*
 * Products of two tensors, to int8. Where many rows of the first meet the same runs of the second,
 * a panel of those runs is packed on the stack as the weights of a convolution. Otherwise each
 * result is a dot product by itself. The weights hold the bias, followed by a vector of zeros.
 */
#ifndef QP_TUNED_MATMUL_H
#define QP_TUNED_MATMUL_H

#include "plugin/kernels/tuned/conv.h"

#define QP_PANEL_BYTES (20 << 10)

struct qp_factor {
	int32_t strides[QP_MAX_LOOPS];
	/* `xor_mask` turns its bytes into the model's. */
	int32_t xor_mask, zero;
};

struct qp_tuned_matmul {
	/* Of the result. A panel takes the last axis but one as its pixels. */
	int32_t shape[QP_MAX_LOOPS];
	struct qp_factor a, b;
	int32_t element_bytes, run_bytes;
	/* The tile of a panel, or no vectors. */
	int32_t vectors, pixels;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_MATMUL_FIELDS(FIELD, TABLE) \
	FIELD(shape) FIELD(a.strides) FIELD(a.xor_mask) FIELD(a.zero) FIELD(b.strides) \
	FIELD(b.xor_mask) FIELD(b.zero) FIELD(element_bytes) FIELD(run_bytes) FIELD(vectors) \
	FIELD(pixels) FIELD(out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/across.h"
#include "plugin/kernels/tuned/words.h"

#define QP_COLUMN_AXIS (QP_MAX_LOOPS - 1)

/* The operands for the results of row `row`, from `column` on. */
QP_INLINE struct qp_operands qp_matmul_place(const struct qp_tuned_matmul *p, struct qp_operands at,
                                             int32_t row, int32_t column)
{
	at.out[0] += row * p->shape[QP_COLUMN_AXIS] + column;
	at.weights += sizeof(int32_t) * column;
	QP_UNROLL
	for (int axis = QP_COLUMN_AXIS; axis >= 0; axis--) {
		const int32_t index = axis == QP_COLUMN_AXIS ? column : row % p->shape[axis];

		row /= axis == QP_COLUMN_AXIS ? 1 : p->shape[axis];
		at.in[0] += index * p->a.strides[axis];
		at.in[1] += index * p->b.strides[axis];
	}
	return at;
}

/* The even or the odd bytes, as halves without their zero point. */
QP_INLINE vec qp_byte_halves(vec bytes, bool odd, int32_t zero)
{
	return (vec)(((vec_i16)((vec_u16)bytes << 8 * !odd) >> 8) - (int16_t)zero);
}

/* Its words add up to the dot product of two runs. */
QP_INLINE vec qp_matmul_dot(const struct qp_tuned_matmul *p, const uint8_t *a, const uint8_t *b)
{
	const int32_t last = qp_divide_up(p->run_bytes, VEC_BYTES) - 1,
		      count = qp_min(p->run_bytes, VEC_BYTES);
	const vec zero = (vec)((vec_i16){ 0 } + (int16_t)p->a.zero);
	vec_sum sum = vec_sum_start((vec){ 0 }), excess = sum;

	QP_ROLLED
	for (int32_t i = 0; i <= last; i++) {
		const int32_t first = qp_piece_start(i, VEC_BYTES, p->run_bytes);
		const vec fresh =
			i < last ? vec_splat(-1) : qp_last_piece_mask(VEC_BYTES, p->run_bytes);
		const vec x = vec_load_part(a + first, count) ^ vec_splat_byte(p->a.xor_mask);
		const vec w = vec_select(
			fresh, vec_load_part(b + first, count) ^ vec_splat_byte(p->b.xor_mask),
			vec_splat_byte(p->b.zero));

		if (p->element_bytes == 1) {
			sum = vec_dot_halves(sum, qp_byte_halves(x, false, p->a.zero),
			                     qp_byte_halves(w, false, p->b.zero));
			sum = vec_dot_halves(sum, qp_byte_halves(x, true, p->a.zero),
			                     qp_byte_halves(w, true, p->b.zero));
		} else {
			sum = vec_dot_halves(sum, x, w);
			excess = p->a.zero ? vec_dot_halves(excess, zero, w) : excess;
		}
	}
	return qp_difference(sum, excess);
}

/* Up to a vector's words of results. Pairs of sums merge, until each is one word. */
QP_INLINE void qp_matmul_dots(const struct qp_tuned_matmul *p, const struct qp_operands *at,
                              int count)
{
	vec sums[VEC_WORDS] = { 0 };

	QP_UNROLL
	for (int i = 0; i < count; i++)
		sums[i] = qp_matmul_dot(p, at->in[0] + i * p->a.strides[QP_COLUMN_AXIS],
		                        at->in[1] + i * p->b.strides[QP_COLUMN_AXIS]);
	QP_UNROLL
	for (int bit = 0; bit < __builtin_ctz(VEC_WORDS); bit++) {
		const vec second = (VEC_WORD_NUMBERS & 1 << bit) != 0;

		QP_UNROLL
		for (int i = 0; i < VEC_WORDS >> (bit + 1); i++)
			sums[i] = vec_add(
				vec_select(second, sums[2 * i + 1], sums[2 * i]),
				vec_swap_words(vec_select(second, sums[2 * i], sums[2 * i + 1]),
			                       1 << bit));
	}
	const vec total = vec_add(sums[0], vec_load(at->weights));
	const vec unit = qp_requantize_unit(&p->out, at->scales,
	                                    (const vec[]){ total, total, total, total });

	vec_store_part(at->out[0], vec_order_words(unit, false), count);
}

/* Gives each word of a vector its run and its bias, in the order of a convolution's channels. */
QP_INLINE vec qp_matmul_gather(const struct qp_tuned_matmul *p, const struct qp_operands *at,
                               int count, int vector, uint8_t *weights)
{
	const int32_t whole = p->run_bytes / 4, stride = p->vectors * VEC_WEIGHT_BYTES;
	vec bias = { 0 };

	QP_ROLLED
	for (int word = 0; word < VEC_WORDS; word++, weights += 4) {
		const int column =
			qp_min((word / 4 * p->vectors + vector) * 4 + word % 4, count - 1);
		const uint8_t *run = at->in[1] + column * p->b.strides[QP_COLUMN_AXIS];
		uint32_t last = (uint8_t)(p->b.zero ^ p->b.xor_mask) * 0x01010101U;

		for (int32_t k = 0; k < whole; k++)
			__builtin_memcpy(weights + k * stride, run + 4 * k, 4);
		__builtin_memcpy(&last, run + 4 * whole, p->run_bytes % 4);
		if (p->run_bytes % 4)
			__builtin_memcpy(weights + whole * stride, &last, 4);
		bias[word] = ((const int32_t *)at->weights)[column];
	}
	return bias;
}

/* Brings gathered bytes to the path's form. Returns what the first input's zero point adds. */
QP_INLINE vec qp_matmul_convert(const struct qp_tuned_matmul *p, const struct qp_tuned_conv *conv,
                                uint8_t *weights)
{
	const vec_input zero = vec_activations(vec_splat_byte(p->a.zero ^ VEC_XOR));
	vec_sum sum = vec_sum_start((vec){ 0 }), excess = sum;

	QP_ROLLED
	for (int32_t k = 0; k < conv->depth; k++, weights += p->vectors * VEC_WEIGHT_BYTES) {
		const vec bytes = vec_load(weights) ^ vec_splat_byte(p->b.xor_mask);

		vec_store(weights, VEC_WEIGHT_BYTES > VEC_BYTES
		                           ? qp_byte_halves(bytes, false, p->b.zero)
		                           : bytes);
		if (VEC_WEIGHT_BYTES > VEC_BYTES)
			vec_store(weights + VEC_BYTES, qp_byte_halves(bytes, true, p->b.zero));
		sum = vec_dot(sum, zero, vec_weights(weights, false));
		excess = vec_dot(excess, zero, qp_equal_weights(conv->weight_zero));
	}
	return qp_difference(sum, excess);
}

QP_INLINE void qp_matmul_panel(const struct qp_tuned_matmul *p, const struct qp_operands *at,
                               int count)
{
	const struct qp_tuned_conv conv = {
		.columns = { p->shape[QP_COLUMN_AXIS - 1], p->a.strides[QP_COLUMN_AXIS - 1],
		             p->shape[QP_COLUMN_AXIS] },
		.tap_rows.count = 1,
		.tap_columns.count = 1,
		.depth = qp_divide_up(p->run_bytes, 4),
		.split = 1,
		.weight_zero = VEC_WEIGHT_BYTES > VEC_BYTES ? 0 : p->b.zero,
		.chains = 1,
		.packed_pixels = 1,
		.full = { 1, count, p->vectors, p->pixels },
		.out = p->out,
	};
	_Alignas(VEC_BYTES) uint8_t weights[QP_PANEL_BYTES];
	vec scales[QP_UNIT_VECTORS * (QP_FIELD_EXCEPTION + 1)];

	__builtin_memcpy(scales, at->scales, p->out.unit_bytes);
	QP_ROLLED
	for (int v = 0; v < p->vectors; v++) {
		vec_u32 *bias = (vec_u32 *)&scales[v * QP_FIELD_COUNT(&p->out) + QP_FIELD_BIAS];

		*bias += (vec_u32)qp_matmul_gather(p, at, count, v, weights + v * VEC_WEIGHT_BYTES);
		*bias -= (vec_u32)qp_matmul_convert(p, &conv, weights + v * VEC_WEIGHT_BYTES);
	}
	qp_conv_rows(&conv, &conv.full, (struct qp_share){ 0, 1 },
	             &(const struct qp_tile){ at->in[0], weights, (const uint8_t *)scales,
	                                      at->out[0], p->out.methods == QP_BY_INTEGERS });
}

QP_INLINE void qp_tuned_matmul(const struct qp_tuned_matmul *p, const struct qp_operands *at)
{
	const int32_t columns = p->shape[QP_COLUMN_AXIS], width = qp_max(p->vectors, 1) * VEC_WORDS;
	const int32_t pieces = qp_divide_up(columns, width);
	const int32_t rows_at_once = p->vectors ? p->shape[QP_COLUMN_AXIS - 1] : 1;
	int32_t rows = 1;

	QP_UNROLL
	for (int axis = 0; axis < QP_COLUMN_AXIS; axis++)
		rows *= p->shape[axis];
	const struct qp_share share = qp_share(at, qp_passes(rows / rows_at_once * pieces));

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const struct qp_operands here =
			qp_matmul_place(p, *at, i / pieces * rows_at_once,
		                        qp_piece_start(i % pieces, width, columns));

		if (p->vectors)
			qp_matmul_panel(p, &here, qp_min(columns, width));
		else
			qp_matmul_dots(p, &here, qp_min(columns, width));
	}
}

#endif
#endif
