/* Two classifiers against the truth: the counts, and what they show. */
#ifndef QP_LOADER_ANSWER_ACCURACY_H
#define QP_LOADER_ANSWER_ACCURACY_H

#include "loader/answer/kind.h"

enum {
	QP_TOP_CLASSES = 5,
	QP_MAX_SHIFT = 2, /* a background class and a heading */
	QP_SHIFTS = 2 * QP_MAX_SHIFT + 1,
};

/* Positions in the counts of a pair of classes. */
enum {
	QP_NEITHER_RIGHT = 0, /* Plus 1 if A is right and 2 if B is, which gives the next three. */
	QP_ONLY_A_RIGHT = 1,
	QP_ONLY_B_RIGHT = 2,
	QP_BOTH_RIGHT = 3,
	QP_TIES = 4,               /* A's, then B's */
	QP_RANKED = QP_TIES + 2,   /* the labelled samples that the next two cover */
	QP_IN_TOP = QP_RANKED + 1, /* A's, then B's */
	QP_OFF_BY = QP_IN_TOP + 2, /* For each side, by the answer's index less the truth's. */
	QP_PER_CLASS = QP_OFF_BY + 2 * QP_SHIFTS, /* QP_CLASS_COUNTS for each class. */
};

enum {
	QP_CLASS_SAMPLES = 0,
	QP_CLASS_CORRECT = 1, /* By A, then by B. */
	QP_CLASS_CHOSEN = 3,  /* Likewise, among labelled samples. */
	QP_CLASS_COUNTS = 5,
};

static inline size_t qp_class_row(size_t class)
{
	return QP_PER_CLASS + class * QP_CLASS_COUNTS;
}

/* One model's answer to one sample. */
struct qp_class_answer {
	size_t class;
	bool is_nan; /* Every score is, so the class is merely the first. */
	bool tied;
	bool truth_in_top;
};

static inline bool qp_is_right(const struct qp_class_answer *choice, size_t truth)
{
	return choice->class == truth && !choice->is_nan;
}

enum qplug_status qp_check_true_class(const struct qp_output_pair *pair,
                                      const struct qplug_pair *sample, struct qplug_error *error);
void qp_accuracy_count(const struct qp_classes *classes, const struct qp_class_answer choices[2],
                       size_t truth, uint64_t *counts);
/* Needs the summary's `labelled`, which must not be 0. */
void qp_accuracy_judge(const struct qp_output_pair *pair, const uint64_t *counts,
                       struct qplug_tally_summary *summary);
void qp_accuracy_of_class(const struct qp_classes *classes, const uint64_t *counts, size_t index,
                          struct qplug_tally_class *result);

#endif
