/* The floating-point control register: a host may flush denormals or round another way. */
#ifndef QP_RUNTIME_FLOAT_STATE_H
#define QP_RUNTIME_FLOAT_STATE_H

#include <stdint.h>

#if defined(__x86_64__)

#define QP_FLOAT_STANDARD 0x1f80
/* The rest of MXCSR records past exceptions. */
#define QP_FLOAT_CONTROLS 0xffc0

static inline uint64_t qp_float_state(void)
{
	uint32_t state;

	__asm__ volatile("stmxcsr %0" : "=m"(state));
	return state;
}

static inline void qp_float_set_state(uint64_t state)
{
	uint32_t word = (uint32_t)state;

	__asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory");
}

#elif defined(__aarch64__)

#define QP_FLOAT_STANDARD 0
#define QP_FLOAT_CONTROLS UINT64_MAX

static inline uint64_t qp_float_state(void)
{
	uint64_t state;

	__asm__ volatile("mrs %0, fpcr" : "=r"(state));
	return state;
}

static inline void qp_float_set_state(uint64_t state)
{
	__asm__ volatile("msr fpcr, %0" : : "r"(state) : "memory");
}

#elif defined(__riscv)

#define QP_FLOAT_STANDARD 0
#define QP_FLOAT_CONTROLS UINT64_MAX

static inline uint64_t qp_float_state(void)
{
	uint64_t state;

	__asm__ volatile("frrm %0" : "=r"(state));
	return state;
}

static inline void qp_float_set_state(uint64_t state)
{
	__asm__ volatile("fsrm %0" : : "r"(state) : "memory");
}

#else
#error "plugins are built for x86-64, AArch64 and RISC-V"
#endif

#endif
