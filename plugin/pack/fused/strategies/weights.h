/* What the strategies for convolutions share. */
#ifndef QP_FUSED_STRATEGIES_WEIGHTS_H
#define QP_FUSED_STRATEGIES_WEIGHTS_H

#include "plugin/pack/fused/scales.h"

/* Offsets into a layer's tables must fit 32 bits, however many channels of its vectors are empty.
 */
bool qp_suits_tiles(const struct qp_layer *layer, double empty_channels);

/* How many threads get a room in QP_WORK: as many as the layer has work for. */
int32_t qp_room_count(const struct qp_layer *layer);

struct qp_padding qp_conv_padding(const struct qp_step *step);
qp_channel_function qp_convolved_channel;

/* Taps that follow on in memory are one run. */
static inline bool qp_joins_taps(const struct qp_conv *conv)
{
	return conv->groups == 1 && conv->window.x.dilation == 1;
}

/* Of one vector of weights. */
static inline size_t qp_weight_bytes(const struct qp_traits *traits)
{
	return (size_t)traits->vector_bytes * (traits->wide_weights ? 2 : 1);
}

/*
 * What a kernel has to take off each weight. Wide weights have room to lose their zero point
 * beforehand. Narrow ones start as this, so that a place left empty counts for nothing.
 */
static inline int32_t qp_weight_zero(const struct qp_traits *traits, const struct qp_conv *conv)
{
	return traits->wide_weights ? 0 : conv->weight_zero;
}

static inline void qp_weights_set(struct qp_blob *weights, const struct qp_traits *traits,
                                  size_t vector, int byte, int32_t weight, int32_t zero)
{
	if (traits->wide_weights)
		((int16_t *)weights->data)[vector * traits->vector_bytes +
		                           byte % 2 * traits->vector_bytes / 2 + byte / 2] =
			(int16_t)(weight - zero);
	else
		weights->data[vector * traits->vector_bytes + byte] = (uint8_t)weight;
}

#endif
