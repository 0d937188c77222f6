/*
 * Cheaper arithmetic, kept only where it is proved to give the reference's byte for every input.
 *
 * From sum to byte, the reference is a staircase that never goes down, and so is each float method.
 * If two such functions agree at both ends and on both sides of every rise, they agree everywhere.
 */
#ifndef QP_FUSED_PROOF_H
#define QP_FUSED_PROOF_H

#include "plugin/kernels/tuned/params.h"
#include "plugin/pack/graph/graph.h"

/* One channel's way from a sum between `low` and `high` to a byte. */
struct qp_staircase {
	int64_t low, high;
	struct qp_rescale rescale;
	struct qp_range out;
};

/* The fields of a float method, for bytes encoded as x + 128. */
struct qp_float_fit {
	bool proved;
	/* To add to the sum. */
	uint32_t bias;
	float multiplier, offset;
	/* For QP_BY_FLOAT_BITS: a biased sum that the fit takes for one more. It may be
	 * unreachable. */
	uint32_t exception;
	bool excepts;
	/* Whether a result, before it saturates, can overflow 16 bits. */
	bool overflows;
};

struct qp_float_fit qp_prove_float_fit(const struct qp_staircase *staircase, enum qp_method method);

/* (a * a_multiplier + b * b_multiplier + offset) >> shift, for a and b encoded as x + 128. */
struct qp_linear_sum {
	bool proved;
	int32_t a_multiplier, b_multiplier, offset, shift;
};

/* For QP_ADD or QP_SUB, by trying all pairs of bytes. The result lacks the zero point. */
struct qp_linear_sum qp_prove_linear_sum(const struct qp_layer *layer);

/* For a dense 3x3 convolution: whether Winograd's weights fit 16 bits, and its sums 26. */
bool qp_prove_winograd(const struct qp_layer *layer);

#endif
