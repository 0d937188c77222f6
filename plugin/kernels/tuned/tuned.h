/* What every file of tuned steps needs. A CPU path's header comes first. */
#ifndef QP_TUNED_H
#define QP_TUNED_H

#include "plugin/kernels/runtime/step.h"
#include "plugin/kernels/tuned/border.h"

/* A function that calls kernels with constant parameters. */
#define QP_BODY static __attribute__((noinline)) VEC_ATTRIBUTES

#endif
