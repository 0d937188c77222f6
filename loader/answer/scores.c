#include "loader/answer/scores.h"

#include <internal/output_kind.h>

bool qp_holds_scores(const struct qplug_tensor *output)
{
	return qp_is_vector(output) && (qplug_type_is_float(output->type) || output->scale != 0 ||
	                                qplug_type_bytes(output->type) == 1);
}

bool qp_holds_probabilities(const struct qplug_tensor *output)
{
	const struct qplug_type_traits *type = qplug_type_traits(output->type);

	return output->activation != QPLUG_ACTIVATION_OTHER ||
	       (output->scale != 0 && output->zero_point == type->least &&
	        fabs(output->scale * ((double)type->most - (double)type->least) - 1) < 0.01);
}

/* NaN comes last. */
static bool beats(double score, double other)
{
	return score > other || (isnan(other) && !isnan(score));
}

void qp_rank(const struct qplug_tensor *output, const void *data, double threshold,
             struct qplug_findings *findings)
{
	struct qplug_score *top = findings->scores;
	const size_t capacity = findings->capacity;
	size_t count = 0, passed = 0, sharing = 0;
	double best = -INFINITY;

	for (size_t index = 0; index < output->elements; index++) {
		const double score = qplug_tensor_value(output, data, index);
		size_t rank = count;

		passed += score > threshold;
		if (score >= best) {
			sharing = score == best ? sharing + 1 : 1;
			best = score;
		}
		while (rank > 0 && beats(score, top[rank - 1].score))
			rank--;
		if (rank == capacity)
			continue;
		count += count < capacity;
		memmove(&top[rank + 1], &top[rank], (count - 1 - rank) * sizeof(*top));
		top[rank] = (struct qplug_score){ index, qp_label(output, index), score };
	}
	findings->count = count;
	findings->passed = passed;
	findings->tied = sharing > 1 ? sharing : 0;
}

struct qp_scores qp_scores_of(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                              int side)
{
	struct qp_scores scores = { pair->tensors[side], qp_output_data(pair, sample, side),
		                    pair->activations[side], .largest = -INFINITY };

	if (scores.activation != QPLUG_ACTIVATION_SOFTMAX)
		return scores;
	for (size_t i = 0; i < scores.tensor->elements; i++)
		scores.largest =
			fmax(scores.largest, qplug_tensor_value(scores.tensor, scores.data, i));
	for (size_t i = 0; i < scores.tensor->elements; i++)
		scores.total +=
			exp(qplug_tensor_value(scores.tensor, scores.data, i) - scores.largest);
	return scores;
}

double qp_score(const struct qp_scores *scores, size_t index, size_t class_count)
{
	const bool two_of_one = class_count > scores->tensor->elements;
	double score = qplug_tensor_value(scores->tensor, scores->data, two_of_one ? 0 : index);

	if (scores->activation == QPLUG_ACTIVATION_SOFTMAX)
		score = exp(score - scores->largest) / scores->total;
	else if (scores->activation == QPLUG_ACTIVATION_LOGISTIC)
		score = 1 / (1 + exp(-score));
	return two_of_one && index == 0 ? 1 - score : score;
}

void qp_match_scales(struct qp_output_pair *pair, enum qplug_activation activation)
{
	bool probable[2];

	for (int side = 0; side < 2; side++)
		probable[side] = pair->activations[side] != QPLUG_ACTIVATION_OTHER ||
		                 qp_holds_probabilities(pair->tensors[side]);
	/* Beside floats, a range of 0 to 1 may be only what quantizing them found. */
	if (probable[0] != probable[1] && qplug_type_is_float(pair->tensors[probable[0]]->type) &&
	    pair->tensors[probable[1]]->activation == QPLUG_ACTIVATION_OTHER &&
	    pair->activations[probable[1]] == QPLUG_ACTIVATION_OTHER)
		return;
	/* Of two plugins of one model, the older may not say how each output ends. */
	if (probable[0] == probable[1] ||
	    (strcmp(pair->models[0]->source_sha256, pair->models[1]->source_sha256) == 0 &&
	     strcmp(pair->tensors[0]->name, pair->tensors[1]->name) == 0 &&
	     pair->models[0]->output_count > 1))
		return;
	pair->activations[probable[0]] = activation;
}

double qp_score_difference(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	const struct qp_classes *classes = &pair->classes;
	const struct qp_scores a = qp_scores_of(pair, sample, 0);
	const struct qp_scores b = qp_scores_of(pair, sample, 1);
	double largest = 0;

	for (size_t i = 0; i < classes->own_counts[0]; i++) {
		const size_t in_b = classes->list[i].index[1];

		if (in_b != QPLUG_NO_CLASS)
			largest = fmax(largest,
			               qp_distance(qp_score(&a, i, classes->own_counts[0]),
			                           qp_score(&b, in_b, classes->own_counts[1])));
	}
	return largest;
}
