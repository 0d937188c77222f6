/* What the x86-64 paths share. VEC_INTRINSIC names an instruction at the path's width. */
#ifndef QP_VECTOR_X86_H
#define QP_VECTOR_X86_H

#include <immintrin.h>

#define VEC_XOR 0x80

#include "plugin/kernels/vector/types.h"

#define VEC_BINARY(name, a, b) ((vec)VEC_INTRINSIC(name)((VEC_REGISTER)(a), (VEC_REGISTER)(b)))

#define vec_held vec_held
QP_INLINE vec vec_held(vec x)
{
	__asm__("" : "+v"(x));
	return x;
}

#define vec_zip_bytes vec_zip_bytes
QP_INLINE vec vec_zip_bytes(vec a, vec b, bool high)
{
	return high ? VEC_BINARY(unpackhi_epi8, a, b) : VEC_BINARY(unpacklo_epi8, a, b);
}

QP_INLINE vec vec_zip_halves(vec a, vec b, bool high)
{
	return high ? VEC_BINARY(unpackhi_epi16, a, b) : VEC_BINARY(unpacklo_epi16, a, b);
}

#define vec_drop_fourths vec_drop_fourths
QP_INLINE vec vec_drop_fourths(vec x)
{
	vec place = VEC_WORD_NUMBERS % 4;

	return VEC_BINARY(
		shuffle_epi8, x,
		vec_select(place == 0, vec_splat(0x04020100),
	                   vec_select(place == 1, vec_splat(0x09080605), vec_splat(0x0e0d0c0a))));
}

#define vec_min_bytes vec_min_bytes
QP_INLINE vec vec_min_bytes(vec a, vec b)
{
	return VEC_BINARY(min_epu8, a, b);
}

QP_INLINE vec vec_max_bytes(vec a, vec b)
{
	return VEC_BINARY(max_epu8, a, b);
}

#define vec_narrow vec_narrow
QP_INLINE vec vec_narrow(vec a, vec b, int32_t zero)
{
	vec halves = VEC_BINARY(packs_epi32, a, b);

	return zero ? VEC_BINARY(adds_epi16, halves, (vec_i16){ 0 } + (int16_t)zero) : halves;
}

QP_INLINE vec vec_narrow_bytes(vec a, vec b)
{
	return VEC_BINARY(packus_epi16, a, b);
}

#define vec_multiply_even vec_multiply_even
QP_INLINE vec_u64 vec_multiply_even(vec a, vec b)
{
	return (vec_u64)VEC_BINARY(mul_epi32, a, b);
}

#define vec_rescale vec_rescale
QP_INLINE vec vec_rescale(vec x, vec multiplier, vec shift, bool negatives)
{
	(void)negatives;
	vec_u64 even = vec_multiply_even(x, multiplier) + (1 << 30);
	vec_u64 odd = vec_multiply_even((vec)((vec_u64)x >> 32), (vec)((vec_u64)multiplier >> 32)) +
	              (1 << 30);
	vec once =
		vec_select((vec)((vec_u64){ 0 } + UINT32_MAX), (vec)(even >> 31), (vec)(odd << 1));
	vec_u32 half = (vec_u32)vec_splat(1) << (vec_u32)shift >> 1;
	vec_u32 rounded =
		((vec_u32)VEC_INTRINSIC(abs_epi32)((VEC_REGISTER)once) + half) >> (vec_u32)shift;

	return ((vec)rounded ^ x >> 31) - (x >> 31);
}

#define vec_fma vec_fma
QP_INLINE vec vec_fma(vec a, vec b, vec c)
{
	return (vec)VEC_INTRINSIC(fmadd_ps)((vec_f32)a, (vec_f32)b, (vec_f32)c);
}

#define vec_larger(a, b) ((vec_f32)VEC_INTRINSIC(max_ps)(a, b))
#define vec_smaller(a, b) ((vec_f32)VEC_INTRINSIC(min_ps)(a, b))
#define vec_sqrt(x) ((vec_f32)VEC_INTRINSIC(sqrt_ps)(x))

/* Loaded as a float, it can be an operand of a multiply. */
#define vec_load_real vec_load_real
QP_INLINE vec_f32 vec_load_real(const uint8_t *from)
{
	float x;

	__builtin_memcpy(&x, from, sizeof(x));
	return VEC_INTRINSIC(set1_ps)(x);
}

#ifdef VEC_DOT_INSTRUCTION
#define VEC_WEIGHT_BYTES VEC_BYTES

typedef vec vec_sum;
typedef vec vec_input, vec_weight;

QP_INLINE vec_input vec_activations(vec x)
{
	return x;
}

QP_INLINE vec_weight vec_weights(const uint8_t *from, bool hold)
{
	return hold ? vec_held(vec_load(from)) : vec_load(from);
}

/* Given the intrinsic instead, gcc and clang copy and spill the sums. */
#define vec_dot vec_dot
QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	__asm__(VEC_DOT_INSTRUCTION " %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w));
	return sum;
}

#define vec_dot_halves vec_dot_halves
QP_INLINE vec_sum vec_dot_halves(vec_sum sum, vec x, vec w)
{
	__asm__(VEC_DOT_HALVES_INSTRUCTION " %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w));
	return sum;
}
#endif

#define vec_min_words(a, b) VEC_BINARY(min_epi32, a, b)
#define vec_truncate(x) ((vec)VEC_INTRINSIC(cvttps_epi32)(x))

#endif
