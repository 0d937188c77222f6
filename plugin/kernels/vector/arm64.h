/* What the two AArch64 paths share. */
#ifndef QP_VECTOR_ARM64_H
#define QP_VECTOR_ARM64_H

#include <arm_neon.h>

/* gcc's early scheduler hoists a tile's loads until they spill. */
#ifdef __clang__
#define VEC_TUNING
#else
#define VEC_TUNING __attribute__((optimize("no-schedule-insns")))
#endif

#define VEC_BYTES 16
#define VEC_XOR 0
#define VEC_WEIGHT_BYTES VEC_BYTES

#include "plugin/kernels/vector/types.h"

typedef int8x16_t vec_input, vec_weight;

QP_INLINE vec_input vec_activations(vec x)
{
	return (int8x16_t)x;
}

QP_INLINE vec_weight vec_weights(const uint8_t *from, bool hold)
{
	(void)hold;
	return (int8x16_t)vec_load(from);
}

/* Compilers would rather load and then duplicate, which takes a turn on a vector pipe. */
#define vec_load_word vec_load_word
QP_INLINE vec vec_load_word(const uint8_t *from)
{
	vec x;

	__asm__("ld1r {%0.4s}, %1" : "=w"(x) : "Q"(*(const uint8_t(*)[4])from));
	return x;
}

#define vec_fma(a, b, c) ((vec)vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b)))
#define vec_lookup_sixteen(table, x)                                                               \
	((vec_f32)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)(table)),                                \
	                     (uint8x16_t)(((x) & 15) * 0x04040404 + 0x03020100)))
#define vec_sqrt(x) ((vec_f32)vsqrtq_f32((float32x4_t)(x)))

#define vec_min_bytes vec_min_bytes
QP_INLINE vec vec_min_bytes(vec a, vec b)
{
	return (vec)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

QP_INLINE vec vec_max_bytes(vec a, vec b)
{
	return (vec)vmaxq_s8((int8x16_t)a, (int8x16_t)b);
}

#define vec_narrow vec_narrow
QP_INLINE vec vec_narrow(vec a, vec b, int32_t zero)
{
	int16x8_t halves = vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);

	return (vec)vqaddq_s16(halves, vdupq_n_s16((int16_t)zero));
}

QP_INLINE vec vec_narrow_bytes(vec a, vec b)
{
	return (vec)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b);
}

#define vec_multiply_even vec_multiply_even
QP_INLINE vec_u64 vec_multiply_even(vec a, vec b)
{
	return (vec_u64)vmull_s32(vmovn_s64((int64x2_t)a), vmovn_s64((int64x2_t)b));
}

#define vec_rescale vec_rescale
QP_INLINE vec vec_rescale(vec x, vec multiplier, vec shift, bool negatives)
{
	vec once = (vec)vqrdmulhq_s32((int32x4_t)x, (int32x4_t)multiplier);

	/* The shift rounds ties up; one less makes negative ones go down. */
	if (negatives)
		once += (once & -shift) >> 31;
	return (vec)vrshlq_s32((int32x4_t)once, (int32x4_t)-shift);
}

#define vec_lookup vec_lookup
QP_INLINE vec vec_lookup(const uint8_t *table, vec x)
{
	uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table), (uint8x16_t)x);

	QP_UNROLL
	for (int first = 64; first < 256; first += 64)
		found = vqtbx4q_u8(found, vld1q_u8_x4(table + first),
		                   (uint8x16_t)((vec_u8)x - (uint8_t)first));
	return (vec)found;
}

#endif
