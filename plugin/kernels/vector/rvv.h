/*
 * RISC-V with the V extension, at the 128 bits that every such CPU has. Its intrinsics have no
 * size and cannot live in arrays, so this is fixed-size C in forms that compile to single
 * widening instructions.
 */
#ifndef QP_VECTOR_RVV_H
#define QP_VECTOR_RVV_H

#define VEC_BYTES 16
#define VEC_ATTRIBUTES __attribute__((target("arch=+v")))
#define VEC_FLIP 0

#include "plugin/kernels/vector/types.h"

/* Weights are stored wide: a vector of the even bytes, then one of the odd. */
#define VEC_WEIGHT_BYTES (2 * VEC_BYTES)

typedef int64_t vec_wide __attribute__((vector_size(2 * VEC_BYTES)));
typedef uint64_t vec_wide_u64 __attribute__((vector_size(2 * VEC_BYTES)));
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

QP_INLINE vec_weight vec_weights(const uint8_t *from)
{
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

#define vec_rescale vec_rescale
QP_INLINE vec vec_rescale(vec x, vec multiplier, vec shift)
{
	vec_wide product = __builtin_convertvector(x, vec_wide) *
	                   __builtin_convertvector(multiplier, vec_wide);
	vec once = __builtin_convertvector((product + (1 << 30)) >> 31, vec);
	vec mask = (vec)(((vec_u32)vec_splat(1) << (vec_u32)shift) - 1);

	return (once >> shift) - ((once & mask) + (once >> 31) > mask >> 1);
}

#include "plugin/kernels/vector/defaults.h"

#endif
