#include "loader/answer/accuracy.h"

#include "loader/base/binomial.h"
#include "loader/base/error.h"

#include <math.h>

static int off_by(int side, int shift)
{
	return QP_OFF_BY + side * QP_SHIFTS + QP_MAX_SHIFT + shift;
}

/* The class that this side numbers `shift` after the given one, or QPLUG_NO_CLASS. */
static size_t shifted(const struct qp_classes *classes, int side, size_t class, int shift)
{
	const size_t own = classes->list[class].index[side];

	if (own == QPLUG_NO_CLASS || own + (size_t)shift >= classes->own_counts[side])
		return QPLUG_NO_CLASS;
	return qp_shared_class(classes, side, own + (size_t)shift);
}

enum qplug_status qp_check_true_class(const struct qp_output_pair *pair,
                                      const struct qplug_pair *sample, struct qplug_error *error)
{
	if (sample->labelled && sample->truth >= pair->classes.count)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there is no class %zu: the models have %zu", sample->truth,
		               pair->classes.count);
	return QPLUG_OK;
}

void qp_accuracy_count(const struct qp_classes *classes, const struct qp_class_answer choices[2],
                       size_t truth, uint64_t *counts)
{
	counts[QP_NEITHER_RIGHT + qp_is_right(&choices[0], truth) +
	       2 * qp_is_right(&choices[1], truth)]++;
	counts[qp_class_row(truth) + QP_CLASS_SAMPLES]++;
	counts[QP_RANKED]++;
	for (int side = 0; side < 2; side++) {
		const size_t chosen = choices[side].class;

		if (choices[side].is_nan)
			continue;
		counts[qp_class_row(truth) + QP_CLASS_CORRECT + (size_t)side] += chosen == truth;
		counts[qp_class_row(chosen) + QP_CLASS_CHOSEN + (size_t)side]++;
		counts[QP_IN_TOP + side] += choices[side].truth_in_top;
		for (int shift = -QP_MAX_SHIFT; shift <= QP_MAX_SHIFT; shift++)
			counts[off_by(side, shift)] +=
				chosen == shifted(classes, side, truth, shift);
	}
}

/*
 * The better of two ways to guess: evenly among the model's classes, or with this model's own
 * answers shuffled, which exposes one that always names the commonest class. Shuffling shows
 * nothing if all samples are of one class. The true classes are taken as moved by `shift`.
 */
static double chance(const struct qp_classes *classes, const uint64_t *counts, int side, int shift,
                     uint64_t labelled)
{
	const double even = qp_fraction(1, classes->own_counts[side]);
	double shuffled = 0;

	for (size_t i = 0; i < classes->count; i++) {
		const uint64_t samples = counts[qp_class_row(i) + QP_CLASS_SAMPLES];
		const size_t answer = shifted(classes, side, i, shift);

		if (samples == labelled && !shift)
			return even;
		if (answer != QPLUG_NO_CLASS)
			shuffled += qp_fraction(samples, labelled) *
			            qp_fraction(counts[qp_class_row(answer) + QP_CLASS_CHOSEN +
			                               (size_t)side],
			                        labelled);
	}
	return fmax(even, shuffled);
}

/* Evident if one step is significantly commoner than any other, or than none, and beats chance. */
static void find_shift(const struct qp_classes *classes, const uint64_t *counts, int side,
                       struct qplug_tally_summary *summary)
{
	int best = 0;

	for (int shift = -QP_MAX_SHIFT; shift <= QP_MAX_SHIFT; shift++)
		if (counts[off_by(side, shift)] > counts[off_by(side, best)])
			best = shift;

	const uint64_t most = counts[off_by(side, best)];
	const struct qplug_estimate share = qp_proportion(most, counts[QP_RANKED]);
	/* Of two classes, every wrong answer is off by one. */
	bool evident = best && classes->own_counts[side] > 2 &&
	               share.low > chance(classes, counts, side, best, summary->labelled);

	for (int shift = -QP_MAX_SHIFT; evident && shift <= QP_MAX_SHIFT; shift++)
		evident = shift == best ||
		          qp_mcnemar(most, counts[off_by(side, shift)]) < QP_SIGNIFICANCE;
	if (evident) {
		summary->shift[side] = best;
		summary->shifted_accuracy[side] = share.value;
	}
}

void qp_accuracy_judge(const struct qp_output_pair *pair, const uint64_t *counts,
                       struct qplug_tally_summary *summary)
{
	const struct qp_classes *classes = &pair->classes;
	const uint64_t *only = counts + QP_ONLY_A_RIGHT;

	for (int side = 0; side < 2; side++) {
		summary->only[side] = only[side];
		summary->correct[side] = only[side] + counts[QP_BOTH_RIGHT];
		summary->accuracy[side] = qp_proportion(summary->correct[side], summary->labelled);
		if (classes->own_counts[side] > QP_TOP_CLASSES)
			summary->top5_accuracy[side] =
				qp_proportion(counts[QP_IN_TOP + side], counts[QP_RANKED]);
		summary->chance[side] = chance(classes, counts, side, 0, summary->labelled);
		/* A few samples, all answered rightly, are no cause for alarm. */
		summary->at_chance[side] = summary->correct[side] < summary->labelled &&
		                           summary->accuracy[side].low <= summary->chance[side];
		find_shift(classes, counts, side, summary);
	}
	summary->accuracy_difference = qp_paired_difference(only[0], only[1], summary->labelled);
	summary->p_value = qp_mcnemar(only[0], only[1]);
	/* Against a shifted truth, the better model is the one that is right less often. */
	if (summary->p_value < QP_SIGNIFICANCE && !(summary->shift[0] && summary->shift[1]))
		summary->verdict = only[0] > only[1] ? QPLUG_VERDICT_A : QPLUG_VERDICT_B;
}

void qp_accuracy_of_class(const struct qp_classes *classes, const uint64_t *counts, size_t index,
                          struct qplug_tally_class *result)
{
	const struct qp_class *class = &classes->list[index];
	const uint64_t *row = counts + qp_class_row(index);

	result->label = class->label;
	result->samples = row[QP_CLASS_SAMPLES];
	for (int side = 0; side < 2; side++) {
		result->known[side] = class->index[side] != QPLUG_NO_CLASS;
		result->correct[side] = row[QP_CLASS_CORRECT + side];
		result->precision[side] =
			qp_fraction(result->correct[side], row[QP_CLASS_CHOSEN + side]);
		result->recall[side] = qp_fraction(result->correct[side], result->samples);
	}
}
