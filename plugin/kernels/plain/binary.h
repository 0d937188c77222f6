/* Elementwise kernels with two inputs. */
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
};

/* clang-format off */
#define QP_BINARY_FIELDS(FIELD, TABLE) \
	FIELD(shape) FIELD(a.strides) FIELD(a.zero) FIELD(a.rescale) FIELD(b.strides) \
	FIELD(b.zero) FIELD(b.rescale) FIELD(rescale) FIELD(out)
/* clang-format on */

static inline int32_t qp_addend(const struct qp_operand *operand, int8_t x)
{
	return qp_apply_rescale((x - operand->zero) * (1 << QP_ADD_SHIFT), operand->rescale);
}

static inline int8_t qp_add_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	return qp_requantize(qp_addend(&p->a, a) + qp_addend(&p->b, b), p->rescale, p->out);
}

static inline int8_t qp_sub_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	return qp_requantize(qp_addend(&p->a, a) - qp_addend(&p->b, b), p->rescale, p->out);
}

static inline int8_t qp_mul_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	return qp_requantize((a - p->a.zero) * (b - p->b.zero), p->rescale, p->out);
}

static inline int8_t qp_maximum_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	(void)p;
	return (int8_t)(a > b ? a : b);
}

static inline int8_t qp_minimum_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	(void)p;
	return (int8_t)(a < b ? a : b);
}

/* b is the slope below zero. From zero up, a's own rescale applies. */
static inline int8_t qp_prelu_one(const struct qp_binary *p, int8_t a, int8_t b)
{
	if (a < p->a.zero)
		return qp_mul_one(p, a, b);
	return qp_requantize(a - p->a.zero, p->a.rescale, p->out);
}

static inline void qp_broadcast(const struct qp_binary *p, const int8_t *a, const int8_t *b,
                                int8_t *out,
                                int8_t (*combine)(const struct qp_binary *, int8_t, int8_t))
{
	int32_t at[QP_MAX_RANK] = { 0 };

	do {
		int32_t from_a = qp_box_offset(at, p->a.strides),
			from_b = qp_box_offset(at, p->b.strides);

		for (int32_t i = 0; i < p->shape[QP_LAST_AXIS]; i++)
			*out++ = combine(p, a[from_a + i * p->a.strides[QP_LAST_AXIS]],
			                 b[from_b + i * p->b.strides[QP_LAST_AXIS]]);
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

#endif
