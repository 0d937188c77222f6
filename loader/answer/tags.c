/* Tags: a score for each of several things that may all be there. */
#include "loader/answer/scores.h"

static void decode(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                   size_t output, struct qplug_findings *findings)
{
	qp_rank(&info->outputs[output], outputs[output].data,
	        qp_threshold_or(findings->threshold, QP_EVEN_ODDS), findings);
	findings->tied = 0;
}

static enum qplug_status match(struct qp_output_pair *pair, struct qplug_error *error)
{
	pair->threshold = qp_threshold_or(pair->asked, QP_EVEN_ODDS);
	qp_match_scales(pair, QPLUG_ACTIVATION_LOGISTIC);
	for (int side = 0; side < 2; side++)
		pair->classes.own_counts[side] = pair->tensors[side]->elements;
	return qp_classes_match(&pair->classes, pair->tensors, "tags", error);
}

/* A tag that a model lacks never passes. NaN does not either, but agrees only with NaN. */
static bool agree(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	const struct qp_classes *tags = &pair->classes;
	const struct qp_scores scores[2] = { qp_scores_of(pair, sample, 0),
		                             qp_scores_of(pair, sample, 1) };

	for (const struct qp_class *tag = tags->list; tag < tags->list + tags->count; tag++) {
		double own[2] = { -INFINITY, -INFINITY };

		for (int side = 0; side < 2; side++)
			if (tag->index[side] != QPLUG_NO_CLASS)
				own[side] = qp_score(&scores[side], tag->index[side],
				                     tags->own_counts[side]);
		if ((own[0] > pair->threshold) != (own[1] > pair->threshold) ||
		    !isnan(own[0]) != !isnan(own[1]))
			return false;
	}
	return true;
}

const struct qp_output_kind qp_tags_kind = {
	.traits = { "tags", "tag", "the same tags pass the threshold", QP_EVEN_ODDS },
	.precedence = 1,
	.fits = qp_holds_scores,
	.decode = decode,
	.match = match,
	.agree = agree,
	.difference = qp_score_difference,
};
