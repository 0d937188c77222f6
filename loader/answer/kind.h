/* An output kind: how to decode, compare and score it. Each has a file, and an entry in table.c. */
#ifndef QP_LOADER_ANSWER_KIND_H
#define QP_LOADER_ANSWER_KIND_H

#include "loader/answer/journal.h"
#include "loader/answer/names.h"

#include <qplug/answer.h>
#include <qplug/tally.h>

/* An output of A, and the output of B that it is compared with. */
struct qp_output_pair {
	const struct qp_output_kind *kind;
	const struct qplug_model_info *models[2];
	size_t outputs[2];
	const struct qplug_tensor *tensors[2];
	struct qplug_threshold asked;
	struct qp_journal *journal; /* a tally's, if the truth is about this pair */

	/* The kind's match() fills in what it uses. */
	double threshold;                     /* NaN if it has no part in the rule */
	double own_thresholds[2];             /* of detectors, whose families may differ */
	enum qplug_activation activations[2]; /* what makes that side's logits probabilities */
	struct qp_classes classes;
	size_t count_length; /* of a tally's counts for this pair */
};

/* In each function, `sample` has both models' outputs, and `counts` is this pair's part. */
struct qp_output_kind {
	struct qplug_kind_traits traits;
	/* Of two kinds, the higher says how a pair is compared, and which output is the main one.
	 */
	int precedence;
	/* Whether an output of another kind can be read as this one. */
	bool (*fits)(const struct qplug_tensor *output);
	void (*decode)(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
	               size_t output, struct qplug_findings *findings);

	/* Refuses outputs that cannot be compared. */
	enum qplug_status (*match)(struct qp_output_pair *pair, struct qplug_error *error);
	bool (*agree)(const struct qp_output_pair *pair, const struct qplug_pair *sample);
	/* The largest between corresponding real values. */
	double (*difference)(const struct qp_output_pair *pair, const struct qplug_pair *sample);

	/*
	 * The rest may be NULL. Only whole numbers may be added to the counts, so that tallies
	 * merge exactly. Their positions are saved, so a change needs a new format number.
	 */
	void (*count)(const struct qp_output_pair *pair, const struct qplug_pair *sample,
	              uint64_t *counts);
	void (*summarize)(const uint64_t *counts, struct qplug_tally_output *result);
	size_t (*list)(const struct qp_output_pair *pair, const struct qplug_pair *sample, int side,
	               struct qplug_object *objects);
	/* Refuses a sample before anything is counted. */
	enum qplug_status (*check)(const struct qp_output_pair *pair,
	                           const struct qplug_pair *sample, struct qplug_error *error);
	/* For a kind that can be held against the truth. It is given unlabelled samples too. */
	void (*score)(const struct qp_output_pair *pair, const struct qplug_pair *sample,
	              uint64_t *counts, struct qplug_outcome *outcome);
	void (*judge)(const struct qp_output_pair *pair, const uint64_t *counts,
	              struct qplug_tally_summary *summary);
	/* Where counts are not enough to judge by: a new entry for a labelled sample, or NULL. */
	uint32_t *(*write_entry)(const struct qp_output_pair *pair,
	                         const struct qplug_pair *sample);
	bool (*is_entry)(const struct qp_output_pair *pair, const uint32_t *entry);
};

extern const struct qp_output_kind qp_boxes_kind, qp_classes_kind, qp_events_kind, qp_tags_kind,
	qp_values_kind;

/* From the counts of a pair of events. */
bool qp_events_at_cutoff(const uint64_t *counts, size_t index, struct qplug_cutoff *result);

static inline const void *qp_output_data(const struct qp_output_pair *pair,
                                         const struct qplug_pair *sample, int side)
{
	return sample->outputs[side][pair->outputs[side]].data;
}

#endif
