#include "plugin/pack/ops/parts/curves.h"

#include <math.h>

static int16_t saturate(float x)
{
	return (int16_t)qp_clamp(qp_round_steps(x), INT16_MIN, INT16_MAX);
}

const int16_t *qp_fit_curve(struct qp_op *op, const struct qp_tensor *from,
                            const struct qp_tensor *to,
                            float (*function)(const struct qp_op *op, float x))
{
	const int last = QP_CURVE_POINTS - 1;
	const float start = from->scale * (float)(INT16_MIN - from->zero_point);
	const float end = from->scale * (float)(INT16_MAX - from->zero_point);
	const float step = (end - start) / (float)last;
	const float gain = 65536 / (to->scale * INT16_MAX - to->scale * INT16_MIN);
	int16_t *points = qp_allocate(op->memory, QP_CURVE_POINTS, sizeof(*points));

	/* Each point moves by half the error that a straight line makes halfway to the next. */
	for (int i = 0; i < last; i++) {
		const float here = roundf(function(op, start + (float)i * step) * gain);
		const float halfway =
			roundf(function(op, start + (float)i * step + step / 2) * gain);
		const float next = function(op, start + (float)(i + 1) * step) * gain;

		points[i] = saturate(here - roundf((roundf((next + here) / 2) - halfway) / 2));
	}
	points[last] = saturate(function(op, end) * gain);
	return points;
}

const uint16_t *qp_sigmoid_points(struct qp_op *op)
{
	/* Where TFLite's table lies one above the rounded function. */
	static const uint8_t raised[] = { 4,  8,  12, 14, 15, 16,  17,  19,  20,  21,  22,
		                          25, 27, 28, 29, 30, 31,  33,  34,  35,  37,  39,
		                          40, 41, 43, 44, 45, 46,  49,  50,  54,  62,  63,
		                          64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255 };
	uint16_t *points = qp_allocate(op->memory, QP_SIGMOID_POINTS, sizeof(*points));

	for (int i = 0; i < QP_SIGMOID_POINTS; i++)
		points[i] = (uint16_t)round(65536 / (1 + qp_exp(-i / 24.0)));
	for (size_t i = 0; i < sizeof(raised); i++)
		points[raised[i]]++;
	return points;
}

bool qp_is_power_of_two(float scale, int exponent)
{
	return fabsf(qp_log(scale) * (1 / qp_log(2)) - (float)exponent) < 1e-3f;
}
