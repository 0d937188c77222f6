/* Bounds what kernels/tuned/conv/winograd.h computes, from the weights alone. */
#include <stdlib.h>

#include "plugin/pack/fused/proof/proof.h"

#define TAPS 9
/* 64 times a sum has to fit 32 bits. */
#define MAX_SUM ((1 << 25) - 1)
/* No point takes all nine taps by more than this. Those that take fewer stay far smaller. */
#define TAP_FACTOR 16

static bool channel_fits(const struct qp_conv *conv, const int8_t *weights)
{
	const int32_t depth = conv->window.in.channels;
	int64_t positive = 0, negative = 0;

	for (int32_t k = 0; k < depth; k++) {
		int32_t total = 0, size = 0;

		for (int tap = 0; tap < TAPS; tap++) {
			const int32_t weight = weights[tap * depth + k] - conv->weight_zero;

			total += weight;
			size += abs(weight);
		}
		if (size * TAP_FACTOR > INT16_MAX)
			return false;
		positive += (size + total) / 2;
		negative += (size - total) / 2;
	}
	/* Inputs as x + 128 reach this, and signed ones stay within it. */
	return UINT8_MAX * (positive > negative ? positive : negative) <= MAX_SUM;
}

bool qp_prove_winograd(const struct qp_layer *layer)
{
	const struct qp_conv *conv = &layer->conv;

	for (int32_t c = 0; c < conv->window.out.channels; c++)
		if (!channel_fits(conv,
		                  conv->weights + (size_t)c * TAPS * conv->window.in.channels))
			return false;
	return true;
}
