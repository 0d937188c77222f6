/* Any CPU: the compiler maps the plain primitives to whatever its baseline has. */
#ifndef QP_VECTOR_PORTABLE_H
#define QP_VECTOR_PORTABLE_H

#define VEC_BYTES 16
#define VEC_ATTRIBUTES
#define VEC_XOR 0

#include "plugin/kernels/vector/defaults.h"

#endif
