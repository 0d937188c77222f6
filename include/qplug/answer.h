/* What a model's outputs mean. */
#ifndef QPLUG_ANSWER_H
#define QPLUG_ANSWER_H

#include <qplug/manifest.h>

QPLUG_BEGIN

struct qplug_score {
	size_t index;
	const char *label; /* or NULL */
	double score;      /* the real value */
};

/* Whether the first output is one score for each of several classes. */
bool qplug_is_classifier(const struct qplug_model_info *info);
/* The best k of one sample's first output, the lowest index first on a tie. Returns how many. */
size_t qplug_top(const struct qplug_model_info *info, const void *output, struct qplug_score *top,
                 size_t k);

QPLUG_END

#endif
