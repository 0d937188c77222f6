/* The integer arithmetic that defines every result. docs/exactness.md gives it as formulas. */
#ifndef QP_PLAIN_FIXED_POINT_H
#define QP_PLAIN_FIXED_POINT_H

#include "plugin/kernels/common/params.h"

static inline int32_t qp_clamp(int64_t x, int32_t min, int32_t max)
{
	return x < min ? min : x > max ? max : (int32_t)x;
}

static inline int32_t qp_saturate(int64_t x)
{
	return qp_clamp(x, INT32_MIN, INT32_MAX);
}

/* Accumulators wrap, as they do on the devices. */
static inline int32_t qp_wrapping_add(int32_t a, int32_t b)
{
	return (int32_t)((uint32_t)a + (uint32_t)b);
}

/* a * b / 2^31, with ties rounded up. */
static inline int32_t qp_high_multiply(int32_t a, int32_t b)
{
	return qp_saturate(((int64_t)a * b + (INT64_C(1) << 30)) >> 31);
}

/* x / 2^shift, with ties rounded away from zero. */
static inline int32_t qp_rounding_shift(int64_t x, int32_t shift)
{
	int64_t half = (INT64_C(1) << shift) >> 1;

	return (int32_t)(x < 0 ? -((half - x) >> shift) : (half + x) >> shift);
}

/* Rounds twice. The exponent lies in -31..31. */
static inline int32_t qp_apply_rescale(int32_t x, struct qp_rescale rescale)
{
	if (rescale.exponent > 0)
		return qp_high_multiply(qp_saturate(x * (INT64_C(1) << rescale.exponent)),
		                        rescale.multiplier);
	return qp_rounding_shift(qp_high_multiply(x, rescale.multiplier), -rescale.exponent);
}

static inline int8_t qp_requantize(int32_t x, struct qp_rescale rescale, struct qp_range out)
{
	return (int8_t)qp_clamp((int64_t)out.zero + qp_apply_rescale(x, rescale), out.min, out.max);
}

/* e^x with 31 fraction bits, for x <= 0 with 26 or 27 of them. */
static inline int32_t qp_exponential(int32_t x, int fraction_bits)
{
	/* e^-(1/4), e^-(1/2), e^-1, and so on to e^-16. */
	static const int32_t powers[] = { 1672461947, 1302514674, 790015084, 290630308,
		                          39332535,   720401,     242 };
	const int32_t third = 715827883, exp_minus_eighth = 1895147668;

	if (x == 0)
		return INT32_MAX;
	int32_t quarter = INT32_C(1) << (fraction_bits - 2);
	int32_t rest = (x & (quarter - 1)) - quarter;
	int32_t quarters = (rest - x) / quarter;

	/* A Taylor series around -1/8 covers the last quarter. */
	int32_t t = rest * (INT32_C(1) << (31 - fraction_bits)) + (INT32_C(1) << 28);
	int32_t t2 = qp_high_multiply(t, t);
	int32_t t3_t4 = qp_high_multiply(t2, t) + qp_rounding_shift(qp_high_multiply(t2, t2), 2);
	int32_t series = t + qp_rounding_shift(qp_high_multiply(t3_t4, third) + t2, 1);
	int32_t y = exp_minus_eighth + qp_high_multiply(exp_minus_eighth, series);

	for (int bit = 0; quarters >> bit; bit++)
		if (quarters >> bit & 1)
			y = qp_high_multiply(y, powers[bit]);
	return y;
}

/* 2 / (1 + x) with 29 fraction bits, for 0 <= x < 1 with 31: three Newton steps. */
static inline int32_t qp_twice_reciprocal(int32_t x)
{
	int32_t half = (int32_t)((x + (INT64_C(1) << 31)) >> 1);
	int32_t y = 1515870810 + qp_high_multiply(half, -1010580540); /* 48/17 - 32/17 * half */

	for (int step = 0; step < 3; step++) {
		int32_t error = (INT32_C(1) << 29) - qp_high_multiply(half, y);

		y += qp_saturate(INT64_C(4) * qp_high_multiply(y, error));
	}
	return y;
}

/* 1 / (1 + x), both with 31 fraction bits. */
static inline int32_t qp_reciprocal(int32_t x)
{
	return qp_saturate(INT64_C(2) * qp_twice_reciprocal(x));
}

#endif
