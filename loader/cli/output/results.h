/* A line of standard output for each sample, for people or as JSON. */
#ifndef QP_CLI_OUTPUT_RESULTS_H
#define QP_CLI_OUTPUT_RESULTS_H

#include "loader/cli/common/common.h"
#include "loader/host/place.h"

/* Set `json`, `threshold` and `read`, and zero the rest. */
struct qp_results {
	bool json;
	struct qplug_threshold threshold;
	const struct qplug_source_stats *read; /* must outlive the results */
	uint64_t versions[2];                  /* that last answered on each side */
	struct qp_answer_texts *sides[2];      /* for those versions */
	/* For a wake word. These outlast a version, so that no event is lost in a swap. */
	struct qp_stream_place place;
	struct qplug_listener listener;
	bool uneventful;        /* the file so far, which has then had no line for people */
	uint64_t broken_before; /* the inputs that had broken when this file began */
};

/* Prints and flushes. Returns 0 on success. */
int qp_results_print(struct qp_results *results, const struct qplug_served *served);
/* Ends the last file, too. */
void qp_results_free(struct qp_results *results);

#endif
