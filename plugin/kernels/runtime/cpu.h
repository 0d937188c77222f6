/* Which CPU paths a processor can run. */
#ifndef QP_RUNTIME_CPU_H
#define QP_RUNTIME_CPU_H

#include <stdbool.h>
#include <stdint.h>

#include <qplug/abi.h>

/* What the processor and the kernel report. Words of other architectures are zero. */
struct qp_cpu {
	/* x86-64: registers of CPUID leaves 1, 7.0 and 7.1, and the state that the kernel saves. */
	uint32_t leaf1_ecx, leaf7_ebx, leaf7_ecx, leaf7_1_eax, xcr0;
	/* AT_HWCAP */
	uint64_t aarch64_hwcap, riscv64_hwcap;
};

/* `host_bits` is the first processor word of the host's environment; 0 means unknown. */
struct qp_cpu qp_cpu_read(uint64_t host_bits);

/* A pure function of its arguments. */
bool qp_cpu_runs(const struct qp_cpu *cpu, enum qplug_isa path);

#endif
