/* Functions of real numbers, without libm. They compute in double and round once to float. */
#ifndef QP_PLAIN_REAL_H
#define QP_PLAIN_REAL_H

#include "plugin/kernels/plain/bytes.h"

#define QP_INFINITY __builtin_inff()
#define QP_NAN __builtin_nanf("")
#define QP_LOG_TWO 0x1.62e42fefa39efp-1

union qp_double_bits {
	double real;
	int64_t bits;
};

/* For an exponent from -1022 to 1023. */
static inline double qp_power_of_two(int32_t exponent)
{
	return (union qp_double_bits){ .bits = (int64_t)(exponent + 1023) << 52 }.real;
}

static inline int32_t qp_exponent_of(double x)
{
	return (int32_t)((union qp_double_bits){ x }.bits >> 52 & 0x7ff) - 1023;
}

/* The nearest whole number, with ties to even and the sign of x. */
static inline double qp_nearest(double x)
{
	const double size = __builtin_fabs(x);

	return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}

static inline double qp_floor(double x)
{
	return qp_nearest(x) > x ? qp_nearest(x) - 1 : qp_nearest(x);
}

/* e^x - 1 by its series, for |x| up to 1/2. */
static inline double qp_exp_series(double x)
{
	double sum = 1;

	for (int term = 15; term > 1; term--)
		sum = 1 + sum * x * (1.0 / term);
	return sum * x;
}

static inline double qp_exp(double x)
{
	if (!(x > -700 && x < 700))
		return x < 0 ? 0 : x * QP_INFINITY;
	const double twos = qp_nearest(x * (1 / QP_LOG_TWO));
	/* The first part of log(2) is short, so that its product is exact. */
	const double rest = x - twos * 0x1.62e42feep-1 - twos * 0x1.a39ef35793c76p-33;

	return (1 + qp_exp_series(rest)) * qp_power_of_two((int32_t)twos);
}

static inline double qp_exp_minus_one(double x)
{
	return __builtin_fabs(x) < 0.5 ? qp_exp_series(x) : qp_exp(x) - 1;
}

static inline double qp_wide_log(float x)
{
	if (!(x > 0 && x < QP_INFINITY))
		return x == 0 ? -QP_INFINITY : x < 0 ? QP_NAN : x;
	const int32_t twos = qp_exponent_of(x * 1.5);
	const double mantissa = x * qp_power_of_two(-twos), z = (mantissa - 1) / (mantissa + 1);
	double sum = 0;

	for (int term = 23; term > 0; term -= 2)
		sum = 1.0 / term + sum * z * z;
	return twos * QP_LOG_TWO + 2 * z * sum;
}

static inline float qp_log(float x)
{
	return (float)qp_wide_log(x);
}

/* With the special cases of C's pow(). */
static inline float qp_power(float x, float y)
{
	const float size = __builtin_fabsf(x);
	const int whole = qp_nearest(y) == y, odd = whole && qp_nearest(y / 2) != y / 2;

	if (y == 0 || x == 1 || (x == -1 && whole && !odd))
		return 1;
	if (x < 0 && size < QP_INFINITY && !whole)
		return QP_NAN;

	const float result = (float)qp_exp(y * qp_wide_log(size));
	return odd ? __builtin_copysignf(result, x) : result;
}

/* What is left of x / y, with the sign of y. The long division is exact, as C's fmod() is. */
static inline float qp_floored_remainder(float x, float y)
{
	const double divisor = __builtin_fabs(y);
	double rest = __builtin_fabs(x);

	if (!(rest < QP_INFINITY && divisor > 0))
		return QP_NAN;
	while (rest >= divisor) {
		const double step =
			divisor * qp_power_of_two(qp_exponent_of(rest) - qp_exponent_of(divisor));

		rest -= step > rest ? step / 2 : step;
	}

	const float truncated = (float)__builtin_copysign(rest, x);
	return truncated != 0 && (truncated < 0) != (y < 0) ? truncated + y : truncated;
}

/* Correctly rounded: no root of a float lies as near a tie as Newton's steps come in double. */
static inline float qp_sqrt(float x)
{
	if (!(x > 0 && x < QP_INFINITY))
		return x < 0 ? QP_NAN : x;
	double root = 1.5 * qp_power_of_two(qp_exponent_of(x) >> 1);

	for (int step = 0; step < 5; step++)
		root = (root + x / root) / 2;
	return (float)root;
}

static inline float qp_tanh(float x)
{
	const double grown = qp_exp_minus_one(-2 * __builtin_fabs(x));

	return (float)__builtin_copysign(grown / (grown + 2), x);
}

static inline float qp_logistic(float x)
{
	return x > 16.619047f ? 1 : x < -9 ? (float)qp_exp(x) : 1 / (1 + (float)qp_exp(-x));
}

/* sin(x + quarters * pi / 2). */
static inline float qp_sine(float x, int32_t quarters)
{
	/* 2 / pi, 24 bits at a time, so that every product with x is exact. */
	static const double parts[] = {
		0xa2f983p-24,  0x6e4e44p-48,  0x1529fcp-72,  0x2757d1p-96,
		0xf534ddp-120, 0xc0db62p-144, 0x95993cp-168, 0x439041p-192
	};
	double rest = 0, sum = 1;

	if (!(x > -QP_INFINITY && x < QP_INFINITY))
		return QP_NAN;
	for (int i = 0; i < 8; i++) {
		const double turns = x * parts[i];

		rest += turns - 4 * qp_nearest(turns / 4);
		quarters += (int32_t)qp_nearest(rest);
		rest -= qp_nearest(rest);
	}
	const double angle = x == 0 ? x : rest * 0x1.921fb54442d18p0;

	for (int term = 17 + (quarters & 1); term > 1; term -= 2)
		sum = 1 - sum * angle * angle / (term * (term - 1));
	sum *= quarters & 1 ? 1 : angle;
	return (float)(quarters & 2 ? -sum : sum);
}

/* By a series near zero, and a continued fraction further out. */
static inline float qp_erfc(float x)
{
	const double size = __builtin_fabs(x), bell = qp_exp(-size * size) * 0x1.20dd750429b6dp-1;
	double sum = size;

	for (int term = 48; term > 0; term--)
		sum = size + (size < 2 ? sum * size * size / (term + 0.5) : term / (2 * sum));
	sum = size < 2 ? 1 - 2 * bell * sum : bell / sum;
	return (float)(x < 0 ? 2 - sum : sum);
}

static inline float qp_clamp_real(float x, float min, float max)
{
	return x < min ? min : x > max ? max : x;
}

enum qp_function {
	QP_ABS,
	QP_CEIL,
	QP_CLAMP,
	QP_COS,
	QP_ELU,
	QP_EXP,
	QP_FLOOR,
	QP_GELU,
	QP_GELU_BY_TANH,
	QP_HARD_SWISH,
	QP_LEAKY_RELU,
	QP_LOG,
	QP_LOGISTIC,
	QP_NEG,
	QP_ROUND,
	QP_RSQRT,
	QP_SIN,
	QP_SQRT,
	QP_SQUARE,
	QP_TANH,
};

/* A function of each float32 element. */
struct qp_real {
	int32_t count;
	enum qp_function function;
	/* Of QP_LEAKY_RELU, and of QP_CLAMP. */
	float slope, min, max;
};

#define QP_REAL_FIELDS(FIELD, TABLE) FIELD(count) FIELD(function) FIELD(slope) FIELD(min) FIELD(max)

/* Between the calls, each step is rounded to float as in the reference kernels. */
static inline float qp_real_one(const struct qp_real *p, float x)
{
	switch (p->function) {
	case QP_ABS:
		return __builtin_fabsf(x);
	case QP_CEIL:
		return (float)-qp_floor(-x);
	case QP_CLAMP:
		return qp_clamp_real(x, p->min, p->max);
	case QP_COS:
		return qp_sine(x, 1);
	case QP_ELU:
		return x < 0 ? (float)qp_exp_minus_one(x) : x;
	case QP_EXP:
		return (float)qp_exp(x);
	case QP_FLOOR:
		return (float)qp_floor(x);
	case QP_GELU:
		return 0.5f * x * qp_erfc(x * -0.70710678f);
	case QP_GELU_BY_TANH:
		return 0.5f * x * (1 + qp_tanh(0.79788456f * (x + 0.044715f * x * x * x)));
	case QP_HARD_SWISH:
		return x * qp_clamp_real(x + 3, 0, 6) / 6;
	case QP_LEAKY_RELU:
		return x > 0 ? x : x * p->slope;
	case QP_LOG:
		return qp_log(x);
	case QP_LOGISTIC:
		return qp_logistic(x);
	case QP_NEG:
		return -x;
	case QP_ROUND:
		/* The reference adds 1 to the floor, which turns what rounds up to zero into +0. */
		return x == 0 ? x : (float)qp_nearest(x) + 0.0f;
	case QP_RSQRT:
		return 1 / qp_sqrt(x);
	case QP_SIN:
		return qp_sine(x, 0);
	case QP_SQRT:
		return qp_sqrt(x);
	case QP_SQUARE:
		return x * x;
	default:
		return qp_tanh(x);
	}
}

static inline void qp_plain_real(const struct qp_real *p, const void *in, void *out)
{
	for (int32_t i = 0; i < p->count; i++)
		qp_store_real(out, i, qp_real_one(p, qp_load_f32(in, i)));
}

#endif
