/* The costly functions of float32, with the results of plugin/kernels/plain/real.h. */
#ifndef QP_TUNED_REAL_CURVES_H
#define QP_TUNED_REAL_CURVES_H

enum qp_real_curve {
	QP_NO_CURVE,
	QP_CURVE_EXP,
	QP_CURVE_LOGISTIC,
	QP_CURVE_TANH,
	QP_CURVE_SQRT,
	QP_CURVE_RSQRT,
};

#ifdef VEC_BYTES

/* So many vectors go side by side, since each waits long for its own results. */
#define QP_CURVE_VECTORS (VEC_BYTES == 64 ? 4 : 2)

/* By the operations of qp_exp() or, with `tanh`, of the quotient in qp_tanh(). */
QP_INLINE void qp_exp_as_plain(vec_f32 *x, int count, bool tanh)
{
	/* A sum with this is rounded to a whole number, which its low bits hold. */
	const double rounder = 0x1.8p52;
	vec_f64 whole[2 * QP_CURVE_VECTORS], rest[2 * QP_CURVE_VECTORS], sum[2 * QP_CURVE_VECTORS];

	QP_UNROLL
	for (int i = 0; i < 2 * count; i++) {
		/* Beyond these, every result is the same. */
		const vec_f32 near =
			vec_smaller(vec_real(200), vec_larger(vec_real(-200), x[i / 2]));
		/* Near zero, e^x - 1 is the series alone. */
		const vec_f32 far = tanh ? vec_choose(near > -0.5f, vec_real(0), near) : near;

		whole[i] = vec_to_doubles(far, i % 2) * (1 / 0x1.62e42fefa39efp-1) + rounder;
		rest[i] = vec_to_doubles(near, i % 2) - (whole[i] - rounder) * 0x1.62e42feep-1 -
		          (whole[i] - rounder) * 0x1.a39ef35793c76p-33;
		sum[i] = (vec_f64){ 0 } + 1;
	}
	QP_ROLLED
	for (int term = 15; term > 1; term--) {
		QP_UNROLL
		for (int i = 0; i < 2 * count; i++)
			sum[i] = 1 + sum[i] * rest[i] * (1.0 / term);
	}
	QP_UNROLL
	for (int i = 0; i < 2 * count; i++) {
		const vec_f64 series = sum[i] * rest[i];
		const vec_f64 power = (1 + series) * (vec_f64)(((vec_u64)whole[i] + 1023) << 52);
		const vec_f64 grown = (vec_f64)vec_select((vec)(whole[i] == rounder), (vec)series,
		                                          (vec)(power - 1));

		sum[i] = tanh ? grown / (grown + 2) : power;
		if (i % 2)
			x[i / 2] = vec_from_doubles(sum[i - 1], sum[i]);
	}
}

#ifdef vec_lookup_sixteen
struct qp_estimate {
	vec_f32 x, result;
	vec sure;
};

QP_INLINE vec_f32 qp_fused(vec_f32 a, vec_f32 b, vec_f32 c)
{
	return (vec_f32)vec_fma((vec)a, (vec)b, (vec)c);
}

/*
 * Estimates e^x as 2^(n / 16) * e^r, in a sum of two floats. Where both ends of its error round
 * alike, that is qp_exp()'s float too, and `sure` is set. `compare curves` tries every x.
 */
QP_INLINE void qp_estimate_exp(const vec_f32 *x, int count, vec_f32 *results, vec *sure)
{
	/* 2^(n / 16), and the share of it that rounding has lost. */
	static const float powers[] = { 0x1p+0f,        0x1.0b5586p+0f, 0x1.172b84p+0f,
		                        0x1.2387a6p+0f, 0x1.306fep+0f,  0x1.3dea64p+0f,
		                        0x1.4bfdaep+0f, 0x1.5ab07ep+0f, 0x1.6a09e6p+0f,
		                        0x1.7a1148p+0f, 0x1.8ace54p+0f, 0x1.9c4918p+0f,
		                        0x1.ae89fap+0f, 0x1.c199bep+0f, 0x1.d5818ep+0f,
		                        0x1.ea4afap+0f };
	static const float lost[] = { 0x0p+0f,          0x1.8d96d4p-25f,  -0x1.9c0c22p-27f,
		                      0x1.964904p-25f,  0x1.125002p-25f,  0x1.370be4p-25f,
		                      -0x1.0a355p-25f,  -0x1.00d8acp-27f, 0x1.26055cp-26f,
		                      -0x1.05cb44p-25f, 0x1.67a1cap-28f,  0x1.a3b5e4p-28f,
		                      -0x1.f9c304p-27f, -0x1.6961b4p-28f, -0x1.a5217cp-28f,
		                      0x1.61428ep-28f };
	const float rounder = 0x1.8p23f, largest = 87, vanishing = -104;
	vec_f32 whole[QP_CURVE_VECTORS], high[QP_CURVE_VECTORS], rest[QP_CURVE_VECTORS];

	QP_UNROLL
	for (int i = 0; i < count; i++)
		whole[i] = qp_fused(x[i], vec_real(0x1.715476p+4f), vec_real(rounder));
	QP_UNROLL
	for (int i = 0; i < count; i++) {
		/* The high part of r is exact. */
		high[i] = qp_fused(whole[i] - rounder, vec_real(-0x1.62e43p-5f), x[i]);
		rest[i] = qp_fused(whole[i] - rounder, vec_real(0x1.05c61p-33f),
		                   vec_lookup_sixteen(lost, (vec)whole[i]));
	}
	QP_UNROLL
	for (int i = 0; i < count; i++) {
		const vec_f32 r = high[i] + rest[i], square = r * r;
		const vec_f32 series =
			qp_fused(square, qp_fused(r, vec_real(1.0f / 120), vec_real(1.0f / 24)),
		                 qp_fused(r, vec_real(1.0f / 6), vec_real(0.5f)));

		rest[i] = qp_fused(square, series, rest[i]);
	}
	QP_UNROLL
	for (int i = 0; i < count; i++) {
		const vec_f32 power = vec_lookup_sixteen(powers, (vec)whole[i]);
		const vec_f32 most = qp_fused(power, high[i], power);
		const vec_f32 left =
			qp_fused(power, rest[i], qp_fused(power, high[i], power - most));
		const vec_f32 error =
			qp_fused(high[i] * high[i], vec_real(0x1p-21f), vec_real(0x1p-40f));
		const vec vanishes = x[i] < vanishing;
		const vec_f32 low = most + (left - error);

		sure[i] = ((low == most + (left + error)) &
		           ((vec_f32)((vec)x[i] & INT32_MAX) < largest)) |
		          vanishes;
		results[i] =
			(vec_f32)((vec)((vec_u32)low + ((vec_u32)whole[i] >> 4 << 23)) & ~vanishes);
	}
}

static __attribute__((noinline, unused)) VEC_ATTRIBUTES void qp_mend_exp(struct qp_estimate *all,
                                                                         int count)
{
	for (struct qp_estimate *e = all; e < all + count; e++) {
		if (!vec_all(e->sure)) {
			e->result = e->x;
			qp_exp_as_plain(&e->result, 1, false);
		}
	}
}

QP_INLINE void qp_exp_reals(vec_f32 *x, int count)
{
	vec_f32 results[QP_CURVE_VECTORS];
	vec sure[QP_CURVE_VECTORS], all = vec_splat(-1);

	qp_estimate_exp(x, count, results, sure);
	QP_UNROLL
	for (int i = 0; i < count; i++)
		all &= sure[i];
	if (__builtin_expect(!vec_all(all), false)) {
		/* Only this copy has to be in memory. */
		struct qp_estimate doubted[QP_CURVE_VECTORS];

		QP_UNROLL
		for (int i = 0; i < count; i++)
			doubted[i] = (struct qp_estimate){ x[i], results[i], sure[i] };
		qp_mend_exp(doubted, count);
		QP_UNROLL
		for (int i = 0; i < count; i++)
			results[i] = doubted[i].result;
	}
	QP_UNROLL
	for (int i = 0; i < count; i++)
		x[i] = results[i];
}
#else
#define qp_exp_reals(x, count) qp_exp_as_plain(x, count, false)
#endif

/* Correctly rounded, as an instruction's or qp_sqrt()'s. */
QP_INLINE vec_f32 qp_sqrt_reals(vec_f32 x)
{
#ifdef vec_sqrt
	return vec_sqrt(x);
#else
	vec_f64 roots[2];

	for (int i = 0; i < 2; i++) {
		const vec_f64 square = vec_to_doubles(x, i);

		/* Half the exponent is a guess within 7%. */
		roots[i] = (vec_f64)(((vec_u64)square >> 1) + (UINT64_C(1023) << 51));
		for (int step = 0; step < 5; step++)
			roots[i] = (roots[i] + square / roots[i]) / 2;
	}
	return vec_choose((x > 0) & (x < __builtin_inff()), vec_from_doubles(roots[0], roots[1]),
	                  vec_choose(x < 0, vec_real(__builtin_nanf("")), x));
#endif
}

QP_INLINE vec_f32 qp_curve_argument(enum qp_real_curve curve, vec_f32 x)
{
	if (curve == QP_CURVE_TANH)
		return -2 * (vec_f32)((vec)x & INT32_MAX);
	return curve == QP_CURVE_LOGISTIC ? vec_choose(x < -9, x, -x) : x;
}

/* Applies the curve to `count` vectors. */
QP_INLINE void qp_curve_reals(enum qp_real_curve curve, vec_f32 *x, int count)
{
	vec_f32 y[QP_CURVE_VECTORS];

	QP_UNROLL
	for (int i = 0; i < count; i++)
		y[i] = qp_curve_argument(curve, x[i]);
	if (curve == QP_CURVE_TANH)
		qp_exp_as_plain(y, count, true);
	else if (curve == QP_CURVE_EXP || curve == QP_CURVE_LOGISTIC)
		qp_exp_reals(y, count);
	QP_UNROLL
	for (int i = 0; i < count; i++) {
		if (curve == QP_CURVE_LOGISTIC)
			x[i] = vec_choose(x[i] > 16.619047f, vec_real(1),
			                  vec_choose(x[i] < -9, y[i], 1 / (1 + y[i])));
		else if (curve == QP_CURVE_TANH)
			x[i] = (vec_f32)vec_select(vec_splat(INT32_MIN), (vec)x[i], (vec)y[i]);
		else if (curve >= QP_CURVE_SQRT)
			x[i] = curve == QP_CURVE_SQRT ? qp_sqrt_reals(x[i])
			                              : 1 / qp_sqrt_reals(x[i]);
		else
			x[i] = y[i];
	}
}

#endif
#endif
