/* Which CPU paths a processor can run. */
#ifndef QP_RUNTIME_CPU_H
#define QP_RUNTIME_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* A host asks for a path by these numbers, so they never change. */
enum qp_path_number {
	QP_PATH_PORTABLE = 1,
	QP_PATH_AVX2,
	QP_PATH_AVXVNNI,
	QP_PATH_AVX512VNNI,
	QP_PATH_NEON,
	QP_PATH_NEONDOT,
	QP_PATH_RVV,
};
#define QP_PATH_COUNT 7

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
bool qp_cpu_runs(const struct qp_cpu *cpu, enum qp_path_number path);

#endif
