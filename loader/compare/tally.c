#include "loader/compare/tally.h"

#include "loader/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static enum qplug_status check_outputs(const struct qplug_tally *tally, struct qplug_error *error)
{
	const struct qplug_model_info *a = tally->models[0];
	const struct qplug_model_info *b = tally->models[1];

	if (tally->classes.count)
		return QPLUG_OK;
	if (a->output_count != b->output_count)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "cannot compare the models: A has %zu outputs and B has %zu",
		               a->output_count, b->output_count);
	for (size_t i = 0; i < a->output_count; i++)
		if (a->outputs[i].elements != b->outputs[i].elements)
			return QP_FAIL(
				error, QPLUG_ERROR_INCOMPATIBLE, NULL,
				"cannot compare the models: output %zu has %zu values in A and "
				"%zu in B",
				i, a->outputs[i].elements, b->outputs[i].elements);
	return QPLUG_OK;
}

static enum qplug_status init(struct qplug_tally *tally, const char *const manifests[2],
                              struct qplug_error *error)
{
	enum qplug_status status;

	for (int side = 0; side < 2; side++) {
		tally->texts[side] = strdup(manifests[side]);
		if (!tally->texts[side])
			return QP_NO_MEMORY(error, NULL);
		status = qp_manifest_parse(&tally->manifests[side], side ? "B" : "A",
		                           tally->texts[side], error);
		if (status)
			return status;
		tally->models[side] = &tally->manifests[side].keys.info;
	}
	status = qp_classes_match(&tally->classes, tally->models, error);
	if (!status)
		status = check_outputs(tally, error);
	if (status)
		return status;
	tally->length = QP_PER_CLASS + tally->classes.count * QP_CLASS_COUNTS;
	tally->counts = calloc(tally->length, sizeof *tally->counts);
	return tally->counts ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}

enum qplug_status qp_tally_open(const char *const manifests[2], struct qplug_tally **tally,
                                struct qplug_error *error)
{
	*tally = calloc(1, sizeof **tally);
	enum qplug_status status =
		*tally ? init(*tally, manifests, error) : QP_NO_MEMORY(error, NULL);

	if (status) {
		qplug_tally_close(*tally);
		*tally = NULL;
	}
	return status;
}

enum qplug_status qplug_tally_open(const struct qplug_model_info *a,
                                   const struct qplug_model_info *b, struct qplug_tally **tally,
                                   struct qplug_error *error)
{
	return qp_tally_open((const char *[]){ a->manifest, b->manifest }, tally, error);
}

void qplug_tally_close(struct qplug_tally *tally)
{
	if (!tally)
		return;
	qp_classes_free(&tally->classes);
	for (int side = 0; side < 2; side++) {
		qp_manifest_free(&tally->manifests[side]);
		free(tally->texts[side]);
	}
	free(tally->counts);
	free(tally);
}

enum qplug_status qplug_tally_find_class(const struct qplug_tally *tally, const char *name,
                                         size_t *index, struct qplug_error *error)
{
	return qp_classes_find(&tally->classes, name, index, error);
}

static double distance(double a, double b)
{
	if (a == b || (isnan(a) && isnan(b)))
		return 0;
	return isnan(a - b) ? INFINITY : fabs(a - b);
}

/* The largest difference in one output. Scores are paired by class, other values by position. */
static double difference(const struct qplug_tally *tally, const struct qplug_pair *pair,
                         size_t output)
{
	const struct qplug_tensor *a = &tally->models[0]->outputs[output];
	const struct qplug_tensor *b = &tally->models[1]->outputs[output];
	bool scores = tally->classes.count && output == 0;
	double largest = 0;

	if (!scores && a->elements != b->elements)
		return 0;
	for (size_t i = 0; i < a->elements; i++) {
		size_t j = scores ? tally->classes.list[i].index[1] : i;

		if (j != QPLUG_NO_CLASS)
			largest = fmax(
				largest,
				distance(qplug_tensor_value(a, pair->outputs[0][output].data, i),
			                 qplug_tensor_value(b, pair->outputs[1][output].data, j)));
	}
	return largest;
}

static struct qplug_outcome compare(const struct qplug_tally *tally, const struct qplug_pair *pair)
{
	const struct qplug_model_info *a = tally->models[0];
	const struct qplug_model_info *b = tally->models[1];
	struct qplug_outcome outcome = { .classes = { QPLUG_NO_CLASS, QPLUG_NO_CLASS } };

	for (size_t i = 0; i < a->output_count && i < b->output_count; i++) {
		double largest = difference(tally, pair, i);

		outcome.difference = fmax(outcome.difference, largest);
		outcome.disagreed |= largest > fmaxf(a->outputs[i].scale, b->outputs[i].scale) / 2;
	}
	if (tally->classes.count) {
		struct qplug_score best[2];

		qplug_top(a, pair->outputs[0]->data, &best[0], 1);
		qplug_top(b, pair->outputs[1]->data, &best[1], 1);
		outcome.classes[0] = best[0].index;
		outcome.classes[1] = tally->classes.of_b[best[1].index];
		outcome.disagreed = outcome.classes[0] != outcome.classes[1];
	}
	return outcome;
}

static enum qplug_status check_pair(const struct qplug_tally *tally, const struct qplug_pair *pair,
                                    struct qplug_error *error)
{
	if (pair->labelled && pair->truth >= tally->classes.count)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there is no class %zu: the models have %zu", pair->truth,
		               tally->classes.count);
	for (int side = 0; side < 2; side++) {
		const struct qplug_model_info *model = tally->models[side];

		for (size_t i = 0; i < model->output_count; i++)
			if (pair->outputs[side][i].bytes < model->outputs[i].bytes)
				return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, model->name,
				               "output %zu is %zu bytes, expected %zu", i,
				               pair->outputs[side][i].bytes,
				               model->outputs[i].bytes);
	}
	return QPLUG_OK;
}

static void count_answers(struct qplug_tally *tally, const size_t answers[2], size_t truth)
{
	tally->counts[QP_NEITHER_RIGHT + (answers[0] == truth) + 2 * (answers[1] == truth)]++;
	qp_class_counts(tally, truth)[QP_CLASS_SAMPLES]++;
	for (int side = 0; side < 2; side++) {
		qp_class_counts(tally, truth)[QP_CLASS_CORRECT + side] += answers[side] == truth;
		qp_class_counts(tally, answers[side])[QP_CLASS_CHOSEN + side]++;
	}
}

static void count_times(struct qplug_tally *tally, const uint64_t nanoseconds[2])
{
	double ratio = (double)nanoseconds[1] / (double)nanoseconds[0];

	tally->counts[QP_TIMED]++;
	for (size_t side = 0; side < 2; side++)
		tally->counts[QP_TIMES + side * QP_BUCKETS + qp_bucket_index(nanoseconds[side])]++;
	tally->counts[QP_RATIOS + qp_bucket_index((uint64_t)fmin(ratio * QP_RATIO_ONE, 0x1p63))]++;
}

enum qplug_status qplug_tally_add(struct qplug_tally *tally, const struct qplug_pair *pair,
                                  struct qplug_outcome *outcome, struct qplug_error *error)
{
	enum qplug_status status = check_pair(tally, pair, error);

	if (status)
		return status;

	struct qplug_outcome found = compare(tally, pair);

	tally->counts[QP_SAMPLES]++;
	tally->counts[QP_DISAGREEMENTS] += found.disagreed;
	tally->counts[QP_IDENTICAL] += found.difference == 0;
	tally->largest_difference = fmax(tally->largest_difference, found.difference);
	if (pair->labelled)
		count_answers(tally, found.classes, pair->truth);
	if (pair->nanoseconds[0] && pair->nanoseconds[1])
		count_times(tally, pair->nanoseconds);
	if (outcome)
		*outcome = found;
	return QPLUG_OK;
}

enum qplug_status qplug_tally_merge(struct qplug_tally *tally, const struct qplug_tally *other,
                                    struct qplug_error *error)
{
	for (int side = 0; side < 2; side++)
		if (strcmp(tally->models[side]->manifest, other->models[side]->manifest) != 0)
			return QP_FAIL(
				error, QPLUG_ERROR_INCOMPATIBLE, NULL,
				"cannot merge tallies of different plugins as %c (%s and %s)",
				'A' + side, tally->models[side]->name, other->models[side]->name);
	for (size_t i = 0; i < tally->length; i++)
		tally->counts[i] += other->counts[i];
	tally->largest_difference = fmax(tally->largest_difference, other->largest_difference);
	return QPLUG_OK;
}
