/* From a tally's counts to its statistics. */
#include "loader/answer/accuracy.h"
#include "loader/answer/boxes/precision.h"
#include "loader/answer/table.h"
#include "loader/base/binomial.h"
#include "loader/compare/tally.h"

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
	struct qplug_estimate ratio = QP_NO_ESTIMATE;
	uint64_t rank = qp_median_interval_rank(n);

	if (n)
		ratio.value = (middle(qp_bucket_at_rank(ratios, (n + 1) / 2)) +
		               middle(qp_bucket_at_rank(ratios, n / 2 + 1))) /
		              (2 * QP_RATIO_ONE);
	if (rank) {
		ratio.low = qp_fraction(qp_bucket_at_rank(ratios, rank).low, QP_RATIO_ONE);
		ratio.high =
			qp_fraction(qp_bucket_at_rank(ratios, n + 1 - rank).high + 1, QP_RATIO_ONE);
	}
	return ratio;
}

void qplug_tally_summarize(const struct qplug_tally *tally, struct qplug_tally_summary *summary)
{
	const uint64_t *counts = tally->counts;
	const bool stands_in = qp_uses_stand_in(tally);
	const uint64_t disagreements =
		counts[stands_in ? QP_DISAGREEMENTS_AS_CLASSES : QP_DISAGREEMENTS];
	const struct qp_output_pair *scored =
		stands_in || !qp_has_stand_in(tally) ? tally->scored : NULL;

	*summary = (struct qplug_tally_summary){
		.samples = counts[QP_SAMPLES],
		.disagreements = disagreements,
		.identical = counts[QP_IDENTICAL],
		.agreement = qp_proportion(counts[QP_SAMPLES] - disagreements, counts[QP_SAMPLES]),
		.largest_difference = tally->largest_difference,
		.class_count = scored ? scored->classes.count : 0,
		.labelled = counts[QP_LABELLED],
		.p_value = 1,
		.timed = counts[QP_TIMED],
		.latency_ratio = latency_ratio(counts + QP_RATIOS, counts[QP_TIMED]),
		.output_count = tally->pairing.count,
		.main_output = stands_in ? tally->original : tally->pairing.main,
		.accuracy_difference = QP_NO_ESTIMATE,
	};
	for (unsigned side = 0; side < 2; side++) {
		summary->accuracy[side] = summary->top5_accuracy[side] = QP_NO_ESTIMATE;
		summary->map[side] = summary->ap50[side] = QP_NO_ESTIMATE;
		summary->wake.misses[side] = summary->wake.false_accepts[side] = QP_NO_ESTIMATE;
		summary->chance[side] = summary->shifted_accuracy[side] = NAN;
		summary->p50_ns[side] = qplug_tally_latency_ns(tally, side, 0.5);
		summary->p99_ns[side] = qplug_tally_latency_ns(tally, side, 0.99);
	}
	if (scored && summary->labelled)
		scored->kind->judge(scored, qp_pair_counts(tally, scored), summary);
}

bool qplug_tally_output(const struct qplug_tally *tally, size_t index,
                        struct qplug_tally_output *result)
{
	if (index >= tally->pairing.count)
		return false;

	const struct qp_output_pair *pair = qp_uses_stand_in(tally) && index == tally->original
	                                            ? tally->scored
	                                            : &tally->pairing.list[index];

	*result = (struct qplug_tally_output){ .kind = qp_kind_number(pair->kind),
		                               .threshold = pair->threshold,
		                               .b_threshold = pair->kind == &qp_boxes_kind
		                                                      ? pair->own_thresholds[1]
		                                                      : pair->threshold,
		                               .disagreements = *qp_pair_disagreements(tally, pair),
		                               .rms_error = NAN,
		                               .cosine_similarity = NAN };
	for (int side = 0; side < 2; side++) {
		result->indices[side] = pair->outputs[side];
		result->names[side] = pair->tensors[side]->name;
		result->quantized |= pair->tensors[side]->scale != 0;
		result->from_logits[side] = pair->activations[side] != QPLUG_ACTIVATION_OTHER;
	}
	if (pair->kind->summarize)
		pair->kind->summarize(qp_pair_counts(tally, pair), result);
	return true;
}

bool qplug_tally_class(const struct qplug_tally *tally, size_t index,
                       struct qplug_tally_class *result)
{
	if (!tally->scored || index >= tally->scored->classes.count)
		return false;
	qp_accuracy_of_class(&tally->scored->classes, qp_pair_counts(tally, tally->scored), index,
	                     result);
	return true;
}

bool qplug_tally_precision(const struct qplug_tally *tally, size_t index,
                           struct qplug_precision result[2])
{
	const struct qp_output_pair *scored = tally->scored;

	return scored && scored->kind == &qp_boxes_kind &&
	       (index < scored->classes.count || index == QPLUG_NO_CLASS) &&
	       qp_precision_of_class(
		       scored, index == QPLUG_NO_CLASS ? scored->classes.count : index, result);
}

bool qplug_tally_cutoff(const struct qplug_tally *tally, size_t index, struct qplug_cutoff *result)
{
	return tally->pairing.clips &&
	       qp_events_at_cutoff(qp_pair_counts(tally, tally->scored), index, result);
}

const char *qplug_verdict_name(enum qplug_verdict verdict)
{
	if (verdict == QPLUG_VERDICT_UNDECIDED)
		return "undecided";
	return verdict == QPLUG_VERDICT_A ? "a" : "b";
}
