/*
 * RISC-V with the V extension, at the 128 bits that every such CPU has. Its intrinsics have no
 * size and cannot live in arrays, so this is fixed-size C in forms that compile to single
 * widening instructions.
 */
#ifndef QP_VECTOR_RVV_H
#define QP_VECTOR_RVV_H

#define VEC_BYTES 16
#define VEC_ATTRIBUTES __attribute__((target("arch=+v")))
#define VEC_XOR 0

#include "plugin/kernels/vector/types.h"

/* Weights are stored wide: a vector of the even bytes, then one of the odd. */
#define VEC_WEIGHT_BYTES (2 * VEC_BYTES)

typedef int64_t vec_wide __attribute__((vector_size(2 * VEC_BYTES)));
typedef uint64_t vec_wide_u64 __attribute__((vector_size(2 * VEC_BYTES)));
typedef int32_t vec_words __attribute__((vector_size(2 * VEC_BYTES)));
typedef uint32_t vec_pairs __attribute__((vector_size(2 * VEC_BYTES)));

/* Two words for each result, added up only at the end. */
typedef struct {
	vec_pairs pairs;
} vec_sum;

typedef struct {
	vec_i16 even, odd;
} vec_input, vec_weight;

#define vec_sum_start vec_sum_start
QP_INLINE vec_sum vec_sum_start(vec x)
{
	return (vec_sum){ (vec_pairs) __builtin_convertvector((vec_u32)x, vec_wide_u64) };
}

QP_INLINE vec vec_sum_finish(vec_sum sum)
{
	vec_wide_u64 pairs = (vec_wide_u64)sum.pairs;

	return vec_add(__builtin_convertvector(pairs, vec),
	               __builtin_convertvector(pairs >> 32, vec));
}

QP_INLINE vec_input vec_activations(vec x)
{
	return (vec_input){ (vec_i16)((vec_u16)x << 8) >> 8, (vec_i16)x >> 8 };
}

QP_INLINE vec_weight vec_weights(const uint8_t *from, bool hold)
{
	(void)hold;
	return (vec_weight){ (vec_i16)vec_load(from), (vec_i16)vec_load(from + VEC_BYTES) };
}

#define vec_dot vec_dot
QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	sum.pairs += __builtin_convertvector(x.even, vec_pairs) *
	             __builtin_convertvector(w.even, vec_pairs);
	sum.pairs += __builtin_convertvector(x.odd, vec_pairs) *
	             __builtin_convertvector(w.odd, vec_pairs);
	return sum;
}

#define vec_dot_halves vec_dot_halves
QP_INLINE vec_sum vec_dot_halves(vec_sum sum, vec x, vec w)
{
	sum.pairs += __builtin_convertvector((vec_i16)x, vec_pairs) *
	             __builtin_convertvector((vec_i16)w, vec_pairs);
	return sum;
}

/* Volatile keeps it a vector load: at an odd address, a scalar one goes byte by byte. */
#define vec_load_word vec_load_word
QP_INLINE vec vec_load_word(const uint8_t *from)
{
	typedef uint8_t four __attribute__((vector_size(4), aligned(1)));
	four word = *(const volatile four *)from;
	vec x = (vec)__builtin_shufflevector(word, word, 0, 1, 2, 3, -1, -1, -1, -1, -1, -1, -1, -1,
	                                     -1, -1, -1, -1);

	return __builtin_shufflevector(x, x, 0, 0, 0, 0);
}

#define vec_narrow vec_narrow
QP_INLINE vec vec_narrow(vec a, vec b, int32_t zero)
{
	vec_words words = __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
	vec_words low = (vec_words){ 0 } + (INT8_MIN - zero), high = low + UINT8_MAX;

	words = (low & (words < low)) | (words & (words >= low));
	words = (high & (words > high)) | (words & (words <= high));
	return (vec)(__builtin_convertvector(words, vec_i16) + (int16_t)zero);
}

QP_INLINE vec vec_narrow_bytes(vec a, vec b)
{
	return (vec) __builtin_convertvector(__builtin_shufflevector((vec_i16)a, (vec_i16)b, 0, 1,
	                                                             2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
	                                                             12, 13, 14, 15),
	                                     vec_i8);
}

#define vec_rescale vec_rescale
QP_INLINE vec vec_rescale(vec x, vec multiplier, vec shift, bool negatives)
{
	(void)negatives;
	vec_wide product = __builtin_convertvector(x, vec_wide) *
	                   __builtin_convertvector(multiplier, vec_wide);
	vec once = __builtin_convertvector((product + (1 << 30)) >> 31, vec);
	vec mask = (vec)(((vec_u32)vec_splat(1) << (vec_u32)shift) - 1);

	return (once >> shift) - ((once & mask) + (once >> 31) > mask >> 1);
}

/* Rounds by adding 2^23, since qemu 7.2 aborts on the instruction that truncates. */
#define vec_truncate vec_truncate
QP_INLINE vec vec_truncate(vec_f32 x)
{
	vec_f32 size = (vec_f32)((vec)x & INT32_MAX), nearest = size + 0x1p23F;
	vec whole = ((vec)nearest & 0x7fffff) + (nearest - 0x1p23F > size), sign = (vec)x >> 31;

	return (whole ^ sign) - sign;
}

#include "plugin/kernels/vector/defaults.h"

#endif
