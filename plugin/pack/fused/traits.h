/* What the planner has to know about a CPU path's header in plugin/kernels/vector/. */
#ifndef QP_FUSED_TRAITS_H
#define QP_FUSED_TRAITS_H

#include <stdbool.h>
#include <stddef.h>

#include <qplug/abi.h>

/* Sizes that stay in the first and second cache of current CPUs. */
#define QP_NEAR_CACHE_BYTES (24 << 10)
#define QP_FAR_CACHE_BYTES (256 << 10)

struct qp_traits {
	/* These must match the header: VEC_BYTES, VEC_XOR, and whether weights take 16 bits. */
	int vector_bytes, xor_mask;
	bool wide_weights;
	/* Whether it has vec_fma(), and vec_load_words() with its kin. */
	bool floats, permutes;

	/* The rest only steers the choice of tiles. Registers: for tiles, for a sum, for an
	 * operand.
	 */
	int registers, sum_registers, operand_registers;
	/* Cycles: for a vec_dot(), until its result is ready, and for a vec_activations(). */
	double dot_cycles, dot_latency, input_cycles;
	/* The most dot products worth unrolling for half a depthwise tile. */
	int unrolled_dots;
	/* Cycles: for a vec_dot_halves(), and for an addition or a shuffle. */
	double halves_cycles, operation_cycles;
	/* All its vector registers, for tiles of floats. */
	int real_registers;
};

const struct qp_traits *qp_traits_of(enum qplug_isa isa);

#endif
