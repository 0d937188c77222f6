/* Smooth functions of int16, which interpolate in tables. */
#ifndef QP_PLAIN_CURVE_H
#define QP_PLAIN_CURVE_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/* The values of a function at every 128th int16, and at 32768. */
#define QP_CURVE_POINTS 513
/* The logistic function at i / 24, with 16 fraction bits. */
#define QP_SIGMOID_POINTS 256

struct QP_UNPADDED qp_curve {
	int32_t count;
	const int16_t *points;
};

#define QP_CURVE_FIELDS(FIELD, TABLE) FIELD(count) TABLE(points, QP_CURVE_POINTS)

/* An input times `multiplier` and over 2^shift counts in steps of 1 / (3 * 4096). */
struct qp_sigmoid_input {
	int32_t multiplier, shift;
};

/* LOGISTIC and TANH, to 15 fraction bits. */
struct QP_UNPADDED qp_sigmoid {
	int32_t count;
	struct qp_sigmoid_input in;
	const uint16_t *points;
};

#define QP_SIGMOID_FIELDS(FIELD, TABLE) FIELD(count) FIELD(in) TABLE(points, QP_SIGMOID_POINTS)

static inline int32_t qp_curve_at(const int16_t *points, int32_t x)
{
	const int16_t *near = &points[256 + (x >> 7)];

	return (int16_t)(near[0] + (((int16_t)(near[1] - near[0]) * (x & 127) + 64) >> 7));
}

/* The logistic function at |x| / 24 / 2^bits, with 16 + bits fraction bits; `top` past the table.
 */
static inline int32_t qp_sigmoid_at(const uint16_t *points, int32_t x, int bits, int32_t top)
{
	const int32_t size = x < 0 ? -x : x, i = size >> bits;

	if (i >= QP_SIGMOID_POINTS - 1)
		return top;
	return (points[i] << bits) + (size & ((1 << bits) - 1)) * (points[i + 1] - points[i]);
}

static inline int32_t qp_sigmoid_steps(struct qp_sigmoid_input in, int32_t x)
{
	return qp_clamp(((int64_t)x * in.multiplier + ((INT64_C(1) << in.shift) >> 1)) >> in.shift,
	                -INT32_MAX, INT32_MAX);
}

static inline int32_t qp_logistic_16(const uint16_t *points, struct qp_sigmoid_input in, int32_t x)
{
	const int32_t steps = qp_sigmoid_steps(in, x),
		      y = qp_sigmoid_at(points, steps, 9, INT16_MAX << 10);

	return ((steps < 0 ? (1 << 25) - 1 - y : y) + (1 << 9)) >> 10;
}

static inline int32_t qp_tanh_16(const uint16_t *points, struct qp_sigmoid_input in, int32_t x)
{
	const int32_t steps = qp_sigmoid_steps(in, x),
		      y = qp_sigmoid_at(points, steps, 8, UINT16_MAX << 8) - (1 << 23);

	return ((steps < 0 ? -1 - y : y) + (1 << 7)) >> 8;
}

static inline void qp_plain_curve(const struct qp_curve *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store(QP_INT16, out, i,
		         qp_curve_at(p->points, (int32_t)qp_load(QP_INT16, in, i)));
}

static inline void qp_plain_logistic_16(const struct qp_sigmoid *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store(QP_INT16, out, i,
		         qp_logistic_16(p->points, p->in, (int32_t)qp_load(QP_INT16, in, i)));
}

static inline void qp_plain_tanh_16(const struct qp_sigmoid *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store(QP_INT16, out, i,
		         qp_tanh_16(p->points, p->in, (int32_t)qp_load(QP_INT16, in, i)));
}

#endif
