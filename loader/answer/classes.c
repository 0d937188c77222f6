/* Classes: one choice among several. */
#include "loader/answer/accuracy.h"
#include "loader/answer/scores.h"

static size_t class_count(const struct qplug_tensor *output)
{
	return output->elements == 1 ? 2 : output->elements;
}

/* One score can only be held against a threshold once it is a probability. */
static enum qplug_activation activation_needed(const struct qplug_tensor *output)
{
	return output->elements == 1 && !qp_holds_probabilities(output) ? QPLUG_ACTIVATION_LOGISTIC
	                                                                : QPLUG_ACTIVATION_OTHER;
}

static bool fits(const struct qplug_tensor *output)
{
	return qp_holds_scores(output) && (output->elements > 1 || qp_holds_probabilities(output));
}

static void rank_two(const struct qplug_tensor *output, const void *data,
                     struct qplug_findings *findings)
{
	const struct qp_scores scores = { output, data, .activation = activation_needed(output) };
	const double threshold = qp_threshold_or(findings->threshold, QP_EVEN_ODDS);
	const double second = qp_score(&scores, 1, 2);

	findings->count = findings->capacity < 2 ? findings->capacity : 2;
	for (size_t i = 0; i < findings->count; i++) {
		const size_t index = i ^ (second > threshold);
		const char *label = output->label_count == 2 ? qp_label(output, index) : NULL;

		findings->scores[i] =
			(struct qplug_score){ index, label, qp_score(&scores, index, 2) };
	}
	findings->tied = second == threshold ? 2 : 0;
	findings->passed = findings->threshold.set ? 1 + (second == threshold) : 0;
}

static void decode(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                   size_t output, struct qplug_findings *findings)
{
	const struct qplug_tensor *tensor = &info->outputs[output];

	if (tensor->elements == 1)
		rank_two(tensor, outputs[output].data, findings);
	else
		qp_rank(tensor, outputs[output].data, qp_threshold_or(findings->threshold, NAN),
		        findings);
}

static enum qplug_status match(struct qp_output_pair *pair, struct qplug_error *error)
{
	for (int side = 0; side < 2; side++) {
		pair->classes.own_counts[side] = class_count(pair->tensors[side]);
		pair->activations[side] = activation_needed(pair->tensors[side]);
		if (pair->tensors[side]->elements == 1)
			pair->threshold = qp_threshold_or(pair->asked, QP_EVEN_ODDS);
	}
	qp_match_scales(pair, QPLUG_ACTIVATION_SOFTMAX);

	const enum qplug_status status =
		qp_classes_match(&pair->classes, pair->tensors, "classes", error);

	pair->count_length = qp_class_row(pair->classes.count);
	return status;
}

/* Each model breaks a tie in its own order, as it does when it serves. */
static struct qp_class_answer choose(const struct qp_output_pair *pair,
                                     const struct qplug_pair *sample, int side)
{
	struct qplug_score top[QP_TOP_CLASSES] = { 0 };
	struct qplug_findings findings = { top, QP_TOP_CLASSES, .threshold = pair->asked };
	struct qp_class_answer choice = { 0 };

	decode(pair->models[side], sample->outputs[side], pair->outputs[side], &findings);
	choice.class = qp_shared_class(&pair->classes, side, top[0].index);
	choice.is_nan = isnan(top[0].score);
	choice.tied = findings.tied;
	for (size_t i = 0; sample->labelled && i < findings.count; i++)
		choice.truth_in_top |=
			!isnan(top[i].score) &&
			qp_shared_class(&pair->classes, side, top[i].index) == sample->truth;
	return choice;
}

static bool agree(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	const struct qp_class_answer a = choose(pair, sample, 0), b = choose(pair, sample, 1);

	return a.is_nan || b.is_nan ? a.is_nan == b.is_nan : a.class == b.class;
}

static void count(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts)
{
	for (int side = 0; side < 2; side++)
		counts[QP_TIES + side] += choose(pair, sample, side).tied;
}

static void summarize(const uint64_t *counts, struct qplug_tally_output *result)
{
	result->ties[0] = counts[QP_TIES];
	result->ties[1] = counts[QP_TIES + 1];
}

static void score(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts, struct qplug_outcome *outcome)
{
	const struct qp_class_answer choices[2] = { choose(pair, sample, 0),
		                                    choose(pair, sample, 1) };

	for (int side = 0; side < 2; side++) {
		outcome->classes[side] = choices[side].class;
		outcome->tied[side] = choices[side].tied;
		outcome->mistakes[side] =
			sample->labelled && !qp_is_right(&choices[side], sample->truth);
	}
	if (sample->labelled)
		qp_accuracy_count(&pair->classes, choices, sample->truth, counts);
}

const struct qp_output_kind qp_classes_kind = {
	.traits = { "classes", "class", "the best class is the same", NAN },
	.precedence = 2,
	.fits = fits,
	.decode = decode,
	.match = match,
	.agree = agree,
	.difference = qp_score_difference,
	.count = count,
	.summarize = summarize,
	.check = qp_check_true_class,
	.score = score,
	.judge = qp_accuracy_judge,
};
