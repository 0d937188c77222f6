/*
 * Holds the planner and every CPU path's tuned kernels to the plain ones, on seeded graphs. It is a
 * plain program so that it also runs under qemu.
 *
 *   compare [COUNT [FIRST_SEED]]
 *   compare curves                  all 2^32 floats through each curve, in some minutes
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/kernels/curves.h"
#include "test/kernels/differ.h"
#include "test/kernels/random_graph.h"

#define SAMPLED_FLOATS_APART 16381

int main(int argc, char **argv)
{
	const unsigned long long count = argc > 1 ? strtoull(argv[1], NULL, 10) : DEFAULT_GRAPHS;
	const unsigned long long first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	int failures = 0;

	for (enum qplug_isa isa = QPLUG_ISA_PORTABLE; qplug_isa_name(isa); isa++)
		if (path_is_built(isa))
			printf("%s: %s\n", qplug_isa_name(isa),
			       path_runs(isa) ? "compared" : "skipped, this CPU cannot run it");
	if (argc > 1 && strcmp(argv[1], "curves") == 0)
		return curves_differ(1);
	if (curves_differ(SAMPLED_FLOATS_APART))
		return 1;
	for (unsigned long long seed = first; seed < first + count; seed++) {
		uint64_t state = seed * 0x9e3779b97f4a7c15U;
		struct qp_graph *model = random_graph(&state);

		if (tuned_kernels_differ(model, &state)) {
			printf("That was seed %llu.\n", seed);
			failures++;
		}
		qp_graph_close(model);
	}
	printf("%d of %llu graphs differ\n", failures, count);
	return failures != 0;
}
