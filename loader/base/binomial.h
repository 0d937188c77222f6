/* Exact tests and intervals for counts. Pure functions, for any thread. Intervals are of 95%. */
#ifndef QP_LOADER_BASE_BINOMIAL_H
#define QP_LOADER_BASE_BINOMIAL_H

#include <math.h>
#include <qplug/tally.h>

#define QP_SIGNIFICANCE 0.05
#define QP_NO_ESTIMATE ((struct qplug_estimate){ NAN, NAN, NAN })

static inline double qp_fraction(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

/* McNemar's exact two-sided p-value, from the counts of pairs that only one side got right. */
double qp_mcnemar(uint64_t only_a, uint64_t only_b);

/* k successes in n trials, with the Clopper-Pearson interval. */
struct qplug_estimate qp_proportion(uint64_t k, uint64_t n);

/* k events in so much time, with the exact interval of a Poisson process. */
struct qplug_estimate qp_rate(uint64_t k, double time);

/*
 * B's share of n pairs less A's, with Tango's score interval. That is widened to 0 where it would
 * otherwise claim a difference that the exact test does not.
 */
struct qplug_estimate qp_paired_difference(uint64_t only_a, uint64_t only_b, uint64_t n);

/*
 * The interval for the median of n values runs from the r-th smallest to the r-th largest.
 * Returns r, or 0 if n is too small to give an interval.
 */
uint64_t qp_median_interval_rank(uint64_t n);

#endif
