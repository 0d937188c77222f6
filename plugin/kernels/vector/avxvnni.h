/* x86-64 with 256-bit dot products: Alder Lake, Zen 5 and later. */
#ifndef QP_VECTOR_AVXVNNI_H
#define QP_VECTOR_AVXVNNI_H

/* The target stays AVX2, so that the two newer instructions are those written here. */
#define VEC_ATTRIBUTES __attribute__((target("avx2,fma")))
#define VEC_DOT_INSTRUCTION "%{vex%} vpdpbusd"
#define VEC_DOT_HALVES_INSTRUCTION "%{vex%} vpdpwssd"

#include "plugin/kernels/vector/x86_256.h"

#include "plugin/kernels/vector/defaults.h"

#endif
