/* Finds one integer expression that equals a quantized sum or difference for all pairs of bytes. */
#include <math.h>
#include <stdlib.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/fused/proof/proof.h"

/* How far from its nearest value each multiplier is tried. */
#define REACH 2

struct pair_results {
	struct qp_range out;
	int8_t of[QP_BYTE_VALUES][QP_BYTE_VALUES];
};

static double real(struct qp_rescale rescale)
{
	return ldexp(rescale.multiplier, rescale.exponent - 31);
}

/* Sets the offset, if there is one that suits every pair. */
static bool fit_offset(const struct pair_results *results, struct qp_linear_sum *linear)
{
	const int64_t one = INT64_C(1) << linear->shift;
	int64_t low = INT32_MIN, high = INT32_MAX;

	for (int a = 0; a < QP_BYTE_VALUES && low <= high; a++) {
		for (int b = 0; b < QP_BYTE_VALUES; b++) {
			int32_t y = results->of[a][b];
			int64_t sum = (int64_t)a * linear->a_multiplier +
			              (int64_t)b * linear->b_multiplier;
			/* Past the activation's bounds, any word will do. */
			int64_t least =
				y > results->out.min ? (y - results->out.zero) * one : INT32_MIN;
			int64_t most = y < results->out.max ? (y - results->out.zero + 1) * one - 1
			                                    : INT32_MAX;

			low = least - sum > low ? least - sum : low;
			high = most - sum < high ? most - sum : high;
		}
	}
	linear->offset = (int32_t)low;
	return low <= high;
}

struct qp_linear_sum qp_prove_linear_sum(const struct qp_layer *layer)
{
	const struct qp_binary *p = &layer->binary;
	const double unit = ldexp(real(p->rescale), QP_ADD_SHIFT);
	const double a = unit * real(p->a.rescale);
	const double b = unit * real(p->b.rescale) * (layer->kernel == QP_SUB ? -1 : 1);
	const double largest = a * (128 + abs(p->a.zero)) + fabs(b) * (128 + abs(p->b.zero)) + 1;
	struct pair_results results = { .out = p->out };
	struct qp_linear_sum linear = { .shift = 30 - ilogb(largest) };

	if (linear.shift < 0)
		return linear;
	for (int i = 0; i < QP_BYTE_VALUES; i++)
		for (int j = 0; j < QP_BYTE_VALUES; j++)
			results.of[i][j] = (layer->kernel == QP_SUB ? qp_sub_one : qp_add_one)(
				p, i + INT8_MIN, j + INT8_MIN);
	for (int i = -REACH; i <= REACH && !linear.proved; i++) {
		for (int j = -REACH; j <= REACH && !linear.proved; j++) {
			linear.a_multiplier = (int32_t)lround(ldexp(a, linear.shift)) + i;
			linear.b_multiplier = (int32_t)lround(ldexp(b, linear.shift)) + j;
			linear.proved = fit_offset(&results, &linear);
		}
	}
	return linear;
}
