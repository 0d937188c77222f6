/* What boxes and events have in common: each model finds some, and the other may lack them. */
#ifndef QP_LOADER_ANSWER_MATCHES_H
#define QP_LOADER_ANSWER_MATCHES_H

#include <qplug/tally.h>

/* A tally keeps the sums of these as four counts, in this order. */
struct qp_matches {
	uint64_t found[2];
	uint64_t alone[2]; /* those that the other model lacks */
};

enum {
	QP_MATCH_COUNTS = 4
};

static inline bool qp_all_match(struct qp_matches matches)
{
	return !matches.alone[0] && !matches.alone[1];
}

static inline void qp_matches_count(struct qp_matches matches, uint64_t *counts)
{
	for (int side = 0; side < 2; side++) {
		counts[side] += matches.found[side];
		counts[2 + side] += matches.alone[side];
	}
}

static inline struct qp_matches qp_matches_counted(const uint64_t *counts)
{
	return (struct qp_matches){ { counts[0], counts[1] }, { counts[2], counts[3] } };
}

static inline void qp_matches_summarize(const uint64_t *counts, struct qplug_tally_output *result)
{
	const struct qp_matches sums = qp_matches_counted(counts);

	memcpy(result->found, sums.found, sizeof sums.found);
	memcpy(result->alone, sums.alone, sizeof sums.alone);
}

#endif
