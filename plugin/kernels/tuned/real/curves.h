/* The costly functions of plugin/kernels/plain/real.h, by the same operations on whole vectors. */
#ifndef QP_TUNED_REAL_CURVES_H
#define QP_TUNED_REAL_CURVES_H

#define QP_INVERSE_LOG_TWO (1 / 0x1.62e42fefa39efp-1)
/* Beyond this, e^x rounds to 0 or to infinity, and e^x - 1 to -1. */
#define QP_EXP_LIMIT 200

/* As qp_exp(), or qp_exp_minus_one(), on both halves of a vector side by side. */
QP_INLINE void qp_exp_halves(vec_f32 x, bool minus_one, vec_f64 results[2])
{
	/* A sum with this is rounded to a whole number, which its low bits hold. */
	const double whole = 0x1.8p52;
	vec_f64 twos[2], rest[2], sum[2];

	x = vec_smaller(vec_real(QP_EXP_LIMIT), vec_larger(vec_real(-QP_EXP_LIMIT), x));

	const vec_f32 far = minus_one ? vec_choose(x > -0.5f, vec_real(0), x) : x;

	QP_UNROLL
	for (int i = 0; i < 2; i++) {
		twos[i] = vec_to_doubles(far, i) * QP_INVERSE_LOG_TWO + whole;
		rest[i] = vec_to_doubles(x, i) - (twos[i] - whole) * 0x1.62e42feep-1 -
		          (twos[i] - whole) * 0x1.a39ef35793c76p-33;
		sum[i] = (vec_f64){ 0 } + 1;
	}
	QP_UNROLL
	for (int term = 15; term > 1; term--) {
		sum[0] = 1 + sum[0] * rest[0] * (1.0 / term);
		sum[1] = 1 + sum[1] * rest[1] * (1.0 / term);
	}
	QP_UNROLL
	for (int i = 0; i < 2; i++) {
		const vec_f64 series = sum[i] * rest[i];

		results[i] = (1 + series) * (vec_f64)(((vec_u64)twos[i] + 1023) << 52);
		if (minus_one)
			results[i] = (vec_f64)vec_select((vec)(twos[i] == whole), (vec)series,
			                                 (vec)(results[i] - 1));
	}
}

QP_INLINE vec_f32 qp_exp_reals(vec_f32 x)
{
	vec_f64 halves[2];

	qp_exp_halves(x, false, halves);
	return vec_from_doubles(halves[0], halves[1]);
}

QP_INLINE vec_f32 qp_tanh_reals(vec_f32 x)
{
	vec_f64 grown[2];

	qp_exp_halves(-2 * (vec_f32)((vec)x & INT32_MAX), true, grown);
	return (vec_f32)vec_select(
		vec_splat(INT32_MIN), (vec)x,
		(vec)vec_from_doubles(grown[0] / (grown[0] + 2), grown[1] / (grown[1] + 2)));
}

QP_INLINE vec_f32 qp_logistic_reals(vec_f32 x)
{
	const vec_f32 grown = qp_exp_reals(vec_choose(x < -9, x, -x));

	return vec_choose(x > 16.619047f, vec_real(1), vec_choose(x < -9, grown, 1 / (1 + grown)));
}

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

#endif
