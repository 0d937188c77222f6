/* x86-64 with AVX-512 VNNI but no VBMI: Cascade Lake and Cooper Lake. */
#ifndef QP_VECTOR_CASCADELAKE_H
#define QP_VECTOR_CASCADELAKE_H

#define VEC_ATTRIBUTES __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))

#include "plugin/kernels/vector/x86_512.h"

#endif
