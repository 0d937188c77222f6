/* What a host has done since it started, in all its versions. Arrays of two hold A, then B. */
#ifndef QP_HOST_COUNTS_H
#define QP_HOST_COUNTS_H

#include <stdint.h>

enum qp_host_count {
	QP_ANSWERS,
	QP_SWAPS,
	QP_REFUSALS,
	/* The rest are counted as A's. */
	QP_BAD_INPUTS,
	QP_COMPARISONS,
	QP_DISAGREED,
	QP_WITHDRAWALS,
	QP_HOST_COUNTS
};

enum {
	QP_RUN_BOUNDS = 22
};

/* The longest run that a bucket holds: 1, 2.5, 5, 10 and so on, from a microsecond to 10 s. */
static inline uint64_t qp_run_bound_ns(unsigned bucket)
{
	uint64_t bound = (const uint64_t[]){ 1000, 2500, 5000 }[bucket % 3];

	for (unsigned decade = 0; decade < bucket / 3; decade++)
		bound *= 10;
	return bound;
}

struct qp_host_counts {
	uint64_t of[QP_HOST_COUNTS][2];
	struct qp_run_times {
		uint64_t buckets[QP_RUN_BOUNDS + 1]; /* The last has no bound. */
		uint64_t sum_ns;
	} runs[2];
};

#endif
