/* IREE's hosts flush denormals to zero where the CPU can, and compiled code expects that. */
#ifndef QP_LOADER_LIBRARY_DENORMALS_H
#define QP_LOADER_LIBRARY_DENORMALS_H

#include <fenv.h>

/* For the calling thread, until fesetmode(before). */
static inline void qp_flush_denormals(femode_t *before)
{
	femode_t mode;

	fegetmode(before);
	mode = *before;
#if defined(__x86_64__)
	mode.__mxcsr |= 0x8040; /* FTZ and DAZ */
#elif defined(__aarch64__)
	mode |= 1U << 24; /* FZ */
#endif
	fesetmode(&mode);
}

#endif
