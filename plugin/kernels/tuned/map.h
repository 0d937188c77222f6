/* Elementwise operations and copies, with broadcasting. They read nothing outside their inputs. */
#ifndef QP_TUNED_MAP_H
#define QP_TUNED_MAP_H

#include "plugin/kernels/tuned/params.h"

enum qp_map_operation {
	QP_MAP_MOVE,
	/* Three colours, `offset` apart, to pixels of three bytes. */
	QP_MAP_INTERLEAVE,
	QP_MAP_LOOKUP,
	/* Softmax of two classes: by their distance, from a table for each of them. */
	QP_MAP_PAIRS,
	QP_MAP_QUANTIZE,
	QP_MAP_DEQUANTIZE,
	/* (a * a.multiplier + b * b.multiplier + offset) >> shift, where proved exact. */
	QP_MAP_LINEAR,
	QP_MAP_ADD,
	QP_MAP_SUB,
	QP_MAP_MUL,
	QP_MAP_PRELU,
	QP_MAP_MAXIMUM,
	QP_MAP_MINIMUM,
	/* Of int16 alone: a.rescale applies from zero up, and b.rescale below. */
	QP_MAP_RAMP,
	/* Of int8 alone, and by `rescale` rather than a table of scales. */
	QP_MAP_SQUARED_DIFFERENCE,
};

struct qp_map_input {
	int32_t strides[QP_MAX_LOOPS];
	/* Whether one element stands for the whole run. */
	int32_t repeats;
	/* Turns its bytes into unsigned ones, whose zero point is `zero`. */
	int32_t xor_mask, zero;
	struct qp_rescale rescale;
};

/* An elementwise operation on runs of `run` elements, under loops listed outermost first. */
struct qp_tuned_map {
	enum qp_map_operation operation;
	int32_t counts[QP_MAX_LOOPS], out_strides[QP_MAX_LOOPS];
	int32_t run;
	struct qp_map_input a, b;
	int32_t offset, shift;
	/* The bits of a float tensor's scale. */
	int32_t scale_bits;
	struct qp_tuned_output out;
	/* Whether all elements are int16. `rescale` and `range` then stand in for `out`. */
	int32_t halves;
	struct qp_rescale rescale;
	struct qp_range range;
};

/* clang-format off */
#define QP_TUNED_MAP_FIELDS(FIELD, TABLE) \
	FIELD(operation) FIELD(counts) FIELD(out_strides) FIELD(run) FIELD(a.strides) \
	FIELD(a.repeats) FIELD(a.xor_mask) FIELD(a.zero) FIELD(a.rescale) FIELD(b.strides) \
	FIELD(b.repeats) FIELD(b.xor_mask) FIELD(b.zero) FIELD(b.rescale) FIELD(offset) \
	FIELD(shift) FIELD(scale_bits) FIELD(out) FIELD(halves) FIELD(rescale) FIELD(range)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/words.h"

#define QP_DIFFERENCE_UNIT (1 << 7)

/* Unsigned bytes. */
QP_INLINE vec qp_map_load(const struct qp_map_input *input, const uint8_t *run, ptrdiff_t at,
                          int count)
{
	return (input->repeats ? vec_splat_byte(*run) : vec_load_part(run + at, count)) ^
	       vec_splat_byte(input->xor_mask);
}

QP_INLINE vec qp_map_addend(const struct qp_tuned_map *p, const struct qp_map_input *input, vec x)
{
	return qp_rescale_all((x - input->zero) *
	                              (1 << (p->halves ? QP_ADD_SHIFT_16 : QP_ADD_SHIFT)),
	                      input->rescale);
}

/* The result without its zero point or, for an operation with a table of scales, the sum. */
QP_INLINE vec qp_map_combine(const struct qp_tuned_map *p, vec a, vec b)
{
	switch (p->operation) {
	case QP_MAP_LINEAR:
		return (vec)((vec_u32)a * (uint32_t)p->a.rescale.multiplier +
		             (vec_u32)b * (uint32_t)p->b.rescale.multiplier +
		             (uint32_t)p->offset) >>
		       p->shift;
	case QP_MAP_ADD:
		return qp_map_addend(p, &p->a, a) + qp_map_addend(p, &p->b, b);
	case QP_MAP_SUB:
		return qp_map_addend(p, &p->a, a) - qp_map_addend(p, &p->b, b);
	case QP_MAP_PRELU:
		a -= p->a.zero;
		return vec_select(a < 0, qp_rescale_all(a * (b - p->b.zero), p->b.rescale),
		                  qp_rescale_all(a, p->a.rescale));
	case QP_MAP_RAMP:
		a -= p->a.zero;
		return vec_select(a < 0, qp_rescale_all(a, p->b.rescale),
		                  qp_rescale_all(a, p->a.rescale));
	case QP_MAP_SQUARED_DIFFERENCE:
		a = qp_rescale_all((a - p->a.zero) * QP_DIFFERENCE_UNIT, p->a.rescale) -
		    qp_rescale_all((b - p->b.zero) * QP_DIFFERENCE_UNIT, p->b.rescale);
		return qp_rescale_all(a * a, p->rescale);
	default:
		return (a - p->a.zero) * (b - p->b.zero);
	}
}

#ifdef QP_ONE_INPUT
#define qp_map_binary(p, scales, a, b) ((void)(p), (void)(scales), vec_unavailable(a, b, b))
#else
QP_INLINE vec qp_map_binary(const struct qp_tuned_map *p, const uint8_t *scales, vec a, vec b)
{
	const vec native = vec_splat_byte(VEC_XOR ^ QP_TO_UNSIGNED);
	vec words[QP_UNIT_VECTORS];

	if (p->operation == QP_MAP_MAXIMUM)
		return qp_activate(&p->out, vec_max_bytes(a ^ native, b ^ native));
	if (p->operation == QP_MAP_MINIMUM)
		return qp_activate(&p->out, vec_min_bytes(a ^ native, b ^ native));
	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		words[v] = qp_map_combine(p, qp_widen(a, v), qp_widen(b, v));
	if (p->out.methods)
		return qp_requantize_unit(&p->out, scales, words);
	return qp_pack(&p->out, QP_BY_INTEGERS, words, QP_UNIT_VECTORS);
}
#endif

QP_INLINE vec qp_map_load_halves(const struct qp_map_input *input, const uint8_t *run, int32_t at,
                                 int count)
{
	return input->repeats ? vec_splat(qp_load_halves(run, 1)[0])
	                      : qp_load_halves(run + 2 * at, count);
}

QP_INLINE void qp_map_halves(const struct qp_tuned_map *p, const struct qp_operands *run,
                             int32_t first, int count)
{
	const int words = qp_min(count, VEC_WORDS);

	QP_ROLLED
	for (int v = 0; v < qp_divide_up(count, VEC_WORDS); v++) {
		const int32_t i = first + qp_piece_start(v, VEC_WORDS, count);
		const vec x = qp_map_combine(p, qp_map_load_halves(&p->a, run->in[0], i, words),
		                             qp_map_load_halves(&p->b, run->in[1], i, words));

		qp_store_halves(
			run->out[0] + 2 * i,
			qp_bound(p->operation == QP_MAP_RAMP ? x : qp_rescale_all(x, p->rescale),
		                 p->range),
			words);
	}
}

/* The bytes of floats that vector `vector` holds, when a unit has `count` elements. */
QP_INLINE int qp_float_bytes(int count, int vector)
{
	return qp_min(qp_max(4 * count - vector * VEC_BYTES, 0), VEC_BYTES);
}

/*
 * Rounds the quotients by way of products with 15 fractional bits. Those that do not saturate are
 * within 4 of the last bit, so this fails only if one is within 8 of a tie, or is no number.
 */
QP_INLINE bool qp_estimate_steps(const struct qp_tuned_map *p, const uint8_t *in, int count,
                                 vec *words)
{
#ifdef vec_any_zero
	const int32_t one = 1 << 15, margin = 8, far_from_a_tie = one - 2 * margin;
	const vec factor = (vec)((float)one / (vec_f32)vec_splat(p->scale_bits));
	const vec half = (vec)((vec_f32){ 0 } + (float)((one >> 1) + margin));
	vec nearest = vec_splat(far_from_a_tie);

	QP_UNROLL
	for (int v = 0; v < qp_divide_up(count, VEC_WORDS); v++) {
		const vec x = vec_load_part(in + v * VEC_BYTES, qp_float_bytes(count, v));
		const vec fixed = vec_truncate((vec_f32)x * (vec_f32)factor + (vec_f32)half);

		nearest = vec_min_words(nearest, fixed & far_from_a_tie);
		words[v] = fixed >> 15;
	}
	return __builtin_expect(!vec_any_zero(nearest), true);
#else
	(void)p, (void)in, (void)count, (void)words;
	return false;
#endif
}

QP_INLINE void qp_divide_into_steps(const struct qp_tuned_map *p, const uint8_t *in, int count,
                                    vec *words)
{
	/* With the float just below a half, truncation rounds ties away from zero and nothing else.
	 */
	const int32_t nearly_half = 0x3effffff, limit = 0x43800000, infinity = 0x7f800000;

	QP_UNROLL
	for (int v = 0; v < qp_divide_up(count, VEC_WORDS); v++) {
		vec_f32 x = (vec_f32)vec_load_part(in + v * VEC_BYTES, qp_float_bytes(count, v));
		vec levels = (vec)(x / (vec_f32)vec_splat(p->scale_bits));
		vec size = levels & INT32_MAX, sign = levels & INT32_MIN;

		size = vec_select(size > limit, vec_splat(limit), size) & (size <= infinity);
		words[v] = vec_truncate((vec_f32)(size | sign) + (vec_f32)(nearly_half | sign));
	}
}

QP_INLINE vec qp_map_quantize(const struct qp_tuned_map *p, const uint8_t *in, int count)
{
	vec words[QP_UNIT_VECTORS] = { 0 };

	if (!qp_estimate_steps(p, in, count, words))
		qp_divide_into_steps(p, in, count, words);
	return vec_order_words(qp_pack(&p->out, QP_BY_INTEGERS, words, QP_UNIT_VECTORS), false);
}

QP_INLINE void qp_map_dequantize(const struct qp_tuned_map *p, vec bytes, uint8_t *out, int count)
{
	bytes = vec_order_words(bytes, true);
	QP_UNROLL
	for (int v = 0; v < qp_divide_up(count, VEC_WORDS); v++) {
		vec_f32 levels = __builtin_convertvector(qp_widen(bytes, v) - p->a.zero, vec_f32);

		vec_store_part(out + v * VEC_BYTES,
		               (vec)(levels * (vec_f32)vec_splat(p->scale_bits)),
		               qp_float_bytes(count, v));
	}
}

QP_INLINE vec qp_map_pairs(const uint8_t *tables, vec x)
{
	vec other = (vec)((vec_u16)x << 8 | (vec_u16)x >> 8), larger = vec_max_bytes(x, other);
	vec distance = (vec)((vec_u8)larger - (vec_u8)vec_min_bytes(x, other));

	return vec_select((vec)((vec_u8)x == (vec_u8)larger), vec_lookup(tables, distance),
	                  vec_lookup(tables + QP_BYTE_VALUES, distance));
}

QP_INLINE void qp_map_interleave(const struct qp_tuned_map *p, const uint8_t *in, uint8_t *out)
{
	vec colours[3];

	QP_UNROLL
	for (int i = 0; i < 3; i++)
		colours[i] =
			vec_order_words(qp_map_load(&p->a, in, i * p->offset, VEC_BYTES), true);
	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++) {
		vec pixels = vec_zip_halves(vec_zip_bytes(colours[0], colours[1], v / 2),
		                            vec_zip_bytes(colours[2], colours[2], v / 2), v % 2);

		vec_store_part(out + v * 3 * VEC_WORDS,
		               vec_compact(vec_drop_fourths(pixels), 12, VEC_BYTES), 3 * VEC_WORDS);
	}
}

/* As one scalar or two that overlap, which is sooner done than a part of a vector. */
QP_INLINE void qp_map_move_few(const struct qp_tuned_map *p, const uint8_t *in, uint8_t *out,
                               int count)
{
	const int size = 1 << (31 - __builtin_clz(count)), moves = 1 + (size < count);

	QP_UNROLL
	for (int i = 0; i < moves; i++) {
		uint64_t bytes = 0;

		__builtin_memcpy(&bytes, in + i * (count - size), size);
		bytes ^= (uint8_t)p->a.xor_mask * UINT64_C(0x0101010101010101);
		__builtin_memcpy(out + i * (count - size), &bytes, size);
	}
}

/* `count` elements of a run, from element `i` on. */
QP_INLINE void qp_map_unit(const struct qp_tuned_map *p, const struct qp_operands *run, ptrdiff_t i,
                           int count)
{
	if (p->halves) {
		qp_map_halves(p, run, (int32_t)i, count);
		return;
	}
	if (p->operation == QP_MAP_QUANTIZE) {
		vec_store_part(run->out[0] + i,
		               qp_map_quantize(p, run->in[0] + 4 * (size_t)i, count), count);
		return;
	}
	if (p->operation == QP_MAP_INTERLEAVE) {
		qp_map_interleave(p, run->in[0] + i, run->out[0] + 3 * i);
		return;
	}
	if (p->operation == QP_MAP_MOVE && count <= 8 && (!p->a.repeats || count == 1)) {
		qp_map_move_few(p, run->in[0] + i, run->out[0] + i, count);
		return;
	}
	vec a = qp_map_load(&p->a, run->in[0], i, count);

	if (p->operation == QP_MAP_DEQUANTIZE)
		qp_map_dequantize(p, a, run->out[0] + 4 * (size_t)i, count);
	else if (p->operation == QP_MAP_MOVE)
		vec_store_part(run->out[0] + i, a, count);
	else if (p->operation == QP_MAP_LOOKUP)
		vec_store_part(run->out[0] + i, vec_lookup(run->weights, vec_held(a)), count);
	else if (p->operation == QP_MAP_PAIRS)
		vec_store_part(run->out[0] + i, qp_map_pairs(run->weights, a), count);
	else
		vec_store_part(
			run->out[0] + i,
			qp_map_binary(p, run->scales, a, qp_map_load(&p->b, run->in[1], i, count)),
			count);
}

QP_INLINE struct qp_operands qp_map_advance(const struct qp_tuned_map *p, struct qp_operands at,
                                            int loop, int32_t by)
{
	at.in[0] += (ptrdiff_t)by * p->a.strides[loop];
	at.in[1] += (ptrdiff_t)by * p->b.strides[loop];
	at.out[0] += (ptrdiff_t)by * p->out_strides[loop];
	return at;
}

QP_INLINE void qp_map_runs(const struct qp_tuned_map *p, struct qp_operands at,
                           struct qp_share units)
{
	const int count = qp_min(p->run, VEC_BYTES), inner = QP_MAX_LOOPS - 1;
	const ptrdiff_t last = p->run - count;

	if (p->operation == QP_MAP_MOVE && p->run <= 8 && units.first < units.end) {
#pragma GCC unroll 4
		for (int32_t j = 0; j < p->counts[inner]; j++) {
			const struct qp_operands run = qp_map_advance(p, at, inner, j);

			qp_map_unit(p, &run, 0, count);
		}
		return;
	}
	for (int32_t j = 0; j < p->counts[inner]; j++) {
		const struct qp_operands run = qp_map_advance(p, at, inner, j);

		QP_ROLLED
		for (ptrdiff_t i = units.first * VEC_BYTES; i < units.end * VEC_BYTES;
		     i += VEC_BYTES)
			qp_map_unit(p, &run, p->run % VEC_BYTES && i > last ? last : i, count);
	}
}

/* Threads share the outermost loop or, if there is none, the run. */
QP_INLINE void qp_tuned_map(const struct qp_tuned_map *p, const struct qp_operands *at)
{
	struct qp_share units = { 0, qp_divide_up(p->run, VEC_BYTES) }, outer = { 0, p->counts[0] };
	uint32_t middle = 1;
	struct qp_operands first = *at;
	_Alignas(VEC_BYTES) uint8_t table[QP_BYTE_VALUES];

	/* No store can change a copy, so a path with wide enough registers keeps it there. */
	if (VEC_BYTES == 64 && p->operation == QP_MAP_LOOKUP) {
		QP_UNROLL
		for (int i = 0; i < QP_BYTE_VALUES; i += VEC_BYTES)
			vec_store(table + i, vec_load(at->weights + i));
		first.weights = table;
	}
	if (p->counts[0] > 1)
		outer = qp_share(at, outer.end);
	else
		units = qp_share(at, units.end);
	QP_UNROLL
	for (int loop = 1; loop < QP_MAX_LOOPS - 1; loop++)
		middle *= p->counts[loop];
	QP_ROLLED
	for (int32_t i = outer.first; i < outer.end; i++) {
		QP_ROLLED
		for (uint32_t m = 0; m < middle; m++) {
			struct qp_operands runs = qp_map_advance(p, first, 0, i);
			uint32_t rest = m;

			QP_UNROLL
			for (int loop = QP_MAX_LOOPS - 2; loop > 1; loop--) {
				runs = qp_map_advance(p, runs, loop, rest % p->counts[loop]);
				rest /= p->counts[loop];
			}
			qp_map_runs(p, qp_map_advance(p, runs, 1, rest), units);
		}
	}
}

#endif
#endif
