/* A sample's true class, from the names of the folders that it lies in. */
#ifndef QP_CLI_AB_TRUTH_H
#define QP_CLI_AB_TRUTH_H

#include "loader/cli/input/source.h"

/* Starts zeroed. */
struct qp_truth {
	char *folder; /* The last one looked up, and its class. */
	size_t class;
	bool argument_named_class;
	char *unnamed_argument; /* Why the first one that names no class does not. */
};

/* Sets `class`, to QPLUG_NO_CLASS for a sample with none. Returns 0, or fails after saying why. */
int qp_truth_find(struct qp_truth *truth, const struct qplug_tally *tally,
                  const struct qp_sample *sample, size_t *class);
void qp_truth_free(struct qp_truth *truth);

#endif
