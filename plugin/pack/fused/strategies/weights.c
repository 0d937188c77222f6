#include "plugin/pack/fused/strategies/weights.h"

#include "plugin/pack/passes/window.h"

#define MAX_ROOMS 16
#define ROOM_MACS (1 << 20)

bool qp_suits_tiles(const struct qp_layer *layer, double empty_channels)
{
	const struct qp_window *w = &layer->conv.window;
	const int32_t depth = w->in.channels / layer->conv.groups;
	const double weight_bytes = qp_is_real_convolution(layer) ? sizeof(float) : sizeof(int16_t);
	const double channel_bytes = weight_bytes * w->y.kernel * w->x.kernel * (depth + 16) + 16;

	/* A border surrounds one picture. */
	if (qp_window_pads(w) && (w->batch > 1 || !qp_padding_adds_nothing(layer)))
		return false;
	return qp_suits_border(layer) &&
	       (w->out.channels + empty_channels) * channel_bytes < INT32_MAX;
}

int32_t qp_room_count(const struct qp_layer *layer)
{
	return qp_clamp((int64_t)(qp_layer_macs(layer) / ROOM_MACS), 2, MAX_ROOMS);
}

struct qp_padding qp_conv_padding(const struct qp_step *step)
{
	return (struct qp_padding){ step->layer->conv.window, qp_padding_byte(step->layer) };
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
