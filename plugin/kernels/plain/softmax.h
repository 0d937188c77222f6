/* Softmax over rows, to int8 with scale 1/256 and zero point -128. */
#ifndef QP_PLAIN_SOFTMAX_H
#define QP_PLAIN_SOFTMAX_H

#include "plugin/kernels/plain/fixed_point.h"

/* exponentials[d] belongs to an element that is d below its row's maximum. */
struct qp_softmax {
	int32_t rows, depth;
	const int32_t *exponentials;
};

#define QP_SOFTMAX_FIELDS(FIELD, TABLE) FIELD(rows) FIELD(depth) TABLE(exponentials, QP_BYTE_VALUES)

static inline int8_t qp_softmax_maximum(const struct qp_softmax *p, const int8_t *row)
{
	int8_t largest = INT8_MIN;

	for (int32_t i = 0; i < p->depth; i++)
		if (row[i] > largest)
			largest = row[i];
	return largest;
}

/* With 19 fraction bits. Saturating loses nothing: from 512 up, every share rounds to zero. */
static inline int32_t qp_softmax_sum(const struct qp_softmax *p, const int8_t *row, int32_t maximum)
{
	int64_t sum = 0;

	for (int32_t i = 0; i < p->depth; i++)
		sum += qp_rounding_shift(p->exponentials[(uint8_t)(maximum - row[i])], 12);
	return qp_saturate(sum);
}

/* Stays inside its buffers whatever the maximum and the sum are. */
static inline void qp_softmax_normalize(const struct qp_softmax *p, const int8_t *row,
                                        int32_t maximum, int32_t sum, int8_t *out)
{
	uint32_t mantissa = (uint32_t)sum;
	int32_t shift = 35;

	for (; shift > 4 && !(mantissa >> 31); shift--)
		mantissa <<= 1;
	int32_t reciprocal = qp_reciprocal((int32_t)(mantissa & INT32_MAX));

	for (int32_t i = 0; i < p->depth; i++) {
		int32_t share =
			qp_high_multiply(reciprocal, p->exponentials[(uint8_t)(maximum - row[i])]);

		out[i] = (int8_t)qp_clamp(qp_rounding_shift(share, shift) + INT8_MIN, INT8_MIN,
		                          INT8_MAX);
	}
}

static inline void qp_plain_softmax(const struct qp_softmax *p, const void *input, void *output)
{
	const int8_t *row = input;
	int8_t *out = output;

	for (int32_t i = 0; i < p->rows; i++, row += p->depth, out += p->depth) {
		int8_t maximum = qp_softmax_maximum(p, row);

		qp_softmax_normalize(p, row, maximum, qp_softmax_sum(p, row, maximum), out);
	}
}

#endif
