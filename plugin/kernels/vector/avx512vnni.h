/* x86-64 with AVX-512 VNNI and VBMI: Ice Lake, Zen 4 and later. */
#ifndef QP_VECTOR_AVX512VNNI_H
#define QP_VECTOR_AVX512VNNI_H

#define VEC_ATTRIBUTES                                                                             \
	__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vnni")))

#define vec_permute_bytes(a, b, index)                                                             \
	((vec)_mm512_permutex2var_epi8((__m512i)(a), (__m512i)(index), (__m512i)(b)))
#define vec_shuffle_bytes(x, index) VEC_BINARY(permutexvar_epi8, index, x)

#include "plugin/kernels/vector/x86_512.h"

#endif
