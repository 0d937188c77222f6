#include "loader/answer/pairing.h"

#include "loader/answer/table.h"
#include "loader/base/error.h"

#include <internal/output_kind.h>
#include <math.h>
#include <stdlib.h>

#define UNPAIRED SIZE_MAX

typedef bool likeness(const struct qplug_tensor *a, const struct qplug_tensor *b);

static bool both_boxes(const struct qplug_tensor *a, const struct qplug_tensor *b)
{
	return a->detector && b->detector;
}

static bool same_name(const struct qplug_tensor *a, const struct qplug_tensor *b)
{
	return *a->name && strcmp(a->name, b->name) == 0;
}

static bool same_known_kind(const struct qplug_tensor *a, const struct qplug_tensor *b)
{
	return a->kind == b->kind && a->kind != QPLUG_KIND_VALUES;
}

static bool same_size(const struct qplug_tensor *a, const struct qplug_tensor *b)
{
	return a->elements == b->elements;
}

static bool any(const struct qplug_tensor *a, const struct qplug_tensor *b)
{
	return a && b;
}

/* Such an output is compared through its detector's boxes, if the other model has any. */
static bool is_spoken_for(const struct qplug_model_info *info, size_t output,
                          const struct qplug_model_info *other)
{
	return qp_is_detector_part(info, output) &&
	       other->outputs[qplug_main_output(other)].detector;
}

/* Converters rename tensors freely, so outputs without a namesake are paired by what they are. */
static void find_partners(const struct qplug_model_info *a, const struct qplug_model_info *b,
                          size_t *partners)
{
	static likeness *const likenesses[] = { both_boxes, same_name, same_known_kind, same_size,
		                                any };
	bool taken[QPLUG_ABI_MAX_BINDINGS] = { false };

	for (size_t i = 0; i < QPLUG_ABI_MAX_BINDINGS; i++)
		partners[i] = UNPAIRED;
	for (size_t pass = 0; pass < sizeof likenesses / sizeof *likenesses; pass++) {
		for (size_t i = 0; i < a->output_count; i++) {
			for (size_t j = 0; partners[i] == UNPAIRED && j < b->output_count; j++) {
				if (!taken[j] && !is_spoken_for(a, i, b) &&
				    !is_spoken_for(b, j, a) &&
				    likenesses[pass](&a->outputs[i], &b->outputs[j])) {
					partners[i] = j;
					taken[j] = true;
				}
			}
		}
	}
}

/* The kind that knows more, if the other output can be read that way. */
static const struct qp_output_kind *common_kind(const struct qplug_tensor *a,
                                                const struct qplug_tensor *b)
{
	const bool b_leads = qp_kind_of(b)->precedence > qp_kind_of(a)->precedence;
	const struct qp_output_kind *kind = qp_kind_of(b_leads ? b : a);

	return a->kind == b->kind || kind->fits(b_leads ? a : b) ? kind : &qp_values_kind;
}

static bool has_wake_word(const struct qplug_model_info *info)
{
	return info->sound && info->sound->wake_word && info->output_count == 1;
}

static bool has_labels(const struct qp_output_pair *pair)
{
	return pair->tensors[0]->label_count || pair->tensors[1]->label_count;
}

static int prominence(const struct qp_output_pair *pair)
{
	return qp_prominence(pair->kind, has_labels(pair));
}

/* Fills list[count]. On failure, leaves nothing there to free. */
static enum qplug_status try_pair(struct qp_pairing *pairing, const struct qp_output_kind *kind,
                                  const size_t outputs[2], struct qplug_error *error)
{
	struct qp_output_pair *pair = &pairing->list[pairing->count];

	*pair = (struct qp_output_pair){ .kind = kind,
		                         .asked = pairing->threshold,
		                         .threshold = NAN,
		                         .classes.no_synonyms = pairing->no_synonyms };
	for (int side = 0; side < 2; side++) {
		pair->models[side] = pairing->models[side];
		pair->outputs[side] = outputs[side];
		pair->tensors[side] = &pairing->models[side]->outputs[outputs[side]];
	}

	const enum qplug_status status = kind->match(pair, error);

	if (status) {
		qp_classes_free(&pair->classes);
		*pair = (struct qp_output_pair){ 0 };
	}
	return status;
}

enum qplug_status qp_pairing_open(struct qp_pairing *pairing, struct qplug_error *error)
{
	const struct qplug_model_info *a = pairing->models[0], *b = pairing->models[1];
	size_t partners[QPLUG_ABI_MAX_BINDINGS];
	bool has_known_kind = false;
	struct qplug_error refusal = { QPLUG_OK }; /* of a pair of values */

	if (pairing->threshold.set && !isfinite(pairing->threshold.score))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "the threshold is not a number");
	pairing->list = calloc(a->output_count + 1, sizeof *pairing->list);
	if (!pairing->list)
		return QP_NO_MEMORY(error, NULL);
	pairing->clips &= has_wake_word(a) && has_wake_word(b);
	find_partners(a, b, partners);
	for (size_t i = 0; i < a->output_count; i++) {
		if (partners[i] == UNPAIRED)
			continue;

		const struct qp_output_kind *kind =
			pairing->clips ? &qp_events_kind
				       : common_kind(&a->outputs[i], &b->outputs[partners[i]]);
		const enum qplug_status status =
			try_pair(pairing, kind, (size_t[]){ i, partners[i] },
		                 kind->precedence ? error : &refusal);

		if (status && kind->precedence)
			return status;
		if (!status && prominence(&pairing->list[pairing->count]) >
		                       prominence(&pairing->list[pairing->main]))
			pairing->main = pairing->count;
		pairing->count += !status;
		has_known_kind |= kind->precedence > 0;
	}
	/* Beside an answer of a known kind, values that have no counterpart are left out. */
	if (has_known_kind)
		return QPLUG_OK;
	if (a->output_count != b->output_count)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "cannot compare the models: A has %zu outputs and B has %zu",
		               a->output_count, b->output_count);
	if (refusal.status && error)
		*error = refusal;
	return refusal.status;
}

void qp_pairing_close(struct qp_pairing *pairing)
{
	for (size_t i = 0; pairing->list && i <= pairing->count; i++)
		qp_classes_free(&pairing->list[i].classes);
	free(pairing->list);
}

enum qplug_status qp_pairing_add_classifier(struct qp_pairing *pairing, size_t *original,
                                            struct qplug_error *error)
{
	const struct qp_output_kind *classes = &qp_classes_kind;
	const struct qp_output_pair *best = NULL;

	*original = pairing->count;
	if (pairing->list[pairing->main].kind->score)
		return QPLUG_OK;
	/* Labels say most about what a vector is for, and then its having several elements. */
	for (size_t i = 0, best_merit = 0; i < pairing->count; i++) {
		const struct qplug_tensor *const *tensors = pairing->list[i].tensors;
		const size_t merit =
			1 + (tensors[0]->elements > 1) + 2 * (size_t)has_labels(&pairing->list[i]);

		if (classes->fits(tensors[0]) && classes->fits(tensors[1]) && merit > best_merit) {
			best = &pairing->list[i];
			best_merit = merit;
		}
	}
	if (!best)
		return QPLUG_OK;

	const enum qplug_status status = try_pair(pairing, classes, best->outputs, NULL);

	if (!status)
		*original = (size_t)(best - pairing->list);
	return status == QPLUG_ERROR_SYSTEM ? QP_NO_MEMORY(error, NULL) : QPLUG_OK;
}

uint64_t qp_pairing_compare(const struct qp_pairing *pairing, const struct qplug_pair *sample)
{
	uint64_t differing = 0;

	for (size_t i = 0; i < pairing->count; i++)
		if (!pairing->list[i].kind->agree(&pairing->list[i], sample))
			differing |= UINT64_C(1) << i;
	return differing;
}
