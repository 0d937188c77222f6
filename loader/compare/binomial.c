#include "loader/compare/binomial.h"

#include <float.h>
#include <math.h>

/* The terms that cancel are as large as n log n, hence the long doubles. */
static long double log_factorial(uint64_t n)
{
	int sign;

	return lgammal_r((long double)n + 1, &sign);
}

/* P(X <= k) for n trials with chance p each. Needs k <= np, so that the terms only shrink. */
static double lower_tail(uint64_t k, uint64_t n, long double p)
{
	long double log_last = log_factorial(n) - log_factorial(k) - log_factorial(n - k) +
	                       (long double)k * logl(p) + (long double)(n - k) * log1pl(-p);
	double odds_against = (double)((1 - p) / p);
	double term = 1;
	double sum = 1;

	for (; k > 0 && term > sum * DBL_EPSILON; k--) {
		term *= odds_against * (double)k / (double)(n - k + 1);
		sum += term;
	}
	return (double)(expl(log_last) * sum);
}

double qp_mcnemar(uint64_t only_a, uint64_t only_b)
{
	uint64_t fewer = only_a < only_b ? only_a : only_b;
	uint64_t n = only_a + only_b;

	return n - 2 * fewer <= 1 ? 1 : 2 * lower_tail(fewer, n, 0.5L);
}

/* The chance under which k or fewer successes become too unlikely, by bisection. */
static long double highest_chance(uint64_t k, uint64_t n)
{
	if (k >= n)
		return 1;

	long double low = (long double)k / (long double)n;
	long double high = 1;

	for (int bit = 0; bit < 60; bit++) {
		long double middle = (low + high) / 2;

		if (lower_tail(k, n, middle) > QP_SIGNIFICANCE / 2)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double qp_proportion_low(uint64_t k, uint64_t n)
{
	return (double)(1 - highest_chance(n - k, n));
}

double qp_proportion_high(uint64_t k, uint64_t n)
{
	return (double)highest_chance(k, n);
}

uint64_t qp_median_interval_rank(uint64_t n)
{
	uint64_t low = 0;
	uint64_t high = n / 2;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (lower_tail(middle, n, 0.5L) > QP_SIGNIFICANCE / 2)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}
