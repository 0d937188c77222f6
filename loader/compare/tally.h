/* A tally is two manifests and one array of counts, which makes merging and saving plain loops. */
#ifndef QP_LOADER_COMPARE_TALLY_H
#define QP_LOADER_COMPARE_TALLY_H

#include "loader/answer/pairing.h"
#include "loader/base/histogram.h"
#include "loader/library/manifest/manifest.h"

/* Positions in `counts`. They are saved, so a change needs a new format number. */
enum {
	QP_SAMPLES = 0,
	QP_DISAGREEMENTS = 1,
	QP_IDENTICAL = 2,
	QP_TIMED = 3,
	QP_LABELLED = 4,
	QP_DISAGREEMENTS_AS_CLASSES = 5,       /* with the stand-in in its original's place */
	QP_TIMES = 8,                          /* Histograms of A's and of B's nanoseconds. */
	QP_RATIOS = QP_TIMES + 2 * QP_BUCKETS, /* One of B's over A's, times QP_RATIO_ONE. */
	/* For each pair of outputs, and then the stand-in: its disagreements, and its kind's
	 * counts. */
	QP_PER_PAIR = QP_RATIOS + QP_BUCKETS,
};

enum {
	QP_RATIO_ONE = 1 << 20
};

/*
 * True classes make a classifier of a vector. Since they may first come with any sample or merge,
 * such a pair is counted both ways: as it is, and as classes, by a stand-in that follows the
 * others.
 */
struct qplug_tally {
	char *texts[2];
	struct qp_parsed_manifest manifests[2];
	struct qp_pairing pairing;
	bool first_rules; /* those of format 1, where they differ from today's */
	size_t original;  /* of the stand-in, or pairing.count if there is none */
	const struct qp_output_pair *scored; /* what the truth is about, or NULL */
	size_t starts[QPLUG_ABI_MAX_BINDINGS];
	double largest_difference;
	size_t length;
	uint64_t *counts;
	struct qp_journal journal; /* for a kind that cannot be judged by counts */
};

struct qp_tally_rules {
	struct qplug_threshold threshold;
	bool first_rules, clips;
};

/* An empty tally of the models that have these manifests. */
enum qplug_status qp_tally_open(const char *const manifests[2], struct qp_tally_rules rules,
                                struct qplug_tally **tally, struct qplug_error *error);
/* For two tallies of the same models: whether they count alike. */
bool qp_tally_rules_match(const struct qplug_tally *a, const struct qplug_tally *b);

static inline bool qp_has_stand_in(const struct qplug_tally *tally)
{
	return tally->original < tally->pairing.count;
}

static inline bool qp_uses_stand_in(const struct qplug_tally *tally)
{
	return qp_has_stand_in(tally) && tally->counts[QP_LABELLED];
}

static inline uint64_t *qp_pair_disagreements(const struct qplug_tally *tally,
                                              const struct qp_output_pair *pair)
{
	return tally->counts + tally->starts[pair - tally->pairing.list];
}

static inline uint64_t *qp_pair_counts(const struct qplug_tally *tally,
                                       const struct qp_output_pair *pair)
{
	return qp_pair_disagreements(tally, pair) + 1;
}

#endif
