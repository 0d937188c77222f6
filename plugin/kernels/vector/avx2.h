/* x86-64 from Haswell and Zen on. Its byte multiply saturates, so products are taken in 16 bits. */
#ifndef QP_VECTOR_AVX2_H
#define QP_VECTOR_AVX2_H

#define VEC_ATTRIBUTES __attribute__((target("avx2,fma")))

#include "plugin/kernels/vector/x86_256.h"

/* Weights are stored wide: a vector of the even bytes, then one of the odd. */
#define VEC_WEIGHT_BYTES (2 * VEC_BYTES)

typedef vec vec_sum;
typedef struct {
	vec even, odd;
} vec_input, vec_weight;

QP_INLINE vec_input vec_activations(vec x)
{
	x = vec_held(x);
	return (vec_input){ x & 0x00ff00ff, (vec)((vec_u16)x >> 8) };
}

QP_INLINE vec_weight vec_weights(const uint8_t *from, bool hold)
{
	vec even = vec_load(from), odd = vec_load(from + VEC_BYTES);

	return hold ? (vec_weight){ vec_held(even), vec_held(odd) } : (vec_weight){ even, odd };
}

/* In assembly, or compilers put off the additions and spill the products. */
#define vec_dot_halves vec_dot_halves
QP_INLINE vec vec_dot_halves(vec sum, vec x, vec w)
{
	vec products;

	__asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
	        : "+x"(sum), "=&x"(products)
	        : "x"(x), "x"(w));
	return sum;
}

#define vec_dot vec_dot
QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	return vec_dot_halves(vec_dot_halves(sum, x.even, w.even), x.odd, w.odd);
}

#define VEC_DOT_PARTS 2
QP_INLINE vec_sum vec_dot_part(vec_sum sum, vec_input x, vec_weight w, int part)
{
	return part ? vec_dot_halves(sum, x.odd, w.odd) : vec_dot_halves(sum, x.even, w.even);
}

#include "plugin/kernels/vector/defaults.h"

#endif
