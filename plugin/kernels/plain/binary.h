/* Elementwise kernels with two quantized inputs. */
#ifndef QP_PLAIN_BINARY_H
#define QP_PLAIN_BINARY_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/* One side of a two-input operator. A stride counts elements; 0 broadcasts. */
struct qp_operand {
	int32_t strides[QP_MAX_RANK];
	int32_t zero;
	struct qp_rescale rescale;
};

struct qp_binary {
	int32_t shape[QP_MAX_RANK];
	struct qp_operand a, b;
	struct qp_rescale rescale;
	struct qp_range out;
	/* Of all three tensors: int8 or int16. */
	enum qp_type type;
};

/* clang-format off */
#define QP_BINARY_FIELDS(FIELD, TABLE) \
	FIELD(shape) FIELD(a.strides) FIELD(a.zero) FIELD(a.rescale) FIELD(b.strides) \
	FIELD(b.zero) FIELD(b.rescale) FIELD(rescale) FIELD(out) FIELD(type)
/* clang-format on */

static inline int32_t qp_shifted(const struct qp_operand *operand, int32_t x, int32_t shift)
{
	return qp_apply_rescale((x - operand->zero) * (1 << shift), operand->rescale);
}

static inline int32_t qp_add_shift(enum qp_type type)
{
	return type == QP_INT16 ? QP_ADD_SHIFT_16 : QP_ADD_SHIFT;
}

static inline int32_t qp_add_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	const int32_t shift = qp_add_shift(p->type);

	return qp_requantize(qp_shifted(&p->a, a, shift) + qp_shifted(&p->b, b, shift), p->rescale,
	                     p->out);
}

static inline int32_t qp_sub_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	const int32_t shift = qp_add_shift(p->type);

	return qp_requantize(qp_shifted(&p->a, a, shift) - qp_shifted(&p->b, b, shift), p->rescale,
	                     p->out);
}

static inline int32_t qp_squared_difference_shift(enum qp_type type)
{
	return type == QP_INT16 ? 0 : 7;
}

static inline int32_t qp_squared_difference_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	const int32_t shift = qp_squared_difference_shift(p->type);
	const int64_t difference = qp_shifted(&p->a, a, shift) - qp_shifted(&p->b, b, shift);

	return qp_requantize(qp_saturate(difference * difference), p->rescale, p->out);
}

/* Multiplies by a reciprocal. Dividing by zero gives an end of the range, or zero for 0 / 0. */
static inline int32_t qp_div_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	const int32_t above = b < p->b.zero ? p->a.zero - a : a - p->a.zero;
	const int32_t below = b < p->b.zero ? p->b.zero - b : b - p->b.zero;

	if (!below || !above)
		return qp_clamp(p->out.zero + above * INT64_C(65536), p->out.min, p->out.max);

	const int32_t headroom = qp_leading_zeros((uint32_t)(above < 0 ? ~above : above)) - 1;
	const int32_t exponent =
		p->rescale.exponent - headroom - (31 - qp_leading_zeros((uint32_t)below));
	const int32_t quotient =
		qp_high_multiply(qp_shift_left(above, headroom), qp_mantissa_reciprocal(below));

	return qp_requantize(
		quotient, (struct qp_rescale){ p->rescale.multiplier, qp_clamp(exponent, -62, 31) },
		p->out);
}

static inline int32_t qp_mul_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	return qp_requantize((a - p->a.zero) * (b - p->b.zero), p->rescale, p->out);
}

static inline int32_t qp_maximum_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	(void)p;
	return a > b ? a : b;
}

static inline int32_t qp_minimum_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	(void)p;
	return a < b ? a : b;
}

/* b is the slope below zero. From zero up, a's own rescale applies. */
static inline int32_t qp_prelu_one(const struct qp_binary *p, int32_t a, int32_t b)
{
	if (a < p->a.zero)
		return qp_mul_one(p, a, b);
	return qp_requantize(a - p->a.zero, p->a.rescale, p->out);
}

static inline void qp_broadcast(const struct qp_binary *p, const void *a, const void *b, void *out,
                                int32_t (*combine)(const struct qp_binary *, int32_t, int32_t))
{
	int32_t at[QP_MAX_RANK] = { 0 }, next = 0;

	do {
		int32_t from_a = qp_box_offset(at, p->a.strides),
			from_b = qp_box_offset(at, p->b.strides);

		for (int32_t i = 0; i < p->shape[QP_LAST_AXIS]; i++) {
			int64_t x = qp_load(p->type, a, from_a + i * p->a.strides[QP_LAST_AXIS]);
			int64_t y = qp_load(p->type, b, from_b + i * p->b.strides[QP_LAST_AXIS]);

			qp_store(p->type, out, next++, combine(p, (int32_t)x, (int32_t)y));
		}
	} while (qp_box_next(at, p->shape, QP_LAST_AXIS));
}

static inline void qp_plain_add(const struct qp_binary *p, const void *a, const void *b, void *out)
{
	qp_broadcast(p, a, b, out, qp_add_one);
}

static inline void qp_plain_sub(const struct qp_binary *p, const void *a, const void *b, void *out)
{
	qp_broadcast(p, a, b, out, qp_sub_one);
}

static inline void qp_plain_mul(const struct qp_binary *p, const void *a, const void *b, void *out)
{
	qp_broadcast(p, a, b, out, qp_mul_one);
}

static inline void qp_plain_maximum(const struct qp_binary *p, const void *a, const void *b,
                                    void *out)
{
	qp_broadcast(p, a, b, out, qp_maximum_one);
}

static inline void qp_plain_minimum(const struct qp_binary *p, const void *a, const void *b,
                                    void *out)
{
	qp_broadcast(p, a, b, out, qp_minimum_one);
}

static inline void qp_plain_prelu(const struct qp_binary *p, const void *a, const void *b,
                                  void *out)
{
	qp_broadcast(p, a, b, out, qp_prelu_one);
}

static inline void qp_plain_div(const struct qp_binary *p, const void *a, const void *b, void *out)
{
	qp_broadcast(p, a, b, out, qp_div_one);
}

static inline void qp_plain_squared_difference(const struct qp_binary *p, const void *a,
                                               const void *b, void *out)
{
	qp_broadcast(p, a, b, out, qp_squared_difference_one);
}

#endif
