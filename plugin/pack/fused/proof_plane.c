/* Finds one integer expression that equals a quantized sum or difference for all pairs of bytes. */
#include <math.h>
#include <stdlib.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/fused/proof.h"

/* How far from its nearest value each multiplier is tried. */
#define REACH 2

struct results {
	struct qp_range out;
	int8_t of[QP_BYTE_VALUES][QP_BYTE_VALUES];
};

static double real(struct qp_rescale rescale)
{
	return ldexp(rescale.multiplier, rescale.exponent - 31);
}

/* Sets the offset, if there is one that suits every pair. */
static bool fit_offset(const struct results *results, struct qp_plane *plane)
{
	const int64_t one = INT64_C(1) << plane->shift;
	int64_t low = INT32_MIN, high = INT32_MAX;

	for (int a = 0; a < QP_BYTE_VALUES && low <= high; a++) {
		for (int b = 0; b < QP_BYTE_VALUES; b++) {
			int32_t y = results->of[a][b];
			int64_t sum =
				(int64_t)a * plane->a_multiplier + (int64_t)b * plane->b_multiplier;
			/* Past the activation's bounds, any word will do. */
			int64_t least =
				y > results->out.min ? (y - results->out.zero) * one : INT32_MIN;
			int64_t most = y < results->out.max ? (y - results->out.zero + 1) * one - 1
			                                    : INT32_MAX;

			low = least - sum > low ? least - sum : low;
			high = most - sum < high ? most - sum : high;
		}
	}
	plane->offset = (int32_t)low;
	return low <= high;
}

struct qp_plane qp_prove_plane(const struct qp_layer *layer)
{
	const struct qp_binary *p = &layer->binary;
	const double unit = ldexp(real(p->rescale), QP_ADD_SHIFT);
	const double a = unit * real(p->a.rescale);
	const double b = unit * real(p->b.rescale) * (layer->kernel == QP_SUB ? -1 : 1);
	const double largest = a * (128 + abs(p->a.zero)) + fabs(b) * (128 + abs(p->b.zero)) + 1;
	struct results results = { .out = p->out };
	struct qp_plane plane = { .shift = 30 - ilogb(largest) };

	if (plane.shift < 0)
		return plane;
	for (int i = 0; i < QP_BYTE_VALUES; i++)
		for (int j = 0; j < QP_BYTE_VALUES; j++)
			results.of[i][j] = (layer->kernel == QP_SUB ? qp_sub_one : qp_add_one)(
				p, i + INT8_MIN, j + INT8_MIN);
	for (int i = -REACH; i <= REACH && !plane.proved; i++) {
		for (int j = -REACH; j <= REACH && !plane.proved; j++) {
			plane.a_multiplier = (int32_t)lround(ldexp(a, plane.shift)) + i;
			plane.b_multiplier = (int32_t)lround(ldexp(b, plane.shift)) + j;
			plane.proved = fit_offset(&results, &plane);
		}
	}
	return plane;
}
