#include "loader/answer/spelling.h"

#include <stdlib.h>
#include <string.h>

enum {
	COMPARED_BYTES = 64
};

/* The caller frees it. */
static char *key_of(const char *name, size_t length, enum qp_spelling spelling)
{
	char *key = strndup(name, length);
	char *end = key;

	if (!key || spelling < QP_LOOSE_LABEL)
		return key;
	for (const char *c = key; *c; c++)
		if (!strchr(" _-/,'", *c))
			*end++ = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
	*end = '\0';
	return key;
}

static bool append_key(json_t *keys, const char *name, size_t length, enum qp_spelling spelling)
{
	char *key = key_of(name, length, spelling);
	const bool appended = key && !json_array_append_new(keys, json_string_nocheck(key));

	free(key);
	return appended;
}

json_t *qp_spellings_of(const char *label, const char *id, enum qp_spelling spelling)
{
	const bool whole = spelling == QP_EXACT_LABEL || spelling == QP_LOOSE_LABEL;
	json_t *keys = json_array();
	bool listed = whole ? append_key(keys, label, strlen(label), spelling)
	                    : !id || !*id || append_key(keys, id, strlen(id), spelling);

	while (listed && !whole && *(label += strspn(label, ", "))) {
		const size_t length = strcspn(label, ",");

		listed = append_key(keys, label, length, spelling);
		label += length;
	}
	if (listed)
		return keys;
	json_decref(keys);
	return NULL;
}

bool qp_index_add(json_t *index, const char *label, const char *id, enum qp_spelling spelling,
                  size_t class)
{
	json_t *keys = qp_spellings_of(label, id, spelling);
	bool added = keys;

	for (size_t i = 0; added && i < json_array_size(keys); i++) {
		const char *key = json_string_value(json_array_get(keys, i));

		if (!json_object_get(index, key))
			json_object_set_new(index, key, json_array());

		json_t *list = json_object_get(index, key);
		const size_t size = json_array_size(list);

		if (!size || qp_listed_class(list, size - 1) != class)
			added = !json_array_append_new(list, json_integer((json_int_t) class));
	}
	json_decref(keys);
	return added;
}

json_t *qp_index_find(const json_t *index, const char *name, enum qp_spelling spelling)
{
	char *key = key_of(name, strlen(name), spelling);
	json_t *list = key ? json_object_get(index, key) : NULL;

	free(key);
	return list;
}

/* Levenshtein's distance. */
static size_t edits_between(const char *a, const char *b)
{
	const size_t length = strnlen(b, COMPARED_BYTES);
	size_t row[COMPARED_BYTES + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < COMPARED_BYTES && a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			const size_t changed = diagonal + (a[i] != b[j - 1]);
			const size_t skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

			diagonal = row[j];
			row[j] = changed < skipped ? changed : skipped;
		}
	}
	return row[length];
}

static void consider(struct qp_nearest *nearest, size_t class, size_t edits)
{
	size_t place = 0;

	/* It takes its own earlier place, or else a new one, or else the last. */
	while (place < nearest->count && place < QP_NEAREST - 1 && nearest->classes[place] != class)
		place++;
	if (place < nearest->count && nearest->edits[place] <= edits)
		return;
	nearest->count += place == nearest->count;
	for (; place && nearest->edits[place - 1] > edits; place--) {
		nearest->classes[place] = nearest->classes[place - 1];
		nearest->edits[place] = nearest->edits[place - 1];
	}
	nearest->classes[place] = class;
	nearest->edits[place] = edits;
}

void qp_index_nearest(json_t *index, const char *name, struct qp_nearest *nearest)
{
	char *wanted = key_of(name, strlen(name), QP_LOOSE_LABEL);
	const char *key;
	json_t *list;

	if (!wanted)
		return;
	json_object_foreach(index, key, list)
		consider(nearest, qp_listed_class(list, 0), edits_between(wanted, key));
	free(wanted);
}
