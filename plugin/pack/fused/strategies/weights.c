#include "plugin/pack/fused/strategies/weights.h"

#include "plugin/pack/passes/window.h"

#define MAX_ROOMS 16
#define ROOM_MACS (1 << 20)

bool qp_suits_tiles(const struct qp_layer *layer, double empty_channels)
{
	const struct qp_window *w = &layer->conv.window;
	const int32_t depth = w->in.channels / layer->conv.groups;
	const double channel_bytes = 2.0 * w->y.kernel * w->x.kernel * (depth + 16) + 16;
	struct qp_window bytes = *w;

	/* A border surrounds one picture. */
	if (w->batch > 1 && qp_window_pads(w))
		return false;
	bytes.in.channels *= layer->conv.in_type == QP_INT16 ? 2 : 1;
	return qp_window_suits_border(&bytes) &&
	       (w->out.channels + empty_channels) * channel_bytes < INT32_MAX;
}

int32_t qp_room_count(const struct qp_layer *layer)
{
	return qp_clamp((int64_t)(qp_layer_macs(layer) / ROOM_MACS), 2, MAX_ROOMS);
}

struct qp_padding qp_conv_padding(const struct qp_step *step)
{
	return (struct qp_padding){ step->layer->conv.window, step->layer->conv.in_zero };
}

struct qp_channel qp_convolved_channel(const struct qp_layer *layer, int32_t c)
{
	const struct qp_conv *p = &layer->conv;
	const int32_t taps = p->window.y.kernel * p->window.x.kernel;
	const int32_t depth = p->window.in.channels / p->groups;
	int64_t positive = 0, negative = 0;

	for (int32_t tap = 0; tap < taps; tap++) {
		for (int32_t k = 0; k < depth; k++) {
			const int32_t weight = qp_conv_weight(layer, c, tap, k) - p->weight_zero;

			*(weight < 0 ? &negative : &positive) += weight;
		}
	}
	const int64_t bias = p->bias[c] - p->in_zero * (positive + negative);

	return (struct qp_channel){
		.bias = (uint32_t)bias,
		.weight_sum = (int32_t)(uint32_t)(positive + negative),
		.staircase = { bias + positive * INT8_MIN + negative * INT8_MAX,
		               bias + positive * INT8_MAX + negative * INT8_MIN, p->rescales[c],
		               p->out },
	};
}
