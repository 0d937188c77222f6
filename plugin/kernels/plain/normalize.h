/* The other kernels that scale each row by what the whole row holds. */
#ifndef QP_PLAIN_NORMALIZE_H
#define QP_PLAIN_NORMALIZE_H

#include "plugin/kernels/plain/curve.h"
#include "plugin/kernels/plain/real.h"
#include "plugin/kernels/plain/softmax.h"

/* The rescale brings a difference to steps of 10 / 65535. The curves are e^x and 1 / (1 + x). */
struct qp_softmax_16 {
	int32_t rows, depth;
	struct qp_rescale rescale;
	const int16_t *exponential, *reciprocal;
};

/* clang-format off */
#define QP_SOFTMAX_16_FIELDS(FIELD, TABLE) \
	FIELD(rows) FIELD(depth) FIELD(rescale) TABLE(exponential, QP_CURVE_POINTS) \
	TABLE(reciprocal, QP_CURVE_POINTS)
/* clang-format on */

/* To int8 with scale 1/16 and zero point 127. `rescale` gives a difference 26 fraction bits. */
struct QP_UNPADDED qp_log_softmax {
	int32_t rows, depth;
	struct qp_rescale rescale, inverse;
	/* The largest difference that fits those bits. */
	int32_t radius;
	const int32_t *exponentials;
};

#define QP_LOG_SOFTMAX_FIELDS(FIELD, TABLE)                                                        \
	QP_SOFTMAX_FIELDS(FIELD, TABLE) FIELD(rescale) FIELD(inverse) FIELD(radius)

/* To int8 with scale 1/128. Of those 7 bits, `early_bits` are gained before the rescale. */
struct qp_l2_normalize {
	int32_t rows, depth;
	int32_t in_zero, early_bits;
};

#define QP_L2_NORMALIZE_FIELDS(FIELD, TABLE)                                                       \
	FIELD(rows) FIELD(depth) FIELD(in_zero) FIELD(early_bits)

/* Rows of float32. */
struct qp_real_rows {
	int32_t rows, depth;
	/* Of softmax alone. */
	float beta;
};

#define QP_REAL_ROWS_FIELDS(FIELD, TABLE) FIELD(rows) FIELD(depth) FIELD(beta)

static inline void qp_plain_softmax_16(const struct qp_softmax_16 *p, const void *in, void *out)
{
	for (int32_t first = 0, end = p->depth; first < p->rows * p->depth;
	     first = end, end += p->depth) {
		int32_t largest = INT16_MIN;
		int64_t sum = 0;

		for (int32_t i = first; i < end; i++)
			largest = qp_clamp(qp_load(QP_INT16, in, i), largest, INT16_MAX);
		for (int32_t i = first; i < end; i++) {
			const int32_t below = (int32_t)qp_load(QP_INT16, in, i) - largest;
			const int32_t x =
				qp_requantize(below, p->rescale, qp_range_of(QP_INT16, INT16_MAX));

			qp_store(QP_INT16, out, i, qp_curve_at(p->exponential, x));
			sum += qp_load(QP_INT16, out, i);
		}

		const int32_t total = qp_clamp(sum, 1, INT32_MAX),
			      zeros = qp_leading_zeros((uint32_t)total);
		const int32_t mantissa = qp_rounding_shift((int64_t)total << (zeros - 1), 14);
		const int64_t reciprocal = qp_curve_at(
			p->reciprocal, qp_clamp(mantissa - (3 << 15), INT16_MIN, INT16_MAX));

		for (int32_t i = first; i < end; i++)
			qp_store(QP_INT16, out, i,
			         qp_clamp(qp_rounding_shift(qp_load(QP_INT16, out, i) * reciprocal,
			                                    31 - zeros),
			                  0, INT16_MAX));
	}
}

static inline void qp_plain_log_softmax(const struct qp_log_softmax *p, const void *input,
                                        void *output)
{
	const struct qp_softmax softmax = { p->rows, p->depth, p->exponentials };
	const int8_t *row = input;
	int8_t *out = output;

	for (int32_t r = 0; r < p->rows; r++, row += p->depth) {
		const int32_t maximum = (int32_t)qp_softmax_maximum(&softmax, row);
		const int32_t logarithm = qp_logarithm(qp_softmax_sum(&softmax, row, maximum));
		const int32_t lost =
			qp_apply_rescale(qp_wrapping_add(logarithm, INT32_MIN), p->inverse);

		for (int32_t i = 0; i < p->depth; i++) {
			const int32_t below = row[i] - maximum;
			const int64_t y = (int64_t)qp_apply_rescale(below, p->rescale) - logarithm;

			*out++ = (int8_t)(below <= lost || below < -p->radius
			                          ? INT8_MIN
			                          : qp_clamp(qp_rounding_shift(y, 22) + INT8_MAX,
			                                     INT8_MIN, INT8_MAX));
		}
	}
}

static inline void qp_plain_l2_normalize(const struct qp_l2_normalize *p, const void *input,
                                         void *output)
{
	const int8_t *row = input;
	int8_t *out = output;

	for (int32_t r = 0; r < p->rows; r++, row += p->depth) {
		int32_t sum = 0;

		for (int32_t i = 0; i < p->depth; i++)
			sum = qp_wrapping_add(sum, (row[i] - p->in_zero) * (row[i] - p->in_zero));

		struct qp_rescale rescale = qp_inverse_root(sum);
		rescale.exponent += 7 - p->early_bits;
		for (int32_t i = 0; i < p->depth; i++)
			*out++ = (int8_t)qp_requantize((row[i] - p->in_zero) * (1 << p->early_bits),
			                               rescale, qp_range_of(QP_INT8, 0));
	}
}

static inline void qp_real_softmax(int logarithms, const struct qp_real_rows *p, const void *in,
                                   void *out)
{
	for (int32_t first = 0, end = p->depth; first < p->rows * p->depth;
	     first = end, end += p->depth) {
		float largest = -QP_INFINITY, sum = 0;

		for (int32_t i = first; i < end; i++)
			largest = largest < qp_load_f32(in, i) ? qp_load_f32(in, i) : largest;
		for (int32_t i = first; i < end; i++) {
			qp_store_f32(out, i,
			             (float)qp_exp((qp_load_f32(in, i) - largest) * p->beta));
			sum += qp_load_f32(out, i);
		}

		const float logarithm = qp_log(sum);
		for (int32_t i = first; i < end; i++)
			qp_store_real(out, i,
			              logarithms ? qp_load_f32(in, i) - largest - logarithm
			                         : qp_load_f32(out, i) / sum);
	}
}

static inline void qp_plain_real_softmax(const struct qp_real_rows *p, const void *in, void *out)
{
	qp_real_softmax(0, p, in, out);
}

static inline void qp_plain_real_log_softmax(const struct qp_real_rows *p, const void *in,
                                             void *out)
{
	qp_real_softmax(1, p, in, out);
}

static inline void qp_plain_real_l2_normalize(const struct qp_real_rows *p, const void *in,
                                              void *out)
{
	for (int32_t first = 0, end = p->depth; first < p->rows * p->depth;
	     first = end, end += p->depth) {
		float sum = 0;

		for (int32_t i = first; i < end; i++)
			sum += qp_load_f32(in, i) * qp_load_f32(in, i);

		const float length = qp_clamp_real(qp_sqrt(sum), 1e-6f, QP_INFINITY);
		for (int32_t i = first; i < end; i++)
			qp_store_real(out, i, qp_load_f32(in, i) / length);
	}
}

#endif
