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

static inline int32_t qp_shift_left(int32_t x, int32_t shift)
{
	return qp_saturate(x * (INT64_C(1) << shift));
}

/* Rounds twice. The exponent lies in -31..31. */
static inline int32_t qp_apply_rescale(int32_t x, struct qp_rescale rescale)
{
	if (rescale.exponent > 0)
		return qp_high_multiply(qp_shift_left(x, rescale.exponent), rescale.multiplier);
	return qp_rounding_shift(qp_high_multiply(x, rescale.multiplier), -rescale.exponent);
}

static inline int32_t qp_requantize(int32_t x, struct qp_rescale rescale, struct qp_range out)
{
	return qp_clamp((int64_t)out.zero + qp_apply_rescale(x, rescale), out.min, out.max);
}

/* For a sum of 64 bits: the multiplier is cut to 16, and there is one rounding, with ties up. */
static inline int32_t qp_requantize_wide(int64_t x, struct qp_rescale rescale, struct qp_range out)
{
	int64_t multiplier =
		qp_clamp((rescale.multiplier + (INT64_C(1) << 15)) >> 16, 0, INT16_MAX);
	int32_t shift = qp_clamp(15 - rescale.exponent, 1, 46);
	uint64_t product = (uint64_t)x * (uint64_t)multiplier + (UINT64_C(1) << (shift - 1));

	return qp_clamp(out.zero + ((int64_t)product >> shift), out.min, out.max);
}

/* Of the 32 bits. */
static inline int32_t qp_leading_zeros(uint32_t x)
{
	int32_t count = 0;

	for (int32_t step = 16; step; step /= 2)
		if (!(x >> (32 - count - step)))
			count += step;
	return count + !x;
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

/* 1 / x with 31 fraction bits, once x > 0 is shifted to lie between 1 and 2. */
static inline int32_t qp_mantissa_reciprocal(int32_t x)
{
	return qp_reciprocal((int32_t)((uint64_t)x << qp_leading_zeros((uint32_t)x) & INT32_MAX));
}

/* 1 / sqrt(x) for a whole number: five Newton steps, with 28 fraction bits. */
static inline struct qp_rescale qp_inverse_root(int32_t x)
{
	const int32_t three_halves = 3 << 27, root_half = 1518500250;
	int32_t exponent = -11, y = 1 << 28;

	if (x <= 1)
		return (struct qp_rescale){ INT32_MAX, 0 };
	for (; x >= 1 << 29; x /= 4)
		exponent--;
	for (; x < 1 << 27; x *= 4)
		exponent++;

	const int32_t half = qp_rounding_shift(x >> 1, 1);
	for (int step = 0; step < 5; step++) {
		int32_t cube = qp_shift_left(qp_high_multiply(qp_high_multiply(y, y), y), 6);

		y = qp_shift_left(qp_high_multiply(three_halves, y) - qp_high_multiply(half, cube),
		                  3);
	}
	y = qp_high_multiply(y, root_half);
	return exponent > 0 ? (struct qp_rescale){ qp_shift_left(y, exponent), 0 }
	                    : (struct qp_rescale){ y, exponent };
}

/* log(x) with 26 fraction bits, for x >= 1 with 19: a ratio of polynomials around 2^(-1/4). */
static inline int32_t qp_logarithm(int32_t x)
{
	const int32_t log_two = 1488522236, centre = 1805811301, root_half = 1518500250;
	const int32_t one = 1 << 25, zeros = qp_leading_zeros((uint32_t)x);
	const int32_t other_zeros = qp_leading_zeros((uint32_t)qp_high_multiply(x, root_half));

	/* Two ways to write x as a mantissa times a power of two; the smaller mantissa is nearer.
	 */
	int32_t first = qp_shift_left(qp_high_multiply(qp_shift_left(x, zeros - 1), root_half), 1);
	int32_t second = qp_shift_left(x, other_zeros - 1), r = first < second ? first : second;
	int32_t power = qp_clamp((12 - zeros) * one + one / 4, (13 - other_zeros) * one - one / 4,
	                         INT32_MAX);

	int32_t mean = qp_rounding_shift((int64_t)r + centre, 1), q = 2 * (r - centre);
	int32_t square = qp_high_multiply(q, q);
	int32_t above =
		qp_high_multiply(q, r) + qp_high_multiply(qp_high_multiply(q, square), 117049297);
	int32_t below =
		qp_high_multiply(mean, 1057819769 + q + qp_high_multiply(127690142, square)) +
		qp_high_multiply(638450708, q);

	return qp_shift_left(
		qp_high_multiply(power, log_two) +
			qp_high_multiply(qp_rounding_shift(above, 6), qp_reciprocal(below)),
		1);
}

#endif
