/* A line of standard output for each sample, for people or as JSON. */
#ifndef QP_CLI_OUTPUT_RESULTS_H
#define QP_CLI_OUTPUT_RESULTS_H

#include "loader/cli/common/common.h"

/* Set `json`, and zero the rest. */
struct qp_results {
	bool json;
	struct qp_result_texts *sides[2]; /* for the version that last answered */
};

/* Prints and flushes. Returns 0 on success. */
int qp_results_print(struct qp_results *results, const struct qplug_served *served);
void qp_results_free(struct qp_results *results);

#endif
