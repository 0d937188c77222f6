/* What is gathered about one pair of plugins: their tally, and some samples to show. */
#ifndef QP_COMPARE_COMPARISON_H
#define QP_COMPARE_COMPARISON_H

#include "loader/source/buffers.h"

#include <qplug/comparison.h>

enum {
	QP_MAX_EXAMPLES = 60
};

struct qp_example {
	char *name;
	size_t truth; /* or QPLUG_NO_CLASS */
	struct qplug_outcome outcome;
	struct qplug_pixels thumbnail; /* Its data may be NULL. */
};

/* The samples with the largest differences so far, largest first. */
struct qp_examples {
	size_t count;
	struct qp_example list[QP_MAX_EXAMPLES];
};

struct qplug_comparison {
	struct qplug_comparison_options options;
	char *paths[2];
	char ids[2][13]; /* The start of each file's SHA-256. */
	struct qplug_tally *tally;
	bool classifiers;
	struct qp_examples disagreements;
	struct qp_examples differences;

	/* Used only where the comparison runs the models itself. */
	struct qplug_model *models[2];
	struct qp_buffers outputs[2];
};

/* One sample, as both models answered it. */
struct qp_observation {
	const struct qplug_sample *sample;
	struct qplug_pair pair;
	/* For a thumbnail: the pixels if they are at hand, or else a model and its input. */
	const struct qplug_pixels *pixels;
	const struct qplug_model_info *model;
	const void *input;
};

enum qplug_status qp_comparison_observe(struct qplug_comparison *comparison,
                                        const struct qp_observation *observation,
                                        struct qplug_outcome *outcome, struct qplug_error *error);

#endif
