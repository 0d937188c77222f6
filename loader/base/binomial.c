#include "loader/base/binomial.h"

#include <float.h>

#define NORMAL_QUANTILE 1.959963984540054 /* at 1 - QP_SIGNIFICANCE / 2 */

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

struct qplug_estimate qp_proportion(uint64_t k, uint64_t n)
{
	if (!n || k > n)
		return QP_NO_ESTIMATE;
	return (struct qplug_estimate){ qp_fraction(k, n), (double)(1 - highest_chance(n - k, n)),
		                        (double)highest_chance(k, n) };
}

/* The limit of very many trials. */
struct qplug_estimate qp_rate(uint64_t k, double time)
{
	const uint64_t n = (UINT64_C(1) << 32) + k;
	const struct qplug_estimate share = qp_proportion(k, n);

	if (!(time > 0))
		return QP_NO_ESTIMATE;
	return (struct qplug_estimate){ (double)k / time, share.low * (double)n / time,
		                        share.high * (double)n / time };
}

/* The largest difference that the score test accepts, by bisection. Gains and losses are shares. */
static double highest_difference(double gains, double losses, double n)
{
	double low = gains - losses;
	double high = 1;

	for (int bit = 0; bit < 60; bit++) {
		const double tried = (low + high) / 2;
		/* The likeliest chance of a loss, given that difference, solves a quadratic. */
		const double linear = (2 - gains + losses) * tried - gains - losses;
		const double root =
			sqrt(fmax(linear * linear + 8 * losses * tried * (1 - tried), 0));
		const double variance = ((root - linear) / 2 + tried * (1 - tried)) / n;

		if (tried - (gains - losses) < NORMAL_QUANTILE * sqrt(fmax(variance, 0)))
			low = tried;
		else
			high = tried;
	}
	return high;
}

struct qplug_estimate qp_paired_difference(uint64_t only_a, uint64_t only_b, uint64_t n)
{
	const double a = qp_fraction(only_a, n);
	const double b = qp_fraction(only_b, n);
	struct qplug_estimate difference = { b - a, -highest_difference(a, b, (double)n),
		                             highest_difference(b, a, (double)n) };

	if (qp_mcnemar(only_a, only_b) >= QP_SIGNIFICANCE) {
		difference.low = fmin(difference.low, 0);
		difference.high = fmax(difference.high, 0);
	}
	return difference;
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
