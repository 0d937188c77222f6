#include "loader/library/processor.h"

#include <stddef.h>

#if defined(__x86_64__)
#include <cpuid.h>

enum source {
	LEAF_1_ECX,
	LEAF_7_EBX,
	LEAF_7_ECX,
	LEAF_7_EDX,
	LEAF_7_1_EAX,
	SOURCES
};

/* The registers that the system must save for a feature to be usable. */
enum {
	XMM = 0,
	YMM = 0x06,
	ZMM = 0xe6
};

/* AMX is left out: a process has to ask the kernel for it. */
static const struct {
	uint8_t bit, source, source_bit, state;
} features[] = {
	{ 0, LEAF_1_ECX, 0, XMM },    /* SSE3 */
	{ 1, LEAF_1_ECX, 9, XMM },    /* SSSE3 */
	{ 2, LEAF_1_ECX, 19, XMM },   /* SSE4.1 */
	{ 3, LEAF_1_ECX, 20, XMM },   /* SSE4.2 */
	{ 10, LEAF_1_ECX, 28, YMM },  /* AVX */
	{ 11, LEAF_1_ECX, 12, YMM },  /* FMA */
	{ 14, LEAF_1_ECX, 29, YMM },  /* F16C */
	{ 15, LEAF_7_EBX, 5, YMM },   /* AVX2 */
	{ 20, LEAF_7_EBX, 16, ZMM },  /* AVX-512 F */
	{ 21, LEAF_7_EBX, 28, ZMM },  /* CD */
	{ 22, LEAF_7_EBX, 31, ZMM },  /* VL */
	{ 23, LEAF_7_EBX, 17, ZMM },  /* DQ */
	{ 24, LEAF_7_EBX, 30, ZMM },  /* BW */
	{ 25, LEAF_7_EBX, 21, ZMM },  /* IFMA */
	{ 26, LEAF_7_ECX, 1, ZMM },   /* VBMI */
	{ 27, LEAF_7_ECX, 14, ZMM },  /* VPOPCNTDQ */
	{ 28, LEAF_7_ECX, 11, ZMM },  /* VNNI */
	{ 29, LEAF_7_ECX, 6, ZMM },   /* VBMI2 */
	{ 30, LEAF_7_ECX, 12, ZMM },  /* BITALG */
	{ 31, LEAF_7_1_EAX, 5, ZMM }, /* BF16 */
	{ 32, LEAF_7_EDX, 23, ZMM },  /* FP16 */
};

uint64_t qp_processor_bits(void)
{
	unsigned words[SOURCES] = { 0 };
	unsigned subleaves = 0;
	unsigned state = 0;
	unsigned unused;
	uint64_t bits = 0;

	__get_cpuid(1, &unused, &unused, &words[LEAF_1_ECX], &unused);
	__get_cpuid_count(7, 0, &subleaves, &words[LEAF_7_EBX], &words[LEAF_7_ECX],
	                  &words[LEAF_7_EDX]);
	if (subleaves >= 1)
		__get_cpuid_count(7, 1, &words[LEAF_7_1_EAX], &unused, &unused, &unused);
	if (words[LEAF_1_ECX] & bit_OSXSAVE)
		__asm__ volatile("xgetbv" : "=a"(state), "=d"(unused) : "c"(0));
	for (size_t i = 0; i < sizeof(features) / sizeof(features[0]); i++)
		if ((words[features[i].source] >> features[i].source_bit & 1) &&
		    (state & features[i].state) == features[i].state)
			bits |= UINT64_C(1) << features[i].bit;
	return bits;
}

#else
#include <sys/auxv.h>

static const struct {
	uint8_t bit, source, source_bit;
} features[] = {
#if defined(__aarch64__)
	{ 0, AT_HWCAP, 1 },    /* NEON */
	{ 1, AT_HWCAP, 8 },    /* LSE */
	{ 10, AT_HWCAP, 10 },  /* half precision */
	{ 11, AT_HWCAP, 23 },  /* FP16FML */
	{ 12, AT_HWCAP, 20 },  /* dot product */
	{ 13, AT_HWCAP2, 13 }, /* I8MM */
	{ 14, AT_HWCAP2, 14 }, /* BF16 */
	{ 20, AT_HWCAP, 22 },  /* SVE */
	{ 21, AT_HWCAP2, 1 },  /* SVE2 */
#else
	{ 0, AT_HWCAP, 'V' - 'A' },
#endif
};

uint64_t qp_processor_bits(void)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < sizeof(features) / sizeof(features[0]); i++)
		bits |= (getauxval(features[i].source) >> features[i].source_bit & 1)
		        << features[i].bit;
	return bits;
}
#endif
