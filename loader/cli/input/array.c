#include "loader/cli/input/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct shape_text {
	char text[100];
};

static struct shape_text show_shape(const uint64_t *shape, uint32_t rank)
{
	struct shape_text shown = { "" };
	size_t length = 0;

	for (uint32_t i = 0; i < rank && length < sizeof shown.text; i++)
		length += (size_t)snprintf(shown.text + length, sizeof shown.text - length,
		                           "%s%" PRIu64, i ? ", " : "", shape[i]);
	return shown;
}

/* Whether the array's axes from `first` on are the input's. Axes of length 1 change no order. */
static bool same_axes(const struct qp_npy *npy, uint32_t first, const struct qplug_tensor *input)
{
	for (uint32_t i = first, j = 0;; i++, j++) {
		while (i < npy->rank && npy->shape[i] == 1)
			i++;
		while (j < input->rank && input->shape[j] == 1)
			j++;
		if (i == npy->rank || j == input->rank)
			return i == npy->rank && j == input->rank;
		if (npy->shape[i] != input->shape[j])
			return false;
	}
}

static bool shape_fits(const struct qp_npy *npy, const struct qplug_tensor *input,
                       uint64_t *samples, struct qp_problem *problem)
{
	uint64_t expected[QPLUG_MAX_RANK];

	*samples = 1;
	if (same_axes(npy, 0, input))
		return true;
	if (npy->rank > 0 && same_axes(npy, 1, input)) {
		*samples = npy->shape[0];
		return *samples > 0 || qp_refuse(problem, "the array holds no samples");
	}
	for (uint32_t i = 0; i < input->rank; i++)
		expected[i] = input->shape[i];
	return qp_refuse(problem,
	                 "the array has shape (%s), expected (%s) or a batch of those; "
	                 "reshape or transpose it",
	                 show_shape(npy->shape, npy->rank).text,
	                 show_shape(expected, input->rank).text);
}

/* Integers of another type might be raw values, real ones or pixels, so they are not guessed at. */
static bool type_fits(const struct qp_npy *npy, const struct qplug_tensor *input,
                      struct qp_problem *problem)
{
	const char *expected = qplug_type_name(input->type);
	bool takes_reals = input->type == QPLUG_FLOAT32 || input->scale != 0;
	const char *kind = npy->kind == 'f' ? "float" : npy->kind == 'u' ? "uint" : "int";
	char found[16];

	snprintf(found, sizeof found, "%s%" PRIu32, kind, npy->item_bytes * 8);
	if (npy->kind == 'f' ? takes_reals : strcmp(found, expected) == 0)
		return true;
	return qp_refuse(problem, "the array holds %s, expected %s%s; convert it", found, expected,
	                 input->scale != 0 ? " (raw values) or float32 (real values)" : "");
}

bool qp_array_fits(const struct qp_npy *npy, const struct qplug_tensor *input, uint64_t *samples,
                   struct qp_problem *problem)
{
	return shape_fits(npy, input, samples, problem) && type_fits(npy, input, problem);
}

void qp_input_range(const struct qplug_tensor *input, double range[2])
{
	bool narrow = input->type == QPLUG_INT8 || input->type == QPLUG_UINT8;
	double least = input->type == QPLUG_INT8 ? INT8_MIN : 0;

	range[0] = narrow ? (least - input->zero_point) * input->scale : -INFINITY;
	range[1] = narrow ? (least + 255 - input->zero_point) * input->scale : INFINITY;
}

static bool quantize(const struct qp_npy *npy, const uint8_t *sample,
                     const struct qplug_tensor *input, uint8_t *tensor, bool *saturated,
                     struct qp_problem *problem)
{
	enum {
		CHUNK = 256
	};
	float values[CHUNK];
	double range[2];
	size_t outside = 0;

	qp_input_range(input, range);
	for (size_t start = 0; start < input->elements; start += CHUNK) {
		size_t count = input->elements - start < CHUNK ? input->elements - start : CHUNK;

		for (size_t i = 0; i < count; i++) {
			values[i] = qp_npy_float(npy, sample + (start + i) * npy->item_bytes);
			if (isnan(values[i]))
				return qp_refuse(problem, "value %zu is NaN, expected a number",
				                 start + i);
			outside += values[i] < range[0] - input->scale ||
			           values[i] > range[1] + input->scale;
		}
		qplug_tensor_quantize(input, values, count,
		                      tensor + start * qplug_type_bytes(input->type));
	}
	*saturated = outside > input->elements / 2;
	return true;
}

bool qp_array_convert(const struct qp_npy *npy, const uint8_t *sample,
                      const struct qplug_tensor *input, uint8_t *tensor, bool *saturated,
                      struct qp_problem *problem)
{
	if (npy->kind == 'f')
		return quantize(npy, sample, input, tensor, saturated, problem);
	if (npy->big_endian)
		/* Elements are a power of two long, so this reverses each. */
		for (size_t i = 0; i < input->bytes; i++)
			tensor[i] = sample[i ^ (npy->item_bytes - 1)];
	else
		memcpy(tensor, sample, input->bytes);
	return true;
}
