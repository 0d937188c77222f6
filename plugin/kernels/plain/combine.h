/* Elementwise kernels on plain numbers and truth values. */
#ifndef QP_PLAIN_COMBINE_H
#define QP_PLAIN_COMBINE_H

#include "plugin/kernels/plain/binary.h"
#include "plugin/kernels/plain/real.h"

/* On truth values, the larger is their OR and the smaller their AND. */
enum qp_operation {
	QP_PLUS,
	QP_MINUS,
	QP_TIMES,
	QP_QUOTIENT,
	QP_FLOORED_QUOTIENT,
	QP_REMAINDER,
	QP_SQUARED_DISTANCE,
	QP_LARGER,
	QP_SMALLER,
	/* Of float32 alone. QP_LEAK gives a from zero up, and a * b below. */
	QP_POWER,
	QP_LEAK,
	/* These give truth values. */
	QP_EQUAL,
	QP_NOT_EQUAL,
	QP_LESS,
	QP_LESS_EQUAL,
	QP_GREATER,
	QP_GREATER_EQUAL,
};

/* Inputs of int8 are quantized, and can only be compared. */
struct qp_combine {
	int32_t shape[QP_MAX_RANK];
	struct qp_operand a, b;
	enum qp_type type;
	enum qp_operation operation;
	/* The fused activation's bounds. */
	float min, max;
};

/* clang-format off */
#define QP_COMBINE_FIELDS(FIELD, TABLE) \
	FIELD(shape) FIELD(a.strides) FIELD(a.zero) FIELD(a.rescale) FIELD(b.strides) \
	FIELD(b.zero) FIELD(b.rescale) FIELD(type) FIELD(operation) FIELD(min) FIELD(max)
/* clang-format on */

/* Inputs: a truth value, what to take where it holds, and what to take elsewhere. */
struct qp_select {
	int32_t shape[QP_MAX_RANK];
	int32_t condition[QP_MAX_RANK], yes[QP_MAX_RANK], no[QP_MAX_RANK];
	int32_t element_bytes;
};

#define QP_SELECT_FIELDS(FIELD, TABLE)                                                             \
	FIELD(shape) FIELD(condition) FIELD(yes) FIELD(no) FIELD(element_bytes)

/* Overflow wraps, and dividing by zero gives zero. */
static inline int64_t qp_combine_integers(enum qp_operation operation, int64_t a, int64_t b)
{
	const uint64_t x = (uint64_t)a, y = (uint64_t)b;

	switch (operation) {
	case QP_PLUS:
		return (int64_t)(x + y);
	case QP_MINUS:
		return (int64_t)(x - y);
	case QP_TIMES:
		return (int64_t)(x * y);
	case QP_SQUARED_DISTANCE:
		return (int64_t)((x - y) * (x - y));
	case QP_LARGER:
		return a > b ? a : b;
	case QP_SMALLER:
		return a < b ? a : b;
	default:
		break;
	}
	if (b == 0 || b == -1)
		return b && operation != QP_REMAINDER ? (int64_t)(0 - x) : 0;

	const int64_t floors = operation != QP_QUOTIENT && a % b && (a < 0) != (b < 0);
	return operation == QP_REMAINDER ? a % b + floors * b : a / b - floors;
}

static inline float qp_combine_reals(enum qp_operation operation, float a, float b)
{
	switch (operation) {
	case QP_PLUS:
		return a + b;
	case QP_MINUS:
		return a - b;
	case QP_TIMES:
		return a * b;
	case QP_QUOTIENT:
		return a / b;
	case QP_FLOORED_QUOTIENT:
		return (float)qp_floor((double)a / b);
	case QP_REMAINDER:
		return qp_floored_remainder(a, b);
	case QP_POWER:
		return qp_power(a, b);
	case QP_LEAK:
		return a >= 0 ? a : a * b;
	case QP_SQUARED_DISTANCE:
		return (a - b) * (a - b);
	case QP_LARGER:
		return a > b ? a : b;
	default:
		return a < b ? a : b;
	}
}

static inline int qp_compare(enum qp_operation operation, int less, int equal, int greater)
{
	if (operation <= QP_NOT_EQUAL)
		return equal == (operation == QP_EQUAL);
	return (operation <= QP_LESS_EQUAL ? less : greater) ||
	       (equal && (operation == QP_LESS_EQUAL || operation == QP_GREATER_EQUAL));
}

static inline void qp_combine_at_integers(const struct qp_combine *p, int64_t a, int64_t b,
                                          void *out, int32_t index)
{
	if (p->type == QP_INT8) {
		a = qp_shifted(&p->a, (int32_t)a, 8);
		b = qp_shifted(&p->b, (int32_t)b, 8);
	}
	if (p->operation >= QP_EQUAL) {
		qp_store(QP_BOOL, out, index, qp_compare(p->operation, (a < b), a == b, (a > b)));
		return;
	}
	qp_store(p->type, out, index, qp_combine_integers(p->operation, a, b));

	const float wrapped = (float)qp_load(p->type, out, index);
	if (wrapped < p->min || wrapped > p->max)
		qp_store(p->type, out, index, (int64_t)qp_clamp_real(wrapped, p->min, p->max));
}

static inline void qp_combine_at_reals(const struct qp_combine *p, float a, float b, void *out,
                                       int32_t index)
{
	if (p->operation >= QP_EQUAL)
		qp_store(QP_BOOL, out, index, qp_compare(p->operation, (a < b), a == b, (a > b)));
	else
		qp_store_real(out, index,
		              qp_clamp_real(qp_combine_reals(p->operation, a, b), p->min, p->max));
}

static inline void qp_plain_combine(const struct qp_combine *p, const void *a, const void *b,
                                    void *out)
{
	int32_t at[QP_MAX_RANK] = { 0 }, next = 0;

	do {
		int32_t i = qp_box_offset(at, p->a.strides), j = qp_box_offset(at, p->b.strides);

		for (int32_t left = p->shape[QP_LAST_AXIS]; left; left--) {
			if (p->type == QP_FLOAT32)
				qp_combine_at_reals(p, qp_load_f32(a, i), qp_load_f32(b, j), out,
				                    next++);
			else
				qp_combine_at_integers(p, qp_load(p->type, a, i),
				                       qp_load(p->type, b, j), out, next++);
			i += p->a.strides[QP_LAST_AXIS];
			j += p->b.strides[QP_LAST_AXIS];
		}
	} while (qp_box_next(at, p->shape, QP_LAST_AXIS));
}

static inline void qp_plain_select(const struct qp_select *p, const void *condition,
                                   const void *yes, const void *no, void *output)
{
	int32_t at[QP_MAX_RANK] = { 0 };
	uint8_t *out = output;

	do {
		const int64_t holds = qp_load(QP_BOOL, condition, qp_box_offset(at, p->condition));
		const uint8_t *from = holds ? yes : no;

		qp_move_bytes(out,
		              &from[qp_box_offset(at, holds ? p->yes : p->no) * p->element_bytes],
		              p->element_bytes);
		out += p->element_bytes;
	} while (qp_box_next(at, p->shape, QP_MAX_RANK));
}

#endif
