/* The kernels' own functions of real numbers, against libm in double. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "plugin/kernels/plain/real.h"

static double elu(double x)
{
	return x < 0 ? expm1(x) : x;
}

static void expect_near(const char *name, float x, float found, double exact)
{
	const float nearest = (float)exact;

	if (isnan(exact) ? !isnan(found) : found != nearest && found != nextafterf(nearest, found))
		cr_assert_fail("%s(%a) is %a, expected %a", name, x, found, exact);
}

Test(real, functions_stay_within_an_ulp_over_all_exponents)
{
	static const struct {
		const char *name;
		enum qp_function function;
		double (*exact)(double);
	} functions[] = {
		{ "cos", QP_COS, cos }, { "elu", QP_ELU, elu }, { "exp", QP_EXP, exp },
		{ "log", QP_LOG, log }, { "sin", QP_SIN, sin }, { "tanh", QP_TANH, tanh },
	};

	for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 20011) {
		float x;

		memcpy(&x, &bits, sizeof(x));
		for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
			expect_near(
				functions[i].name, x,
				qp_real_one(&(struct qp_real){ .function = functions[i].function },
			                    x),
				functions[i].exact(x));
		expect_near("erfc", x, qp_erfc(x), erfc((double)x));
		if (x >= 0 && qp_sqrt(x) != sqrtf(x))
			cr_assert_fail("sqrt(%a) is %a", x, qp_sqrt(x));
	}
}

Test(real, powers_and_remainders_follow_libm)
{
	float values[400] = { 0,    -0.0f, 1,         -1,          2,        -2,        3,  -3,
		              0.5f, -0.5f, 0x1p-149f, 0x1p24f - 1, INFINITY, -INFINITY, NAN };
	const size_t count = sizeof(values) / sizeof(*values);
	uint32_t bits = 1;

	for (size_t i = 15; i < count; i++) {
		bits = bits * 1664525 + 1013904223;
		memcpy(&values[i], &bits, sizeof(bits));
		if (i % 2)
			values[i] = (float)(int32_t)bits / 0x1p28f;
	}
	for (size_t i = 0; i < count * count; i++) {
		const float x = values[i / count], y = values[i % count], rest = fmodf(x, y);
		const float floored = rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
		const float found = qp_floored_remainder(x, y);

		expect_near("pow", x, qp_power(x, y), pow((double)x, (double)y));
		if (isnan(floored) ? !isnan(found)
		                   : found != floored || !signbit(found) != !signbit(floored))
			cr_assert_fail("%a mod %a is %a, expected %a", x, y, found, floored);
	}
}
