/* From a tally's counts to its statistics. */
#include "loader/compare/binomial.h"
#include "loader/compare/tally.h"

#include <math.h>

static const struct qplug_estimate unknown = { NAN, NAN, NAN };

static double fraction(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

static struct qplug_estimate proportion(uint64_t k, uint64_t n)
{
	if (!n)
		return unknown;
	return (struct qplug_estimate){ fraction(k, n), qp_proportion_low(k, n),
		                        qp_proportion_high(k, n) };
}

static double middle(struct qp_bucket bucket)
{
	return (double)(bucket.low + bucket.high) / 2;
}

double qplug_tally_latency_ns(const struct qplug_tally *tally, unsigned side, double share)
{
	if (!tally->counts[QP_TIMED] || side > 1 || !(share >= 0 && share <= 1))
		return NAN;

	uint64_t rank = (uint64_t)fmax(ceil(share * (double)tally->counts[QP_TIMED]), 1);

	return middle(
		qp_bucket_at_rank(tally->counts + QP_TIMES + (size_t)side * QP_BUCKETS, rank));
}

/* A median, since a call that the scheduler interrupts can take a thousand times as long. */
static struct qplug_estimate latency_ratio(const uint64_t *ratios, uint64_t n)
{
	struct qplug_estimate ratio = unknown;
	uint64_t rank = qp_median_interval_rank(n);

	if (n)
		ratio.value = (middle(qp_bucket_at_rank(ratios, (n + 1) / 2)) +
		               middle(qp_bucket_at_rank(ratios, n / 2 + 1))) /
		              (2 * QP_RATIO_ONE);
	if (rank) {
		ratio.low = fraction(qp_bucket_at_rank(ratios, rank).low, QP_RATIO_ONE);
		ratio.high =
			fraction(qp_bucket_at_rank(ratios, n + 1 - rank).high + 1, QP_RATIO_ONE);
	}
	return ratio;
}

/*
 * The better of two ways to guess: evenly among the model's classes, or with this model's own
 * answers shuffled, which exposes one that always names the commonest class. Shuffling shows
 * nothing if all samples are of one class.
 */
static double chance(const struct qplug_tally *tally, int side, uint64_t labelled)
{
	double even = fraction(1, tally->models[side]->outputs[0].elements);
	double shuffled = 0;

	for (size_t i = 0; i < tally->classes.count; i++) {
		const uint64_t *counts = qp_class_counts(tally, i);

		if (counts[QP_CLASS_SAMPLES] == labelled)
			return even;
		shuffled += fraction(counts[QP_CLASS_SAMPLES], labelled) *
		            fraction(counts[QP_CLASS_CHOSEN + side], labelled);
	}
	return fmax(even, shuffled);
}

static void summarize_accuracy(const struct qplug_tally *tally, struct qplug_tally_summary *summary)
{
	for (int cell = QP_NEITHER_RIGHT; cell <= QP_BOTH_RIGHT; cell++)
		summary->labelled += tally->counts[cell];
	for (int side = 0; side < 2; side++) {
		summary->only[side] = tally->counts[QP_ONLY_A_RIGHT + side];
		summary->correct[side] = summary->only[side] + tally->counts[QP_BOTH_RIGHT];
		summary->accuracy[side] = proportion(summary->correct[side], summary->labelled);
		summary->chance[side] =
			summary->labelled ? chance(tally, side, summary->labelled) : NAN;
		/* A few samples, all answered rightly, are no cause for alarm. */
		summary->at_chance[side] = summary->correct[side] < summary->labelled &&
		                           summary->accuracy[side].low <= summary->chance[side];
	}
	summary->p_value = qp_mcnemar(summary->only[0], summary->only[1]);
	if (summary->p_value < QP_SIGNIFICANCE)
		summary->verdict =
			summary->only[0] > summary->only[1] ? QPLUG_VERDICT_A : QPLUG_VERDICT_B;
}

void qplug_tally_summarize(const struct qplug_tally *tally, struct qplug_tally_summary *summary)
{
	const uint64_t *counts = tally->counts;

	*summary = (struct qplug_tally_summary){
		.samples = counts[QP_SAMPLES],
		.disagreements = counts[QP_DISAGREEMENTS],
		.identical = counts[QP_IDENTICAL],
		.agreement = proportion(counts[QP_SAMPLES] - counts[QP_DISAGREEMENTS],
		                        counts[QP_SAMPLES]),
		.largest_difference = tally->largest_difference,
		.class_count = tally->classes.count,
		.timed = counts[QP_TIMED],
		.latency_ratio = latency_ratio(counts + QP_RATIOS, counts[QP_TIMED]),
	};
	summarize_accuracy(tally, summary);
	for (unsigned side = 0; side < 2; side++) {
		summary->p50_ns[side] = qplug_tally_latency_ns(tally, side, 0.5);
		summary->p99_ns[side] = qplug_tally_latency_ns(tally, side, 0.99);
	}
}

bool qplug_tally_class(const struct qplug_tally *tally, size_t index,
                       struct qplug_tally_class *result)
{
	if (index >= tally->classes.count)
		return false;

	const struct qp_class *class = &tally->classes.list[index];
	const uint64_t *counts = qp_class_counts(tally, index);

	result->label = class->label;
	result->samples = counts[QP_CLASS_SAMPLES];
	for (int side = 0; side < 2; side++) {
		result->known[side] = class->index[side] != QPLUG_NO_CLASS;
		result->correct[side] = counts[QP_CLASS_CORRECT + side];
		result->precision[side] =
			fraction(result->correct[side], counts[QP_CLASS_CHOSEN + side]);
		result->recall[side] = fraction(result->correct[side], result->samples);
	}
	return true;
}

const char *qplug_verdict_name(enum qplug_verdict verdict)
{
	if (verdict == QPLUG_VERDICT_UNDECIDED)
		return "undecided";
	return verdict == QPLUG_VERDICT_A ? "a" : "b";
}
