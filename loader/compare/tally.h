/* A tally is two manifests and one array of counts, which makes merging and saving plain loops. */
#ifndef QP_LOADER_COMPARE_TALLY_H
#define QP_LOADER_COMPARE_TALLY_H

#include "loader/base/histogram.h"
#include "loader/compare/classes.h"
#include "loader/library/manifest.h"

/* Positions in `counts`. They are saved, so a change needs a new format number. */
enum {
	QP_SAMPLES = 0,
	QP_DISAGREEMENTS = 1,
	QP_IDENTICAL = 2,
	QP_TIMED = 3,
	QP_NEITHER_RIGHT = 4, /* Plus 1 if A is right and 2 if B is, which gives the next three. */
	QP_ONLY_A_RIGHT = 5,
	QP_ONLY_B_RIGHT = 6,
	QP_BOTH_RIGHT = 7,
	QP_TIMES = 8,                          /* Histograms of A's and of B's nanoseconds. */
	QP_RATIOS = QP_TIMES + 2 * QP_BUCKETS, /* One of B's over A's, times QP_RATIO_ONE. */
	QP_PER_CLASS = QP_RATIOS + QP_BUCKETS, /* QP_CLASS_COUNTS for each class. */
};

enum {
	QP_CLASS_SAMPLES = 0,
	QP_CLASS_CORRECT = 1, /* By A, then by B. */
	QP_CLASS_CHOSEN = 3,  /* Likewise, among labelled samples. */
	QP_CLASS_COUNTS = 5,
};

enum {
	QP_RATIO_ONE = 1 << 20
};

struct qplug_tally {
	char *texts[2];
	struct qp_parsed_manifest manifests[2];
	const struct qplug_model_info *models[2]; /* In the manifests. */
	struct qp_classes classes;
	double largest_difference;
	size_t length;
	uint64_t *counts;
};

/* An empty tally of the models that have these manifests. */
enum qplug_status qp_tally_open(const char *const manifests[2], struct qplug_tally **tally,
                                struct qplug_error *error);

static inline uint64_t *qp_class_counts(const struct qplug_tally *tally, size_t class)
{
	return tally->counts + QP_PER_CLASS + class * QP_CLASS_COUNTS;
}

#endif
