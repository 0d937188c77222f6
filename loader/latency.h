/* Percentiles of any number of durations in constant memory. */
#ifndef QP_LOADER_LATENCY_H
#define QP_LOADER_LATENCY_H

#include <stdint.h>

/* Each doubling is cut into 32 buckets, so a bucket's middle is within 1/64 of all in it. */
#define QP_LATENCY_STEP_BITS 5
#define QP_LATENCY_BUCKETS ((64 - QP_LATENCY_STEP_BITS + 1) << QP_LATENCY_STEP_BITS)

struct qp_latency {
	uint64_t total;
	uint64_t counts[QP_LATENCY_BUCKETS];
};

void qp_latency_add(struct qp_latency *latency, uint64_t nanoseconds, uint64_t weight);
/* 0 if nothing has been added. */
uint64_t qp_latency_percentile(const struct qp_latency *latency, unsigned percent);

#endif
