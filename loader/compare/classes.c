#include "loader/compare/classes.h"

#include "loader/base/error.h"

#include <stdlib.h>
#include <string.h>

enum spelling {
	EXACT,
	LOOSE
};

/* A loose key lets the folder "t-shirt_top" name the label "T-shirt/top". The caller frees it. */
static char *key_of(const char *label, enum spelling spelling)
{
	char *key = strdup(label);
	char *end = key;

	if (!key || spelling == EXACT)
		return key;
	for (; *label; label++)
		if (!strchr(" _-/,'", *label))
			*end++ = (char)(*label >= 'A' && *label <= 'Z' ? *label - 'A' + 'a'
			                                               : *label);
	*end = '\0';
	return key;
}

static json_t *look_up(const json_t *table, const char *label, enum spelling spelling)
{
	char *key = key_of(label, spelling);
	json_t *list = key ? json_object_get(table, key) : NULL;

	free(key);
	return list;
}

/* Each list ends with its lowest class. Returns NULL if memory runs out. */
static json_t *tabulate(const struct qp_classes *classes, enum spelling spelling,
                        bool only_unmatched)
{
	json_t *table = json_object();

	for (size_t i = classes->count; table && i-- > 0;) {
		const struct qp_class *class = &classes->list[i];

		if (!class->label || (only_unmatched && class->index[1] != QPLUG_NO_CLASS))
			continue;
		char *key = key_of(class->label, spelling);

		if (key && !json_object_get(table, key))
			json_object_set_new(table, key, json_array());
		if (json_array_append_new(json_object_get(table, key),
		                          json_integer((json_int_t)i))) {
			json_decref(table);
			table = NULL;
		}
		free(key);
	}
	return table;
}

static size_t lowest(const json_t *list)
{
	return (size_t)json_integer_value(json_array_get(list, json_array_size(list) - 1));
}

/* A label that comes twice, as some of ImageNet's do, is matched in order. */
static bool match_labels(struct qp_classes *classes, const struct qplug_model_info *b,
                         enum spelling spelling)
{
	json_t *unmatched = tabulate(classes, spelling, true);

	if (!unmatched)
		return false;
	for (size_t i = 0; i < b->label_count; i++) {
		json_t *list = look_up(unmatched, b->labels[i], spelling);

		if (classes->of_b[i] == QPLUG_NO_CLASS && json_array_size(list)) {
			classes->of_b[i] = lowest(list);
			classes->list[lowest(list)].index[1] = i;
			json_array_remove(list, json_array_size(list) - 1);
		}
	}
	json_decref(unmatched);
	return true;
}

static enum qplug_status match_by_label(struct qp_classes *classes,
                                        const struct qplug_model_info *a,
                                        const struct qplug_model_info *b, struct qplug_error *error)
{
	for (size_t i = 0; i < a->label_count; i++)
		classes->list[i] = (struct qp_class){ a->labels[i], { i, QPLUG_NO_CLASS } };
	for (size_t i = 0; i < b->label_count; i++)
		classes->of_b[i] = QPLUG_NO_CLASS;
	if (!match_labels(classes, b, EXACT) || !match_labels(classes, b, LOOSE))
		return QP_NO_MEMORY(error, NULL);
	for (size_t i = 0; i < b->label_count; i++) {
		if (classes->of_b[i] == QPLUG_NO_CLASS) {
			classes->of_b[i] = classes->count++;
			classes->list[classes->of_b[i]] =
				(struct qp_class){ b->labels[i], { QPLUG_NO_CLASS, i } };
		}
	}
	if (classes->count == a->label_count + b->label_count)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "A and B share no label (A's first is '%s', B's is '%s'); pack them "
		               "with the same names for the same classes",
		               a->labels[0], b->labels[0]);
	return QPLUG_OK;
}

static enum qplug_status match_by_index(struct qp_classes *classes,
                                        const struct qplug_model_info *a,
                                        const struct qplug_model_info *b, struct qplug_error *error)
{
	const struct qplug_model_info *named = a->label_count ? a : b;

	if (classes->count != b->outputs[0].elements)
		return QP_FAIL(
			error, QPLUG_ERROR_INCOMPATIBLE, NULL,
			"A has %zu classes and B has %zu; pack both with labels to match them",
			classes->count, b->outputs[0].elements);
	for (size_t i = 0; i < classes->count; i++) {
		classes->list[i] =
			(struct qp_class){ named->label_count ? named->labels[i] : NULL, { i, i } };
		classes->of_b[i] = i;
	}
	return QPLUG_OK;
}

static size_t as_index(const char *name)
{
	return *name && !name[strspn(name, "0123456789")] ? strtoul(name, NULL, 10)
	                                                  : QPLUG_NO_CLASS;
}

enum qplug_status qp_classes_match(struct qp_classes *classes,
                                   const struct qplug_model_info *const models[2],
                                   struct qplug_error *error)
{
	const struct qplug_model_info *a = models[0];
	const struct qplug_model_info *b = models[1];

	if (!qplug_is_classifier(a) || !qplug_is_classifier(b))
		return QPLUG_OK;
	classes->count = a->outputs[0].elements;
	classes->list = calloc(classes->count + b->outputs[0].elements, sizeof *classes->list);
	classes->of_b = calloc(b->outputs[0].elements, sizeof *classes->of_b);
	if (!classes->list || !classes->of_b)
		return QP_NO_MEMORY(error, NULL);

	enum qplug_status status = a->label_count && b->label_count
	                                   ? match_by_label(classes, a, b, error)
	                                   : match_by_index(classes, a, b, error);
	if (status)
		return status;
	for (size_t i = 0; i < classes->count && classes->list[i].label; i++) {
		size_t number = as_index(classes->list[i].label);

		classes->numbers_mislead |= number != QPLUG_NO_CLASS && number != i;
	}
	classes->by_label[EXACT] = tabulate(classes, EXACT, false);
	classes->by_label[LOOSE] = tabulate(classes, LOOSE, false);
	return classes->by_label[EXACT] && classes->by_label[LOOSE] ? QPLUG_OK
	                                                            : QP_NO_MEMORY(error, NULL);
}

void qp_classes_free(struct qp_classes *classes)
{
	free(classes->list);
	free(classes->of_b);
	json_decref(classes->by_label[EXACT]);
	json_decref(classes->by_label[LOOSE]);
}

static enum qplug_status find_index(const struct qp_classes *classes, const char *name,
                                    size_t *index, struct qplug_error *error)
{
	size_t number = as_index(name);
	const char *example = classes->list[0].label;

	if (number >= classes->count && !example)
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"'%s' is not a class index from 0 to %zu, and the models have no labels",
			name, classes->count - 1);
	if (number >= classes->count || classes->numbers_mislead)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "'%s' matches no label of the models, such as '%s'", name, example);
	if (classes->list[number].index[0] != classes->list[number].index[1])
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"A and B number their classes differently, so '%s' needs to be a label, "
			"such as '%s'",
			name, classes->list[number].label);
	*index = number;
	return QPLUG_OK;
}

enum qplug_status qp_classes_find(const struct qp_classes *classes, const char *name, size_t *index,
                                  struct qplug_error *error)
{
	if (!classes->count)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "'%s' names no class: A and B are not both classifiers", name);

	const json_t *list = look_up(classes->by_label[EXACT], name, EXACT);

	if (!list)
		list = look_up(classes->by_label[LOOSE], name, LOOSE);
	if (!list)
		return find_index(classes, name, index, error);
	if (json_array_size(list) > 1)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "'%s' is the label of %zu classes; use an index, such as %zu", name,
		               json_array_size(list), lowest(list));
	*index = lowest(list);
	return QPLUG_OK;
}
