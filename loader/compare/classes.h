/* The classes of two classifiers, matched by label. */
#ifndef QP_LOADER_COMPARE_CLASSES_H
#define QP_LOADER_COMPARE_CLASSES_H

#include <jansson.h>
#include <qplug/qplug.h>

struct qp_class {
	const char *label; /* Lent by a model, or NULL. */
	size_t index[2];   /* In each model's first output, or QPLUG_NO_CLASS. */
};

struct qp_classes {
	size_t count; /* 0 unless both are classifiers. */
	struct qp_class *list;
	size_t *of_b;         /* The class of each of B's scores. A's are numbered as they are. */
	json_t *by_label[2];  /* Exact, then loose: from a label to the list of its classes. */
	bool numbers_mislead; /* Some label is a number other than its own index. */
};

/* `classes` must be zeroed, and freed whatever the result. */
enum qplug_status qp_classes_match(struct qp_classes *classes,
                                   const struct qplug_model_info *const models[2],
                                   struct qplug_error *error);
void qp_classes_free(struct qp_classes *classes);
enum qplug_status qp_classes_find(const struct qp_classes *classes, const char *name, size_t *index,
                                  struct qplug_error *error);

#endif
