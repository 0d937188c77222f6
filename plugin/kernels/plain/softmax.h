/* Softmax over rows of int8. Shares fill the whole range of the output's type. */
#ifndef QP_PLAIN_SOFTMAX_H
#define QP_PLAIN_SOFTMAX_H

#include "plugin/kernels/plain/bytes.h"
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

/* With 19 fraction bits. Saturating loses nothing: from 512 up, every int8 share rounds to zero. */
static inline int32_t qp_softmax_sum(const struct qp_softmax *p, const int8_t *row, int32_t maximum)
{
	int64_t sum = 0;

	for (int32_t i = 0; i < p->depth; i++)
		sum += qp_rounding_shift(p->exponentials[(uint8_t)(maximum - row[i])], 12);
	return qp_saturate(sum);
}

/* Stays inside its buffers whatever the maximum and the sum are. */
static inline void qp_softmax_shares(enum qp_type type, const struct qp_softmax *p,
                                     const int8_t *row, int32_t maximum, int32_t sum, void *out)
{
	const struct qp_range range = qp_range_of(type, 0);
	const int32_t zeros = qp_clamp(qp_leading_zeros((uint32_t)sum), 0, 26);
	const int32_t shift = (type == QP_INT16 ? 27 : 35) - zeros,
		      reciprocal = qp_mantissa_reciprocal(sum);

	for (int32_t i = 0; i < p->depth; i++) {
		int32_t share =
			qp_high_multiply(reciprocal, p->exponentials[(uint8_t)(maximum - row[i])]);

		qp_store(type, out, i,
		         qp_clamp(qp_rounding_shift(share, shift) + range.min, range.min,
		                  range.max));
	}
}

static inline void qp_softmax_normalize(const struct qp_softmax *p, const int8_t *row,
                                        int32_t maximum, int32_t sum, int8_t *out)
{
	qp_softmax_shares(QP_INT8, p, row, maximum, sum, out);
}

static inline void qp_softmax_to(enum qp_type type, const struct qp_softmax *p, const int8_t *row,
                                 uint8_t *out)
{
	for (int32_t i = 0; i < p->rows;
	     i++, row += p->depth, out += p->depth << (type == QP_INT16)) {
		int8_t maximum = qp_softmax_maximum(p, row);

		qp_softmax_shares(type, p, row, maximum, qp_softmax_sum(p, row, maximum), out);
	}
}

static inline void qp_plain_softmax(const struct qp_softmax *p, const void *in, void *out)
{
	qp_softmax_to(QP_INT8, p, in, out);
}

static inline void qp_plain_softmax_to_16(const struct qp_softmax *p, const void *in, void *out)
{
	qp_softmax_to(QP_INT16, p, in, out);
}

#endif
