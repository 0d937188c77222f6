#include "plugin/pack/fused/traits.h"

/* clang-format off */
static const struct qp_traits traits[] = {
	/*                         bytes xor_mask  wide   floats permutes registers  cycles          dots  cycles     real */
	[QPLUG_ISA_PORTABLE]   = { 16,   0,    false, false, false,   12, 1, 2,  2.5, 1.0, 1.0,  12,  3.0, 0.35, 16 },
	[QPLUG_ISA_AVX2]       = { 32,   0x80, true,  true,  false,   12, 1, 2,  1.0, 4.0, 0.5,  36,  0.5, 0.25, 16 },
	[QPLUG_ISA_AVXVNNI]    = { 32,   0x80, false, true,  false,   14, 1, 1,  0.5, 4.0, 0.0,  36,  0.5, 0.25, 16 },
	[QPLUG_ISA_AVX512VNNI] = { 64,   0x80, false, true,  true,    30, 1, 1,  0.5, 4.0, 0.0,  200, 0.5, 0.25, 32 },
	[QPLUG_ISA_NEON]       = { 16,   0,    false, false, false,   28, 2, 1,  2.0, 4.0, 0.0,  24,  2.0, 0.5,  32 },
	[QPLUG_ISA_NEONDOT]    = { 16,   0,    false, false, false,   28, 1, 1,  0.5, 2.0, 0.0,  36,  2.5, 0.5,  32 },
	[QPLUG_ISA_RVV]        = { 16,   0,    true,  false, false,   24, 2, 2,  4.0, 4.0, 3.0,  24,  2.0, 0.5,  30 },
};
/* clang-format on */

const struct qp_traits *qp_traits_of(enum qplug_isa isa)
{
	/* With the same traits, two paths have the same calls, and so one copy of the weights. */
	return &traits[isa == QPLUG_ISA_CASCADELAKE ? QPLUG_ISA_AVX512VNNI : isa];
}
