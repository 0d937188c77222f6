/*
 * The vector types of a CPU path. A path's header defines these first:
 *   VEC_BYTES       the width of a vector: 16, 32 or 64
 *   VEC_ATTRIBUTES  what lets a function use the path's instructions
 *   VEC_XOR        0x80 if the path's products want activations as x + 128, 0 if as they are
 * It then includes this file, defines the primitives that it does well, and includes defaults.h,
 * which says what each primitive does and supplies the others.
 */
#ifndef QP_VECTOR_TYPES_H
#define QP_VECTOR_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QP_INLINE static inline __attribute__((always_inline)) VEC_ATTRIBUTES

/* Kernels count on constant shapes. The tests run them with variable ones, where this is noise. */
#if defined(QP_VARIABLE_SHAPES)
#define QP_UNROLL
#define QP_ROLLED
#elif defined(__clang__)
#define QP_UNROLL _Pragma("clang loop unroll(full)")
#define QP_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define QP_UNROLL _Pragma("GCC unroll 64")
#define QP_ROLLED _Pragma("GCC unroll 1")
#endif

/* Most shuffles stay inside 16-byte lanes, as they do in hardware. */
#define VEC_LANE_BYTES 16
#define VEC_WORDS (VEC_BYTES / 4)

typedef int32_t vec __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t vec_u32 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_u64 __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_i16 __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t vec_u16 __attribute__((vector_size(VEC_BYTES)));
typedef int8_t vec_i8 __attribute__((vector_size(VEC_BYTES)));
typedef uint8_t vec_u8 __attribute__((vector_size(VEC_BYTES)));
typedef float vec_f32 __attribute__((vector_size(VEC_BYTES)));
typedef double vec_f64 __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_halves __attribute__((vector_size(VEC_BYTES / 2)));
typedef int8_t vec_half_i8 __attribute__((vector_size(VEC_BYTES / 2)));
typedef int32_t vec_lane __attribute__((vector_size(VEC_LANE_BYTES)));

#if VEC_BYTES == 64
typedef vec_lane vec_quarter;
#elif VEC_BYTES == 32
typedef uint64_t vec_quarter;
typedef vec_u64 vec_quarters;
#else
typedef uint32_t vec_quarter;
typedef vec_u32 vec_quarters;
#endif

/* Shuffle indices are computed from this. With constant shapes, the compiler folds them. */
#if VEC_BYTES == 64
#define VEC_WORD_NUMBERS ((vec){ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 })
#elif VEC_BYTES == 32
#define VEC_WORD_NUMBERS ((vec){ 0, 1, 2, 3, 4, 5, 6, 7 })
#else
#define VEC_WORD_NUMBERS ((vec){ 0, 1, 2, 3 })
#endif

#define VEC_BYTE_NUMBERS ((vec_u8)(VEC_WORD_NUMBERS * 0x04040404 + 0x03020100))

QP_INLINE vec vec_load(const uint8_t *from)
{
	vec x;

	__builtin_memcpy(&x, from, sizeof(x));
	return x;
}

QP_INLINE void vec_store(uint8_t *to, vec x)
{
	__builtin_memcpy(to, &x, sizeof(x));
}

QP_INLINE vec vec_splat(int32_t word)
{
	return (vec){ 0 } + word;
}

QP_INLINE vec vec_splat_byte(int32_t byte)
{
	return (vec)((vec_u8){ 0 } + (uint8_t)byte);
}

/* Taking off +0 leaves every float as it is, and adding it would not. */
QP_INLINE vec_f32 vec_real(float x)
{
	return x - (vec_f32){ 0 };
}

/* Wraps, as accumulators do. */
QP_INLINE vec vec_add(vec a, vec b)
{
	return (vec)((vec_u32)a + (vec_u32)b);
}

/* `mask` is what a comparison gives. */
QP_INLINE vec vec_select(vec mask, vec yes, vec no)
{
	return (yes & mask) | (no & ~mask);
}

QP_INLINE vec_f32 vec_choose(vec mask, vec_f32 yes, vec_f32 no)
{
	return (vec_f32)vec_select(mask, (vec)yes, (vec)no);
}

#endif
