/* Values: an output of which nothing more is known. */
#include "loader/answer/scores.h"
#include "loader/base/error.h"

/*
 * A sum of reals is kept as a sum of mantissas for each exponent, so the order of its terms does
 * not matter. The last count is of terms that are too large or not numbers.
 */
enum {
	MANTISSA_BITS = 20,
	LEAST_EXPONENT = -300, /* the squares of floats lie within 2^-298 and 2^256 */
	SUM_LENGTH = 600,
};

enum {
	MEASURED = 0,
	SQUARED_ERRORS = 1,                        /* the sum of each sample's mean */
	COSINE_GAPS = SQUARED_ERRORS + SUM_LENGTH, /* the sum of 1 - cosine */
	COUNT_LENGTH = COSINE_GAPS + SUM_LENGTH,
};

static void add_term(uint64_t *sum, double term)
{
	int exponent;
	const double mantissa = frexp(term, &exponent);

	if (!isfinite(term) || exponent - LEAST_EXPONENT >= SUM_LENGTH - 1)
		sum[SUM_LENGTH - 1]++;
	else if (term > 0 && exponent >= LEAST_EXPONENT)
		sum[exponent - LEAST_EXPONENT] += (uint64_t)llround(ldexp(mantissa, MANTISSA_BITS));
}

static double total(const uint64_t *sum)
{
	double result = 0;

	for (int i = 0; i < SUM_LENGTH - 1; i++)
		result += ldexp((double)sum[i], i + LEAST_EXPONENT - MANTISSA_BITS);
	return sum[SUM_LENGTH - 1] ? NAN : result;
}

static bool fits(const struct qplug_tensor *output)
{
	(void)output;
	return true;
}

static enum qplug_status match(struct qp_output_pair *pair, struct qplug_error *error)
{
	if (pair->tensors[0]->elements != pair->tensors[1]->elements)
		return QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, NULL,
		               "cannot compare the models: output `%s` has %zu values in A and %zu "
		               "in B",
		               pair->tensors[0]->name, pair->tensors[0]->elements,
		               pair->tensors[1]->elements);
	pair->count_length = COUNT_LENGTH;
	return QPLUG_OK;
}

static double value(const struct qp_output_pair *pair, const struct qplug_pair *sample, int side,
                    size_t index)
{
	return qplug_tensor_value(pair->tensors[side], qp_output_data(pair, sample, side), index);
}

static double difference(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	double largest = 0;

	for (size_t i = 0; i < pair->tensors[0]->elements; i++)
		largest = fmax(largest,
		               qp_distance(value(pair, sample, 0, i), value(pair, sample, 1, i)));
	return largest;
}

static bool agree(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	return difference(pair, sample) <=
	       fmaxf(pair->tensors[0]->scale, pair->tensors[1]->scale) / 2;
}

static void count(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts)
{
	const size_t elements = pair->tensors[0]->elements;
	double squared_error = 0, product = 0, a_square = 0, b_square = 0;

	for (size_t i = 0; i < elements; i++) {
		const double a = value(pair, sample, 0, i);
		const double b = value(pair, sample, 1, i);

		/* A mask of -inf, say, that both models have. */
		if (!isfinite(a) && qp_distance(a, b) == 0)
			continue;
		squared_error += (a - b) * (a - b);
		product += a * b;
		a_square += a * a;
		b_square += b * b;
	}

	const double lengths = sqrt(a_square * b_square);

	counts[MEASURED]++;
	add_term(counts + SQUARED_ERRORS, squared_error / (double)elements);
	/* Zeros point nowhere, so they are like other zeros and like nothing else. */
	if (squared_error != 0)
		add_term(counts + COSINE_GAPS, lengths == 0 ? 1 : 1 - product / lengths);
}

static void summarize(const uint64_t *counts, struct qplug_tally_output *result)
{
	if (!counts[MEASURED])
		return;
	result->rms_error = sqrt(total(counts + SQUARED_ERRORS) / (double)counts[MEASURED]);
	result->cosine_similarity = 1 - total(counts + COSINE_GAPS) / (double)counts[MEASURED];
}

const struct qp_output_kind qp_values_kind = {
	.traits = { "values", NULL, "no value differs by more than half a quantization step", NAN },
	.fits = fits,
	.match = match,
	.agree = agree,
	.difference = difference,
	.count = count,
	.summarize = summarize,
};
