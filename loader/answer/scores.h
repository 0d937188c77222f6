/* Vectors of scores: what classes and tags have in common. */
#ifndef QP_LOADER_ANSWER_SCORES_H
#define QP_LOADER_ANSWER_SCORES_H

#include "loader/answer/kind.h"

#include <math.h>

#define QP_EVEN_ODDS 0.5

static inline double qp_threshold_or(struct qplug_threshold threshold, double otherwise)
{
	return threshold.set ? threshold.score : otherwise;
}

/* Two NaNs are equal, and one is infinitely far from any number. */
static inline double qp_distance(double a, double b)
{
	if (a == b || (isnan(a) && isnan(b)))
		return 0;
	return isnan(a - b) ? INFINITY : fabs(a - b);
}

/* Whether it is a vector, and not of indices or counts. */
bool qp_holds_scores(const struct qplug_tensor *output);
/* Whether its last operator, or else its quantization, keeps it between 0 and 1. */
bool qp_holds_probabilities(const struct qplug_tensor *output);
/* Fills all that is found from the real values as they are. The threshold may be NaN. */
void qp_rank(const struct qplug_tensor *output, const void *data, double threshold,
             struct qplug_findings *findings);

/* One sample of an output, with an activation still to apply. */
struct qp_scores {
	const struct qplug_tensor *tensor;
	const void *data;
	enum qplug_activation activation;
	double largest, total; /* for a softmax */
};

struct qp_scores qp_scores_of(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                              int side);
/* Two classes of one element have the scores 1 - p and p. */
double qp_score(const struct qp_scores *scores, size_t index, size_t class_count);

/* Where only one side gives probabilities, has the other's logits put through `activation`. */
void qp_match_scales(struct qp_output_pair *pair, enum qplug_activation activation);
/* The largest, over the classes that both sides have. */
double qp_score_difference(const struct qp_output_pair *pair, const struct qplug_pair *sample);

#endif
