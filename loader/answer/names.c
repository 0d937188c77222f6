#include "loader/answer/names.h"

#include "loader/base/error.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
	WORDNET_ID_BYTES = 9 /* "n01440764" */
};

static const char *id_of(const struct qplug_tensor *output, size_t index)
{
	return output->label_ids ? output->label_ids[index] : NULL;
}

/* A label that comes twice, as some of ImageNet's do, is matched in order. */
static void take_first_free(struct qp_classes *classes, json_t *candidates, size_t in_b)
{
	while (json_array_size(candidates) && classes->of_b[in_b] == QPLUG_NO_CLASS) {
		const size_t last = json_array_size(candidates) - 1;
		const size_t class = qp_listed_class(candidates, last);

		json_array_remove(candidates, last);
		if (classes->list[class].index[1] == QPLUG_NO_CLASS) {
			classes->list[class].index[1] = in_b;
			classes->of_b[in_b] = class;
		}
	}
}

/* "dog, small" is not "cat, small": a synonym counts only as an ID or as one side's whole label. */
static bool is_same_class(const struct qplug_tensor *const outputs[2], size_t in_a, size_t in_b,
                          bool by_id)
{
	return by_id || !strchr(outputs[0]->labels[in_a], ',') ||
	       !strchr(outputs[1]->labels[in_b], ',');
}

/* Matches what is still unmatched. False for lack of memory. */
static bool match_spelling(struct qp_classes *classes, const struct qplug_tensor *const outputs[2],
                           enum qp_spelling spelling)
{
	const struct qplug_tensor *a = outputs[0], *b = outputs[1];
	json_t *unmatched = json_object();
	bool done = unmatched;

	for (size_t i = a->label_count; done && i-- > 0;)
		if (classes->list[i].index[1] == QPLUG_NO_CLASS)
			done = qp_index_add(unmatched, a->labels[i], id_of(a, i), spelling, i);
	for (size_t i = 0; done && i < b->label_count; i++) {
		const char *id = id_of(b, i);
		json_t *keys = qp_spellings_of(b->labels[i], id, spelling);

		for (size_t k = 0; k < json_array_size(keys); k++) {
			json_t *list = json_object_get(unmatched,
			                               json_string_value(json_array_get(keys, k)));

			if (spelling != QP_LOOSE_SYNONYM ||
			    (json_array_size(list) == 1 &&
			     is_same_class(outputs, qp_listed_class(list, 0), i, !k && id && *id)))
				take_first_free(classes, list, i);
		}
		done = keys;
		json_decref(keys);
	}
	json_decref(unmatched);
	return done;
}

static enum qplug_status match_by_label(struct qp_classes *classes,
                                        const struct qplug_tensor *const outputs[2],
                                        struct qplug_error *error)
{
	const struct qplug_tensor *a = outputs[0], *b = outputs[1];
	bool shares_label = false;

	for (size_t i = 0; i < a->label_count; i++)
		classes->list[i] = (struct qp_class){ qp_label(a, i), { i, QPLUG_NO_CLASS } };
	for (size_t i = 0; i < b->label_count; i++)
		classes->of_b[i] = QPLUG_NO_CLASS;
	if (!match_spelling(classes, outputs, QP_EXACT_LABEL) ||
	    !match_spelling(classes, outputs, QP_LOOSE_LABEL) ||
	    (!classes->no_synonyms && !match_spelling(classes, outputs, QP_LOOSE_SYNONYM)))
		return QP_NO_MEMORY(error, NULL);
	for (size_t i = 0; i < b->label_count; i++) {
		shares_label |= classes->of_b[i] != QPLUG_NO_CLASS;
		if (classes->of_b[i] == QPLUG_NO_CLASS) {
			classes->of_b[i] = classes->count++;
			classes->list[classes->of_b[i]] =
				(struct qp_class){ qp_label(b, i), { QPLUG_NO_CLASS, i } };
		}
	}
	if (!shares_label)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "A and B share no label (A's first is '%s', B's is '%s'); pack them "
		               "with the same names for the same classes",
		               a->labels[0], b->labels[0]);
	return QPLUG_OK;
}

static size_t as_index(const char *name)
{
	return *name && !name[strspn(name, DIGITS)] ? strtoul(name, NULL, 10) : QPLUG_NO_CLASS;
}

/* A class can be found by either model's name for it. */
static bool index_names(struct qp_classes *classes, const struct qplug_tensor *const outputs[2],
                        const bool labelled[2])
{
	for (enum qp_spelling spelling = 0; spelling < QP_SPELLINGS; spelling++) {
		json_t *index = classes->indices[spelling] = json_object();

		for (size_t i = 0; index && i < classes->count; i++) {
			for (int side = 0; side < 2; side++) {
				const size_t own = classes->list[i].index[side];

				if (labelled[side] && own != QPLUG_NO_CLASS &&
				    qp_label(outputs[side], own) &&
				    !qp_index_add(index, outputs[side]->labels[own],
				                  id_of(outputs[side], own), spelling, i))
					return false;
			}
		}
		if (!index)
			return false;
	}
	for (size_t i = 0; i < classes->count; i++) {
		const size_t number =
			as_index(classes->list[i].label ? classes->list[i].label : "");

		classes->numbers_mislead |= number != QPLUG_NO_CLASS && number != i;
	}
	return true;
}

enum qplug_status qp_classes_match(struct qp_classes *classes,
                                   const struct qplug_tensor *const outputs[2], const char *plural,
                                   struct qplug_error *error)
{
	const size_t *counts = classes->own_counts;
	const bool labelled[2] = { outputs[0]->label_count == counts[0],
		                   outputs[1]->label_count == counts[1] };
	const bool by_label = labelled[0] && labelled[1];
	const int named = !labelled[0];

	if (!by_label && counts[0] != counts[1])
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "A has %zu %s and B has %zu; pack both with labels to match them",
		               counts[0], plural, counts[1]);
	classes->count = counts[0];
	classes->list = calloc(counts[0] + counts[1], sizeof *classes->list);
	classes->of_b = calloc(counts[1], sizeof *classes->of_b);
	if (!classes->list || !classes->of_b)
		return QP_NO_MEMORY(error, NULL);
	for (size_t i = 0; !by_label && i < classes->count; i++) {
		classes->list[i] =
			(struct qp_class){ labelled[named] ? qp_label(outputs[named], i) : NULL,
			                   { i, i } };
		classes->of_b[i] = i;
	}

	const enum qplug_status status =
		by_label ? match_by_label(classes, outputs, error) : QPLUG_OK;

	return status || index_names(classes, outputs, labelled) ? status
	                                                         : QP_NO_MEMORY(error, NULL);
}

void qp_classes_free(struct qp_classes *classes)
{
	free(classes->list);
	free(classes->of_b);
	for (size_t i = 0; i < QP_SPELLINGS; i++)
		json_decref(classes->indices[i]);
}

static enum qplug_status suggest_labels(const struct qp_classes *classes, const char *name,
                                        struct qplug_error *error)
{
	struct qp_nearest nearest = { 0 };
	char labels[QP_NEAREST * sizeof ", ''" + (size_t)QP_NEAREST * 200] = "";

	if (!error)
		return QPLUG_ERROR_ARGUMENT;
	qp_index_nearest(classes->indices[QP_LOOSE_LABEL], name, &nearest);
	qp_index_nearest(classes->indices[QP_LOOSE_SYNONYM], name, &nearest);
	for (size_t i = 0, used = 0; i < nearest.count; i++)
		if (classes->list[nearest.classes[i]].label)
			used += (size_t)snprintf(labels + used, sizeof labels - used, "%s'%.200s'",
			                         used ? ", " : "",
			                         classes->list[nearest.classes[i]].label);
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "'%s' matches no label (nearest: %s)",
	               name, labels);
}

static enum qplug_status find_index(const struct qp_classes *classes, const char *name,
                                    size_t *index, struct qplug_error *error)
{
	const size_t number = as_index(name);

	if (number >= classes->count && !json_object_size(classes->indices[QP_EXACT_LABEL]))
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"'%s' is not a class index from 0 to %zu, and the models have no labels",
			name, classes->count - 1);
	if (number >= classes->count || classes->numbers_mislead)
		return suggest_labels(classes, name, error);

	const struct qp_class *class = &classes->list[number];

	if (class->index[0] != class->index[1])
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"A and B number their classes differently, so '%s' needs to be a label",
			name);
	*index = number;
	return QPLUG_OK;
}

static const json_t *look_up(const struct qp_classes *classes, const char *name)
{
	const json_t *list = NULL;

	for (enum qp_spelling spelling = 0; !list && spelling < QP_SPELLINGS; spelling++)
		list = qp_index_find(classes->indices[spelling], name, spelling);
	return list;
}

/* "n02085620-Chihuahua" is known by either of its parts. */
static const json_t *look_up_parts(const struct qp_classes *classes, const char *name)
{
	char id[WORDNET_ID_BYTES + 1] = "";

	if (*name != 'n' || strspn(name + 1, DIGITS) != WORDNET_ID_BYTES - 1 ||
	    !name[WORDNET_ID_BYTES])
		return NULL;

	const json_t *list = look_up(classes, memcpy(id, name, WORDNET_ID_BYTES));

	return list ? list : look_up(classes, name + WORDNET_ID_BYTES);
}

enum qplug_status qp_classes_find(const struct qp_classes *classes, const char *name, size_t *index,
                                  struct qplug_error *error)
{
	const json_t *list = look_up(classes, name);

	if (!list)
		list = look_up_parts(classes, name);
	if (!list)
		return find_index(classes, name, index, error);
	if (json_array_size(list) > 1)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "'%s' is a name of %zu classes; use an index, such as %zu or %zu",
		               name, json_array_size(list), qp_listed_class(list, 0),
		               qp_listed_class(list, 1));
	*index = qp_listed_class(list, 0);
	return QPLUG_OK;
}
