#include "loader/latency.h"

#define STEPS (UINT64_C(1) << QP_LATENCY_STEP_BITS)

void qp_latency_add(struct qp_latency *latency, uint64_t nanoseconds, uint64_t weight)
{
	const uint64_t shift = 63 - QP_LATENCY_STEP_BITS - __builtin_clzll(nanoseconds | STEPS);

	latency->counts[shift * STEPS + (nanoseconds >> shift)] += weight;
	latency->total += weight;
}

uint64_t qp_latency_percentile(const struct qp_latency *latency, unsigned percent)
{
	const uint64_t rank = (latency->total * percent + 99) / 100;
	uint64_t bucket = 0;
	uint64_t shift;

	for (uint64_t seen = latency->counts[0]; seen < rank;)
		seen += latency->counts[++bucket];
	shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
	return ((bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}
