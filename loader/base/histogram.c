#include "loader/base/histogram.h"

size_t qp_bucket_index(uint64_t value)
{
	if (value >> QP_VALUE_BITS)
		return QP_BUCKETS - 1;

	int shift = 63 - __builtin_clzll(value | 1U << QP_BUCKET_BITS) - QP_BUCKET_BITS;

	return ((size_t)shift << QP_BUCKET_BITS) + (size_t)(value >> shift);
}

static uint64_t lowest_value(size_t index)
{
	size_t shift = index >> QP_BUCKET_BITS ? (index >> QP_BUCKET_BITS) - 1 : 0;

	return (uint64_t)(index - (shift << QP_BUCKET_BITS)) << shift;
}

struct qp_bucket qp_bucket_at_rank(const uint64_t counts[QP_BUCKETS], uint64_t rank)
{
	size_t index = 0;

	for (; index < QP_BUCKETS - 1 && rank > counts[index]; index++)
		rank -= counts[index];
	return (struct qp_bucket){ lowest_value(index), lowest_value(index + 1) - 1 };
}
