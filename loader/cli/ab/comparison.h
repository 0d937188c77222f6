/* What `qplug ab` gathers about one pair of plugins: their tally, and some samples to show. */
#ifndef QP_CLI_AB_COMPARISON_H
#define QP_CLI_AB_COMPARISON_H

#include "loader/cli/input/picture.h"
#include "loader/cli/input/source.h"

enum {
	QP_MAX_EXAMPLES = 60
};

struct qp_example {
	char *name;
	size_t truth; /* or QPLUG_NO_CLASS */
	struct qplug_outcome outcome;
	struct qp_picture thumbnail; /* Its pixels may be NULL. */
};

/* The samples with the largest differences so far, largest first. */
struct qp_examples {
	size_t count;
	struct qp_example list[QP_MAX_EXAMPLES];
};

struct qp_comparison {
	const char *paths[2];
	char ids[2][13]; /* The start of each file's SHA-256. */
	struct qplug_tally *tally;
	bool classifiers;
	bool thumbnails;
	struct qp_examples disagreements;
	struct qp_examples differences;
};

/* One sample, as both models answered it. */
struct qp_observation {
	const struct qp_sample *sample;
	struct qplug_pair pair;
	/* For a thumbnail: the pixels if they are at hand, or else a model and its input. */
	const struct qplug_pixels *pixels;
	const struct qplug_model_info *model;
	const void *input;
};

/* The paths must outlive it; the models need not. Returns NULL after saying why. */
struct qp_comparison *qp_comparison_open(const char *const paths[2],
                                         struct qplug_model *const models[2], bool thumbnails);
void qp_comparison_close(struct qp_comparison *comparison);
/* Returns 0, or fails after saying why. */
int qp_comparison_add(struct qp_comparison *comparison, const struct qp_observation *observation,
                      struct qplug_outcome *outcome);

#endif
