#include "loader/compare/tally.h"

#include "loader/base/error.h"
#include "loader/compare/format_1.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static enum qplug_status lay_out(struct qplug_tally *tally, struct qplug_error *error)
{
	const struct qp_pairing *pairing = &tally->pairing;
	struct qp_output_pair *scored =
		&pairing->list[qp_has_stand_in(tally) ? pairing->count : pairing->main];

	tally->scored = scored->kind->score ? scored : NULL;
	scored->journal = &tally->journal;
	tally->length = QP_PER_PAIR;
	for (size_t i = 0; i < pairing->count + qp_has_stand_in(tally); i++) {
		tally->starts[i] = tally->length;
		tally->length += 1 + pairing->list[i].count_length;
	}
	tally->counts = calloc(tally->length, sizeof *tally->counts);
	return tally->counts ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}

static enum qplug_status init(struct qplug_tally *tally, const char *const manifests[2],
                              struct qp_tally_rules rules, struct qplug_error *error)
{
	struct qplug_model_info *const models[2] = { &tally->manifests[0].keys.info,
		                                     &tally->manifests[1].keys.info };
	enum qplug_status status;

	qp_journal_open(&tally->journal);
	for (int side = 0; side < 2; side++) {
		tally->texts[side] = strdup(manifests[side]);
		if (!tally->texts[side])
			return QP_NO_MEMORY(error, NULL);
		status = qp_manifest_parse(&tally->manifests[side], side ? "B" : "A",
		                           tally->texts[side], error);
		if (status)
			return status;
	}
	tally->first_rules = rules.first_rules;
	if (rules.first_rules)
		qp_apply_first_rules(models);
	tally->pairing = (struct qp_pairing){ { models[0], models[1] },
		                              rules.threshold,
		                              .no_synonyms = rules.first_rules,
		                              .clips = rules.clips };
	status = qp_pairing_open(&tally->pairing, error);
	if (!status)
		status = qp_pairing_add_classifier(&tally->pairing, &tally->original, error);
	return status ? status : lay_out(tally, error);
}

enum qplug_status qp_tally_open(const char *const manifests[2], struct qp_tally_rules rules,
                                struct qplug_tally **tally, struct qplug_error *error)
{
	*tally = calloc(1, sizeof **tally);
	enum qplug_status status =
		*tally ? init(*tally, manifests, rules, error) : QP_NO_MEMORY(error, NULL);

	if (status) {
		qplug_tally_close(*tally);
		*tally = NULL;
	}
	return status;
}

enum qplug_status qplug_tally_open_with(const struct qplug_model_info *a,
                                        const struct qplug_model_info *b,
                                        const struct qplug_tally_options *options,
                                        struct qplug_tally **tally, struct qplug_error *error)
{
	struct qp_tally_rules rules = { 0 };

	if (options)
		rules = (struct qp_tally_rules){ options->threshold, .clips = options->clips };
	return qp_tally_open((const char *[]){ a->manifest, b->manifest }, rules, tally, error);
}

enum qplug_status qplug_tally_open(const struct qplug_model_info *a,
                                   const struct qplug_model_info *b, struct qplug_tally **tally,
                                   struct qplug_error *error)
{
	return qplug_tally_open_with(a, b, NULL, tally, error);
}

void qplug_tally_close(struct qplug_tally *tally)
{
	if (!tally)
		return;
	qp_pairing_close(&tally->pairing);
	for (int side = 0; side < 2; side++) {
		qp_manifest_free(&tally->manifests[side]);
		free(tally->texts[side]);
	}
	qp_journal_close(&tally->journal);
	free(tally->counts);
	free(tally);
}

enum qplug_status qplug_tally_find_class(const struct qplug_tally *tally, const char *name,
                                         size_t *index, struct qplug_error *error)
{
	if (!tally->scored)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "'%s' names no class: A and B have no outputs that could be classes",
		               name);
	return qp_classes_find(&tally->scored->classes, name, index, error);
}

static enum qplug_status check_pair(const struct qplug_tally *tally, const struct qplug_pair *pair,
                                    struct qplug_error *error)
{
	if (pair->labelled && !tally->scored)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "there is no class %zu: the models have 0", pair->truth);
	for (int side = 0; side < 2; side++) {
		const struct qplug_model_info *model = tally->pairing.models[side];

		for (size_t i = 0; i < model->output_count; i++)
			if (pair->outputs[side][i].bytes < model->outputs[i].bytes)
				return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, model->name,
				               "output %zu is %zu bytes, expected %zu", i,
				               pair->outputs[side][i].bytes,
				               model->outputs[i].bytes);
	}
	return tally->scored ? tally->scored->kind->check(tally->scored, pair, error) : QPLUG_OK;
}

/* False for lack of memory. */
static bool write_entry(struct qplug_tally *tally, const struct qplug_pair *pair)
{
	if (!pair->labelled || !tally->scored->kind->write_entry)
		return true;

	uint32_t *entry = tally->scored->kind->write_entry(tally->scored, pair);
	const bool written = entry && qp_journal_add(&tally->journal, &entry, 1);

	free(entry);
	return written;
}

static void count_times(struct qplug_tally *tally, const uint64_t nanoseconds[2])
{
	double ratio = (double)nanoseconds[1] / (double)nanoseconds[0];

	tally->counts[QP_TIMED]++;
	for (size_t side = 0; side < 2; side++)
		tally->counts[QP_TIMES + side * QP_BUCKETS + qp_bucket_index(nanoseconds[side])]++;
	tally->counts[QP_RATIOS + qp_bucket_index((uint64_t)fmin(ratio * QP_RATIO_ONE, 0x1p63))]++;
}

static void count_pair(struct qplug_tally *tally, const struct qp_output_pair *outputs,
                       const struct qplug_pair *sample, bool disagreed)
{
	*qp_pair_disagreements(tally, outputs) += disagreed;
	if (outputs->kind->count)
		outputs->kind->count(outputs, sample, qp_pair_counts(tally, outputs));
}

/* Gives the pairs that differ when the stand-in takes its original's place. */
static uint64_t count_stand_in(struct qplug_tally *tally, const struct qplug_pair *sample,
                               uint64_t differing)
{
	const bool disagreed = !tally->scored->kind->agree(tally->scored, sample);
	const uint64_t bit = UINT64_C(1) << tally->original;

	differing = disagreed ? differing | bit : differing & ~bit;
	count_pair(tally, tally->scored, sample, disagreed);
	tally->counts[QP_DISAGREEMENTS_AS_CLASSES] += differing != 0;
	return differing;
}

static struct qplug_outcome count_outputs(struct qplug_tally *tally,
                                          const struct qplug_pair *sample)
{
	const struct qp_pairing *pairing = &tally->pairing;
	const struct qplug_outcome classless = { .classes = { QPLUG_NO_CLASS, QPLUG_NO_CLASS },
		                                 .differing = qp_pairing_compare(pairing, sample) };
	struct qplug_outcome outcome = classless;

	tally->counts[QP_DISAGREEMENTS] += outcome.differing != 0;
	if (tally->scored)
		tally->scored->kind->score(tally->scored, sample,
		                           qp_pair_counts(tally, tally->scored), &outcome);
	if (tally->scored && qp_has_stand_in(tally)) {
		outcome.differing = count_stand_in(tally, sample, outcome.differing);
		if (!qp_uses_stand_in(tally))
			outcome = classless;
	}
	for (size_t i = 0; i < pairing->count; i++) {
		const struct qp_output_pair *outputs = &pairing->list[i];

		count_pair(tally, outputs, sample, classless.differing >> i & 1);
		outcome.difference =
			fmax(outcome.difference, outputs->kind->difference(outputs, sample));
	}
	outcome.disagreed = outcome.differing != 0;
	return outcome;
}

enum qplug_status qplug_tally_add(struct qplug_tally *tally, const struct qplug_pair *pair,
                                  struct qplug_outcome *outcome, struct qplug_error *error)
{
	enum qplug_status status = check_pair(tally, pair, error);

	if (status)
		return status;
	if (!write_entry(tally, pair))
		return QP_NO_MEMORY(error, NULL);
	tally->counts[QP_SAMPLES]++;
	tally->counts[QP_LABELLED] += pair->labelled;

	const struct qplug_outcome found = count_outputs(tally, pair);

	tally->counts[QP_IDENTICAL] += found.difference == 0;
	tally->largest_difference = fmax(tally->largest_difference, found.difference);
	if (pair->nanoseconds[0] && pair->nanoseconds[1])
		count_times(tally, pair->nanoseconds);
	if (outcome)
		*outcome = found;
	return QPLUG_OK;
}

size_t qplug_tally_objects(const struct qplug_tally *tally, const struct qplug_pair *pair,
                           unsigned side, struct qplug_object objects[QPLUG_MAX_BOXES])
{
	const struct qp_output_pair *scored = tally->scored;

	return scored && scored->kind->list && side < 2 && !check_pair(tally, pair, NULL)
	               ? scored->kind->list(scored, pair, (int)side, objects)
	               : 0;
}

static bool pairs_match(const struct qp_output_pair *a, const struct qp_output_pair *b)
{
	return a->kind == b->kind && a->outputs[0] == b->outputs[0] &&
	       a->outputs[1] == b->outputs[1] &&
	       (!a->kind->write_entry || a->asked.set == b->asked.set) &&
	       (a->threshold == b->threshold || (isnan(a->threshold) && isnan(b->threshold))) &&
	       (!a->classes.count || memcmp(a->classes.of_b, b->classes.of_b,
	                                    a->classes.own_counts[1] * sizeof(size_t)) == 0);
}

bool qp_tally_rules_match(const struct qplug_tally *a, const struct qplug_tally *b)
{
	bool same = a->pairing.count == b->pairing.count && a->original == b->original;

	for (size_t i = 0; same && i < a->pairing.count + qp_has_stand_in(a); i++)
		same = pairs_match(&a->pairing.list[i], &b->pairing.list[i]);
	return same;
}

enum qplug_status qplug_tally_merge(struct qplug_tally *tally, const struct qplug_tally *other,
                                    struct qplug_error *error)
{
	for (int side = 0; side < 2; side++)
		if (strcmp(tally->texts[side], other->texts[side]) != 0)
			return QP_FAIL(
				error, QPLUG_ERROR_INCOMPATIBLE, NULL,
				"cannot merge tallies of different plugins as %c (%s and %s)",
				'A' + side, tally->pairing.models[side]->name,
				other->pairing.models[side]->name);
	if (!qp_tally_rules_match(tally, other))
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL, "cannot merge tallies %s",
		               tally->first_rules == other->first_rules
		                       ? "that have different thresholds"
		                       : "that compare these outputs by different rules, since one "
		                         "was begun by qplug 0.1.0; count that part again");
	qp_journal_sort((struct qp_journal *)&other->journal);
	if (!qp_journal_add(&tally->journal, other->journal.entries, other->journal.count))
		return QP_NO_MEMORY(error, NULL);
	for (size_t i = 0; i < tally->length; i++)
		tally->counts[i] += other->counts[i];
	tally->largest_difference = fmax(tally->largest_difference, other->largest_difference);
	return QPLUG_OK;
}
