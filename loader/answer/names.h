/* The classes or tags of two outputs, matched by label, and found by name. */
#ifndef QP_LOADER_ANSWER_NAMES_H
#define QP_LOADER_ANSWER_NAMES_H

#include "loader/answer/spelling.h"

#include <qplug/tally.h>

struct qp_class {
	const char *label; /* Lent by a model, or NULL. */
	size_t index[2];   /* In each model's output, or QPLUG_NO_CLASS. */
};

struct qp_classes {
	/* Set these two before matching, and zero the rest. */
	size_t own_counts[2];
	bool no_synonyms; /* between A's labels and B's */

	size_t count;
	struct qp_class *list;
	size_t *of_b; /* The class of each of B's. A's are numbered as they are. */
	json_t *indices[QP_SPELLINGS];
	bool numbers_mislead; /* Some label is a number other than its own index. */
};

/* Free the classes whatever the result. `plural` is what messages call them. */
enum qplug_status qp_classes_match(struct qp_classes *classes,
                                   const struct qplug_tensor *const outputs[2], const char *plural,
                                   struct qplug_error *error);
void qp_classes_free(struct qp_classes *classes);
enum qplug_status qp_classes_find(const struct qp_classes *classes, const char *name, size_t *index,
                                  struct qplug_error *error);

static inline size_t qp_shared_class(const struct qp_classes *classes, int side, size_t own_index)
{
	return side ? classes->of_b[own_index] : own_index;
}

/* NULL if it has none. */
static inline const char *qp_label(const struct qplug_tensor *output, size_t index)
{
	return output->label_count && *output->labels[index] ? output->labels[index] : NULL;
}

#endif
