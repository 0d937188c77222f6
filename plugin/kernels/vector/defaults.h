/*
 * Every primitive that the tuned kernels use, in plain C. A path replaces one by defining it, and
 * a macro of the same name, before it includes this file. Those that shuffle are written for one
 * lane, so a wider path must replace them.
 */
#ifndef QP_VECTOR_DEFAULTS_H
#define QP_VECTOR_DEFAULTS_H

#include "plugin/kernels/vector/types.h"

#ifdef __clang__
#define VEC_SHUFFLE(type, a, b, ...)                                                               \
	((vec)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))
#else
#define VEC_SHUFFLE(type, a, b, ...)                                                               \
	((vec)__builtin_shuffle((type)(a), (type)(b), (type){ __VA_ARGS__ }))
#endif

/* For a primitive that the planner never asks of this path. */
QP_INLINE vec vec_unavailable(vec a, vec b, vec c)
{
	(void)a, (void)b, (void)c;
	__builtin_trap();
}

/* The first `bytes` of a vector. Memory beyond them is not touched. */
#ifndef vec_load_part
QP_INLINE vec vec_load_part(const uint8_t *from, int bytes)
{
	vec x = { 0 };

	__builtin_memcpy(&x, from, bytes);
	return x;
}

QP_INLINE void vec_store_part(uint8_t *to, vec x, int bytes)
{
	__builtin_memcpy(to, &x, bytes);
}
#endif

/* The first `kept` bytes of one vector in memory, and the rest of another, on a path that permutes.
 */
#ifndef vec_load_joined
#define vec_load_joined(first, second, kept)                                                       \
	vec_unavailable(vec_load(first), vec_load(second), vec_splat(kept))
#endif

/* The same vector, in a register: gcc would rather load it again for every use. */
#ifndef vec_held
#define vec_held(x) (x)
#endif

/* The four bytes at `from` in every word. */
#ifndef vec_load_word
QP_INLINE vec vec_load_word(const uint8_t *from)
{
	int32_t word;

	__builtin_memcpy(&word, from, sizeof(word));
	return vec_splat(word);
}
#endif

/*
 * vec_dot() adds to each word of a sum the four products of its activations and weights. Both are
 * first brought into the form that the path multiplies, once for many products. `hold` asks for
 * vec_held().
 */
#ifndef vec_dot
#define VEC_WEIGHT_BYTES VEC_BYTES

typedef vec vec_sum;
typedef struct {
	vec_i16 even, odd;
} vec_input, vec_weight;

QP_INLINE vec_input vec_activations(vec x)
{
	return (vec_input){ (vec_i16)((vec_u16)x << 8) >> 8, (vec_i16)x >> 8 };
}

QP_INLINE vec_weight vec_weights(const uint8_t *from, bool hold)
{
	(void)hold;
	return vec_activations(vec_load(from));
}

QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	/* Two products lie in -32512..32768, so one less than their sum fits 16 bits. */
	vec pairs = (vec)((vec_u16)(x.even * w.even) + (vec_u16)(x.odd * w.odd) - 1);

	return vec_add(sum, ((vec)((vec_u32)pairs << 16) >> 16) + (pairs >> 16) + 2);
}
#endif

/* A path may do vec_dot() in parts. A tile that takes one part at a time holds fewer registers. */
#ifndef VEC_DOT_PARTS
#define VEC_DOT_PARTS 1
#define vec_dot_part(sum, x, w, part) ((void)(part), vec_dot(sum, x, w))
#endif

/* A path may keep a sum in more than one vector until it is complete. */
#ifndef vec_sum_start
QP_INLINE vec_sum vec_sum_start(vec x)
{
	return x;
}

QP_INLINE vec vec_sum_finish(vec_sum sum)
{
	return sum;
}
#endif

/* Adds to each word of a sum the two products of its signed halves. */
#ifndef vec_dot_halves
QP_INLINE vec_sum vec_dot_halves(vec_sum sum, vec x, vec w)
{
	const vec low = ((vec)((vec_u32)x << 16) >> 16) * ((vec)((vec_u32)w << 16) >> 16);

	return vec_add(sum, vec_add(low, (x >> 16) * (w >> 16)));
}
#endif

/* Signed halves to words, in order. */
#ifndef vec_widen_halves
#define vec_widen_halves(x) __builtin_convertvector(x, vec)
#endif

/* Half a vector of activations to 16 bits, in order. */
#ifndef vec_load_widened
QP_INLINE vec vec_load_widened(const uint8_t *from)
{
	vec_half_i8 x;

	__builtin_memcpy(&x, from, sizeof(x));
	return (vec) __builtin_convertvector(x, vec_i16);
}
#endif

/* The signed products of the even words, in 64 bits. */
#ifndef vec_multiply_even
QP_INLINE vec_u64 vec_multiply_even(vec a, vec b)
{
	vec_u64 products = { 0 };

	QP_UNROLL
	for (int i = 0; i < VEC_WORDS / 2; i++)
		products[i] = (uint64_t)((int64_t)a[2 * i] * b[2 * i]);
	return products;
}
#endif

/* Alternates the elements of a and b, from the low or the high half of each lane. */
#ifndef vec_zip_bytes
QP_INLINE vec vec_zip_bytes(vec a, vec b, bool high)
{
	return high ? VEC_SHUFFLE(vec_u8, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14,
	                          30, 15, 31)
	            : VEC_SHUFFLE(vec_u8, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
	                          23);
}

QP_INLINE vec vec_zip_halves(vec a, vec b, bool high)
{
	return high ? VEC_SHUFFLE(vec_u16, a, b, 4, 12, 5, 13, 6, 14, 7, 15)
	            : VEC_SHUFFLE(vec_u16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}
#endif

/* In each lane, the low 16 bits of a's words and then of b's. */
#ifndef vec_low_halves
QP_INLINE vec vec_low_halves(vec a, vec b)
{
	return VEC_SHUFFLE(vec_u16, a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}
#endif

/* In each lane, closes up the first three bytes of every word. */
#ifndef vec_drop_fourths
QP_INLINE vec vec_drop_fourths(vec x)
{
	return VEC_SHUFFLE(vec_u8, x, x, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
}
#endif

/* Every other run of 8, 16 or 32 bytes, from a and then b. A run is shorter than a vector. */
#ifndef vec_even_runs
QP_INLINE vec vec_even_runs(vec a, vec b, int run_bytes)
{
	(void)run_bytes;
	return VEC_SHUFFLE(vec_u64, a, b, 0, 2);
}
#endif

/* The smaller or larger of activations, in the path's own encoding. */
#ifndef vec_min_bytes
QP_INLINE vec vec_min_bytes(vec a, vec b)
{
	return vec_select((vec)((vec_i8)a < (vec_i8)b), a, b);
}

QP_INLINE vec vec_max_bytes(vec a, vec b)
{
	return vec_select((vec)((vec_i8)a > (vec_i8)b), a, b);
}
#endif

QP_INLINE vec vec_clamp(vec x, vec low, vec high)
{
	x = vec_select(x < low, low, x);
	return vec_select(x > high, high, x);
}

/*
 * Narrowing with saturation, a's elements before b's in each lane: vec_narrow() takes words to 16
 * bits and adds `zero`; vec_narrow_bytes() takes those to activations. Only the final byte has to
 * be right, so a path may saturate early.
 */
#ifndef vec_narrow
QP_INLINE vec vec_narrow(vec a, vec b, int32_t zero)
{
	vec low = vec_splat(INT8_MIN - zero), high = vec_splat(INT8_MAX - zero);

	return (vec)((vec_i16)vec_low_halves(vec_clamp(a, low, high), vec_clamp(b, low, high)) +
	             (int16_t)zero);
}

QP_INLINE vec vec_narrow_bytes(vec a, vec b)
{
	return VEC_SHUFFLE(vec_u8, a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}
#endif

/*
 * x * multiplier / 2^(31 + shift), rounded twice as the reference does; multiplier, shift >= 0.
 * Unless `negatives` matter, a result below zero may be any that is not above it.
 */
#ifndef vec_rescale
/* Word by word, this is too long to repeat for every sum of a tile. */
static __attribute__((noinline, unused)) vec vec_rescale(vec x, vec multiplier, vec shift,
                                                         bool negatives)
{
	(void)negatives;
	QP_UNROLL
	for (int i = 0; i < VEC_WORDS; i++) {
		int64_t once = ((int64_t)x[i] * multiplier[i] + (1 << 30)) >> 31;

		x[i] = (int32_t)((2 * once + (INT64_C(1) << shift[i]) + (once >> 63)) >> 1 >>
		                 shift[i]);
	}
	return x;
}
#endif

/* Towards zero, for values below 2^22 in size. */
#ifndef vec_truncate
QP_INLINE vec vec_truncate(vec_f32 x)
{
	return __builtin_convertvector(x, vec);
}
#endif

/*
 * A path may also have vec_any_zero(), whether any word is 0, and with it vec_min_words(). Its
 * vec_truncate() must then give INT32_MIN for a NaN and for all that a word cannot hold.
 */

/* The float at `from` in every word. */
#ifndef vec_load_real
#define vec_load_real(from) ((vec_f32)vec_load_word(from))
#endif

/* Both give b if the two are equal, or if either is NaN. A path may also have vec_sqrt(). */
#ifndef vec_larger
QP_INLINE vec_f32 vec_larger(vec_f32 a, vec_f32 b)
{
	return vec_choose(a > b, a, b);
}

QP_INLINE vec_f32 vec_smaller(vec_f32 a, vec_f32 b)
{
	return vec_choose(a < b, a, b);
}
#endif

/* Whether a comparison holds in every word. */
#ifndef vec_all
QP_INLINE bool vec_all(vec mask)
{
	return (((vec_u64)mask)[0] & ((vec_u64)mask)[1]) == UINT64_MAX;
}
#endif

/* A path with vec_fma() may also have vec_lookup_sixteen(): table[x % 16], of floats. */

/* The low or the high half of the floats as doubles, and two such halves rounded to floats. */
#ifndef vec_to_doubles
QP_INLINE vec_f64 vec_to_doubles(vec_f32 x, bool high)
{
	return (vec_f64){ x[2 * high], x[2 * high + 1] };
}

QP_INLINE vec_f32 vec_from_doubles(vec_f64 low, vec_f64 high)
{
	return (vec_f32){ (float)low[0], (float)low[1], (float)high[0], (float)high[1] };
}
#endif

/* a * b + c in floats, rounded once, on some paths. Traits say which scale sums with it. */
#ifndef vec_fma
#define vec_fma vec_unavailable
#endif

/*
 * Each lane holds `lane_bytes` of one pixel after another. This joins each pixel's bytes and
 * leaves `pixel_bytes` of them.
 */
#ifndef vec_compact
QP_INLINE vec vec_compact(vec x, int lane_bytes, int pixel_bytes)
{
	(void)lane_bytes, (void)pixel_bytes;
	return x;
}
#endif

/* The first `words` words at `from`, over and over. Only a path that permutes is asked for more
 * than 1. */
#ifndef vec_load_words
QP_INLINE vec vec_load_words(const uint8_t *from, int words)
{
	(void)words;
	return vec_load_word(from);
}
#endif

/* These serve layers with few channels, on a path whose traits say that it permutes. */
#ifndef vec_pick_bytes
/* Byte `index` of a or, `from_both`, of a and then b. */
#define vec_pick_bytes(a, b, index, from_both) vec_unavailable(a, b, (index) + (from_both))
/* Each lane's bytes as a 4 by 4 matrix, transposed. */
#define vec_transpose_lanes(x) vec_unavailable(x, x, x)
/* In each lane, the sums of neighbouring words of a and then of b. */
#define vec_add_pairs(a, b) vec_unavailable(a, b, b)
#endif

/* table[x] for every byte, from a table of 256. */
#ifndef vec_lookup
QP_INLINE vec vec_lookup(const uint8_t *table, vec x)
{
	vec_u32 words = (vec_u32)x;

	QP_UNROLL
	for (int i = 0; i < VEC_WORDS; i++) {
		uint32_t word = words[i];

		words[i] = table[word & 0xff] | table[word >> 8 & 0xff] << 8 |
		           table[word >> 16 & 0xff] << 16 | (uint32_t)table[word >> 24] << 24;
	}
	return (vec)words;
}
#endif

/* table[x] for every word, from a table of 256 words. */
#ifndef vec_lookup_words
QP_INLINE vec vec_lookup_words(const uint8_t *table, vec x)
{
	QP_UNROLL
	for (int i = 0; i < VEC_WORDS; i++) {
		int32_t word;

		__builtin_memcpy(&word, table + sizeof(word) * x[i], sizeof(word));
		x[i] = word;
	}
	return x;
}
#endif

/* One lane from each of several places, and back. */
#ifndef vec_join_lanes
QP_INLINE vec vec_join_lanes(const vec_lane *lanes)
{
	return (vec)lanes[0];
}

QP_INLINE vec_lane vec_take_lane(vec x, int lane)
{
	(void)lane;
	return (vec_lane)x;
}
#endif

/* The first `bytes` of each quarter of a vector, from places `stride` apart, and back. */
QP_INLINE vec vec_load_quarters(const uint8_t *from, int32_t stride, int bytes)
{
	vec_quarter quarters[4] = { 0 };

	if (stride == VEC_WORDS && bytes == VEC_WORDS)
		return vec_load(from);
	QP_UNROLL
	for (int i = 0; i < 4; i++)
		__builtin_memcpy(&quarters[i], from + i * stride, bytes);
#if VEC_BYTES == 64
	return vec_join_lanes(quarters);
#else
	return (vec)(vec_quarters){ quarters[0], quarters[1], quarters[2], quarters[3] };
#endif
}

QP_INLINE void vec_store_quarters(uint8_t *to, int32_t stride, vec x, int bytes)
{
	if (stride == VEC_WORDS && bytes == VEC_WORDS) {
		vec_store(to, x);
		return;
	}
	QP_UNROLL
	for (int i = 0; i < 4; i++) {
#if VEC_BYTES == 64
		const vec_quarter quarter = vec_take_lane(x, i);
#else
		const vec_quarter quarter = ((vec_quarters)x)[i];
#endif

		__builtin_memcpy(to + i * stride, &quarter, bytes);
	}
}

/* Word i changes places with word i ^ distance. */
QP_INLINE vec vec_swap_words(vec x, int distance)
{
	vec swapped = x;

	QP_UNROLL
	for (int i = 0; i < VEC_WORDS; i++)
		swapped[i] = x[i ^ distance];
	return swapped;
}

/*
 * Narrowing four vectors of consecutive words leaves their bytes interleaved by lane. This puts
 * them in order or, `back`, readies bytes to be widened into four such vectors.
 */
#ifndef vec_order_words
QP_INLINE vec vec_order_words(vec x, bool back)
{
	(void)back;
	return x;
}
#endif

#endif
