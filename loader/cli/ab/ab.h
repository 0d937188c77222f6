/* The two ways in which `qplug ab` runs. Each returns the exit status. */
#ifndef QP_CLI_AB_AB_H
#define QP_CLI_AB_AB_H

#include "loader/cli/input/source.h"

struct qp_ab_options {
	const char *paths[2];
	struct qp_source_options source;
	const char *html;
	bool json;
	bool gate;
	bool no_labels;
	bool watch;
	struct qplug_share share;
};

/* Points a buffer at each input of one sample in a batch. Returns how many there are. */
static inline size_t qp_sample_inputs(const struct qplug_model *model, const void *const *batch,
                                      size_t index, struct qplug_buffer *inputs)
{
	const struct qplug_model_info *info = qplug_model_info(model);

	for (size_t i = 0; i < info->input_count; i++)
		inputs[i] = (struct qplug_buffer){ (char *)batch[i] + index * info->inputs[i].bytes,
			                           info->inputs[i].bytes };
	return info->input_count;
}

/* Runs both models on every sample, then reports. */
int qp_ab_recorded(const struct qp_ab_options *options);
/* Answers each sample of a stream from a slot, then reports. */
int qp_ab_live(const struct qp_ab_options *options);

#endif
