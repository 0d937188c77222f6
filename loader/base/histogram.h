/* Counts of whole numbers, in buckets that are at most 1/256 of their values wide. */
#ifndef QP_LOADER_BASE_HISTOGRAM_H
#define QP_LOADER_BASE_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

enum {
	QP_BUCKET_BITS = 8,
	QP_VALUE_BITS = 40, /* Larger values share the last bucket. */
	QP_BUCKETS = (QP_VALUE_BITS - QP_BUCKET_BITS + 1) << QP_BUCKET_BITS,
};

/* The values that one bucket holds, both ends included. */
struct qp_bucket {
	uint64_t low, high;
};

size_t qp_bucket_index(uint64_t value);
/* The bucket of the rank-th smallest value, counting from 1. */
struct qp_bucket qp_bucket_at_rank(const uint64_t counts[QP_BUCKETS], uint64_t rank);

#endif
