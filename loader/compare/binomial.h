/* Exact tests and intervals for counts. Pure functions, for any thread. Intervals are of 95%. */
#ifndef QP_LOADER_COMPARE_BINOMIAL_H
#define QP_LOADER_COMPARE_BINOMIAL_H

#include <stdint.h>

#define QP_SIGNIFICANCE 0.05

/* McNemar's exact two-sided p-value, from the counts of pairs that only one side got right. */
double qp_mcnemar(uint64_t only_a, uint64_t only_b);

/* The ends of the Clopper-Pearson interval for k successes in n trials. */
double qp_proportion_low(uint64_t k, uint64_t n);
double qp_proportion_high(uint64_t k, uint64_t n);

/*
 * The interval for the median of n values runs from the r-th smallest to the r-th largest.
 * Returns r, or 0 if n is too small to give an interval.
 */
uint64_t qp_median_interval_rank(uint64_t n);

#endif
