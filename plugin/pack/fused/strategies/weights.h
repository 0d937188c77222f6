/* What the strategies for int8 convolutions share. */
#ifndef QP_FUSED_STRATEGIES_WEIGHTS_H
#define QP_FUSED_STRATEGIES_WEIGHTS_H

#include "plugin/pack/fused/scales.h"

/* Offsets into a layer's tables must fit 32 bits, however many channels of its vectors are empty.
 */
bool qp_suits_tiles(const struct qp_graph *graph, const struct qp_layer *layer,
                    double empty_channels);

struct qp_padding qp_conv_padding(const struct qp_step *step);
qp_channel_function qp_convolved_channel;

/* Of one vector of weights. */
static inline size_t qp_weight_bytes(const struct qp_traits *traits)
{
	return (size_t)traits->vector_bytes * (traits->wide_weights ? 2 : 1);
}

static inline void qp_weights_set(struct qp_blob *weights, const struct qp_traits *traits,
                                  size_t vector, int byte, int8_t weight)
{
	if (traits->wide_weights)
		((int16_t *)weights->data)[vector * traits->vector_bytes +
		                           byte % 2 * traits->vector_bytes / 2 + byte / 2] = weight;
	else
		weights->data[vector * traits->vector_bytes + byte] = (uint8_t)weight;
}

#endif
