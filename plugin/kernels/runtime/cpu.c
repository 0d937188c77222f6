#include "plugin/kernels/runtime/cpu.h"

#define BIT(n) (1U << (n))

#define LEAF1_FMA BIT(12)
#define LEAF1_OSXSAVE BIT(27)
#define LEAF1_AVX BIT(28)
#define LEAF7_AVX2 BIT(5)
#define LEAF7_AVX512_F_DQ_BW_VL (BIT(16) | BIT(17) | BIT(30) | BIT(31))
#define LEAF7_AVX512_VBMI BIT(1)
#define LEAF7_AVX512_VNNI BIT(11)
#define LEAF7_1_AVXVNNI BIT(4)
#define XCR0_YMM 0x06
#define XCR0_ZMM 0xe6
#define HWCAP_DOT_PRODUCT BIT(20)
#define HWCAP_VECTOR BIT('V' - 'A')

static bool has(uint64_t word, uint64_t bits)
{
	return (word & bits) == bits;
}

bool qp_cpu_runs(const struct qp_cpu *cpu, enum qplug_isa path)
{
	bool avx2 = has(cpu->leaf1_ecx, LEAF1_FMA | LEAF1_AVX) && has(cpu->leaf7_ebx, LEAF7_AVX2) &&
	            has(cpu->xcr0, XCR0_YMM);
	bool avx512 = avx2 && has(cpu->leaf7_ebx, LEAF7_AVX512_F_DQ_BW_VL) &&
	              has(cpu->leaf7_ecx, LEAF7_AVX512_VNNI) && has(cpu->xcr0, XCR0_ZMM);

	switch (path) {
	case QPLUG_ISA_PORTABLE:
	/* Every AArch64 Linux has it, and only AArch64 plugins hold it. */
	case QPLUG_ISA_NEON:
		return true;
	case QPLUG_ISA_AVX2:
		return avx2;
	case QPLUG_ISA_AVXVNNI:
		return avx2 && has(cpu->leaf7_1_eax, LEAF7_1_AVXVNNI);
	case QPLUG_ISA_CASCADELAKE:
		return avx512;
	case QPLUG_ISA_AVX512VNNI:
		return avx512 && has(cpu->leaf7_ecx, LEAF7_AVX512_VBMI);
	case QPLUG_ISA_NEONDOT:
		return has(cpu->aarch64_hwcap, HWCAP_DOT_PRODUCT);
	case QPLUG_ISA_RVV:
		return has(cpu->riscv64_hwcap, HWCAP_VECTOR);
	}
	return false;
}

#if defined(__x86_64__)

#include <cpuid.h>

/* The host's bits are not used: they do not say whether the kernel saves the wide registers. */
struct qp_cpu qp_cpu_read(uint64_t host_bits)
{
	struct qp_cpu cpu = { 0 };
	uint32_t subleaves = 0, eax, ebx, ecx, edx;

	(void)host_bits;
	__cpuid(1, eax, ebx, cpu.leaf1_ecx, edx);
	if (has(cpu.leaf1_ecx, LEAF1_OSXSAVE))
		__asm__ volatile("xgetbv" : "=a"(cpu.xcr0), "=d"(edx) : "c"(0));
	__get_cpuid_count(7, 0, &subleaves, &cpu.leaf7_ebx, &cpu.leaf7_ecx, &edx);
	if (subleaves >= 1)
		__cpuid_count(7, 1, cpu.leaf7_1_eax, ebx, ecx, edx);
	return cpu;
}

#elif defined(__aarch64__)

/* Linux has answered reads of the ID registers since 4.11, for all of the machine's cores. */
struct qp_cpu qp_cpu_read(uint64_t host_bits)
{
	uint64_t isar0;

	(void)host_bits;
	__asm__("mrs %0, ID_AA64ISAR0_EL1" : "=r"(isar0));
	return (struct qp_cpu){ .aarch64_hwcap = (isar0 >> 44 & 0xf) ? HWCAP_DOT_PRODUCT : 0 };
}

#elif defined(__riscv)

#define SYSCALL_PRCTL 167
#define SYSCALL_HWPROBE 258
#define PRCTL_VECTOR_CONTROL 70
#define VECTOR_STATE_MASK 3
#define VECTOR_STATE_OFF 1
#define HWPROBE_EXTENSIONS 4
#define HWPROBE_VECTOR BIT(2)
#define HOST_VECTOR BIT(0)

static long system_call(long number, long first, long second)
{
	register long a0 __asm__("a0") = first;
	register long a1 __asm__("a1") = second;
	register long a2 __asm__("a2") = 0;
	register long a3 __asm__("a3") = 0;
	register long a4 __asm__("a4") = 0;
	register long a7 __asm__("a7") = number;

	__asm__ volatile("ecall"
	                 : "+r"(a0)
	                 : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7)
	                 : "memory");
	return a0;
}

/*
 * Some vendors' kernels put V in AT_HWCAP for an incompatible draft, so this asks hwprobe. Only
 * where that call is missing does the host's word decide.
 */
struct qp_cpu qp_cpu_read(uint64_t host_bits)
{
	uint64_t pair[2] = { HWPROBE_EXTENSIONS, 0 };
	bool vector = system_call(SYSCALL_HWPROBE, (long)pair, 1) == 0
	                      ? has(pair[1], HWPROBE_VECTOR)
	                      : has(host_bits, HOST_VECTOR);
	long control = system_call(SYSCALL_PRCTL, PRCTL_VECTOR_CONTROL, 0);

	if (control >= 0 && (control & VECTOR_STATE_MASK) == VECTOR_STATE_OFF)
		vector = false;
	return (struct qp_cpu){ .riscv64_hwcap = vector ? HWCAP_VECTOR : 0 };
}

#else

struct qp_cpu qp_cpu_read(uint64_t host_bits)
{
	(void)host_bits;
	return (struct qp_cpu){ 0 };
}

#endif
