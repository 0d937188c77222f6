#include "test/kernels/curves.h"

#include <stdio.h>

#include "plugin/kernels/tuned/real/map.h"
#include "plugin/pack/fused/strategies/real/chain.h"
#include "test/kernels/differ.h"

#define BLOCK 4096

static bool block_differs(enum qp_function function, const uint32_t *in)
{
	const struct qp_layer layer = { .kernel = QP_REAL, .real = { BLOCK, function } };
	const struct qp_tuned_real_map map = {
		qp_curve_of(&layer),
		{ { 1, 1, 1 },
		  BLOCK * sizeof(*in),
		  .input_count = 1,
		  .link_count = 1,
		  { QP_LINK_KEEP },
		  .min = { QP_INFINITY_BITS | INT32_MIN },
		  .max = { QP_INFINITY_BITS },
		  .shows_nan = true },
	};
	uint32_t expected[BLOCK] = { 0 }, actual[BLOCK] = { 0 };
	const struct qp_operands at = { { (const uint8_t *)in },
		                        { (uint8_t *)actual },
		                        .parts = 1 };

	qp_plain_real(&layer.real, in, expected);
	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; isa <= QP_PATH_COUNT; isa++) {
		if (!path_runs(isa))
			continue;
		run_kernel(isa, "qp_tuned_real_map", &map, &at);
		for (int i = 0; i < BLOCK; i++) {
			if (actual[i] == expected[i])
				continue;
			printf("%s: function %d of %08x is %08x, not %08x\n", qplug_isa_name(isa),
			       function, in[i], actual[i], expected[i]);
			return true;
		}
	}
	return false;
}

bool curves_differ(uint32_t step)
{
	static const enum qp_function functions[] = { QP_EXP, QP_LOGISTIC, QP_TANH, QP_SQRT,
		                                      QP_RSQRT };
	uint32_t in[BLOCK];

	for (size_t f = 0; f < sizeof(functions) / sizeof(*functions); f++) {
		for (uint64_t bits = 0; bits <= UINT32_MAX;) {
			for (int i = 0; i < BLOCK; i++, bits += step)
				in[i] = (uint32_t)bits;
			if (block_differs(functions[f], in))
				return true;
		}
	}
	return false;
}
