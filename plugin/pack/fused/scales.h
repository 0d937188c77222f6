/* The table of scales: for each channel, how its sum becomes a byte. */
#ifndef QP_FUSED_SCALES_H
#define QP_FUSED_SCALES_H

#include "plugin/pack/fused/proof/proof.h"
#include "plugin/pack/fused/step.h"

/* What one sum is made of, and what becomes of it. */
struct qp_channel {
	/* For activations in the model's encoding. */
	uint32_t bias;
	int32_t weight_sum;
	struct qp_staircase staircase;
	struct qp_float_fit fit;
};

/* Gives all of a channel but its fit. */
typedef struct qp_channel qp_channel_function(const struct qp_layer *layer, int32_t channel);

/* Comes before planning a table of scales. */
void qp_describe_channels(struct qp_step *step, int32_t count, qp_channel_function *describe);

/* An output without a table of scales. */
struct qp_tuned_output qp_plan_output(const struct qp_step *step, const struct qp_traits *traits,
                                      struct qp_range range);

/*
 * An output with a table of scales. `channels` names the channel of every word of every vector of
 * every unit, or -1 for none.
 */
struct qp_tuned_output qp_plan_scales(struct qp_step *step, const struct qp_traits *traits,
                                      const int32_t *channels, int32_t units,
                                      struct qp_blob *scales);

/* The same, for a layer with one channel. */
struct qp_tuned_output qp_plan_one_scale(struct qp_step *step, const struct qp_traits *traits,
                                         qp_channel_function *describe, struct qp_blob *scales);

/* The same bytes as `rescale` gives, in a form that the tuned kernels take. */
struct qp_rescale qp_tuned_rescale(struct qp_rescale rescale);

#endif
