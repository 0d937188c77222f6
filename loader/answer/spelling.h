/* The ways in which people name a class, as an index from names to classes. */
#ifndef QP_LOADER_ANSWER_SPELLING_H
#define QP_LOADER_ANSWER_SPELLING_H

#include <jansson.h>
#include <stdbool.h>

/* Closest first. A synonym is a WordNet ID, or a part of a label such as "tench, Tinca tinca". */
enum qp_spelling {
	QP_EXACT_LABEL,
	QP_EXACT_SYNONYM,
	QP_LOOSE_LABEL, /* lets "t-shirt_top" name "T-shirt/top" */
	QP_LOOSE_SYNONYM,
	QP_SPELLINGS
};

/* A new list of the keys that a class has in one spelling. The ID may be NULL. */
json_t *qp_spellings_of(const char *label, const char *id, enum qp_spelling spelling);
/* An index is an object from keys to lists of classes. False for lack of memory. */
bool qp_index_add(json_t *index, const char *label, const char *id, enum qp_spelling spelling,
                  size_t class);
/* The classes that have this name, in the order of their adding, or NULL. */
json_t *qp_index_find(const json_t *index, const char *name, enum qp_spelling spelling);

static inline size_t qp_listed_class(const json_t *list, size_t place)
{
	return (size_t)json_integer_value(json_array_get(list, place));
}

enum {
	QP_NEAREST = 3
};

/* Start with zeros. */
struct qp_nearest {
	size_t count;
	size_t classes[QP_NEAREST];
	size_t edits[QP_NEAREST];
};

/* Keeps the classes of a loose index whose keys are the fewest edits from the name. */
void qp_index_nearest(json_t *index, const char *name, struct qp_nearest *nearest);

#endif
