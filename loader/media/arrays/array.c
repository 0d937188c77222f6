#include "loader/media/arrays/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OUTSIDE "lie outside %.4g to %.4g, the input's range, and saturate; check their scale"

struct array_shape_text {
	char text[100];
};

static struct array_shape_text show_shape(const uint64_t *shape, uint32_t rank)
{
	struct array_shape_text shown = { "" };
	size_t length = 0;

	for (uint32_t i = 0; i < rank && length < sizeof shown.text; i++)
		length += (size_t)snprintf(shown.text + length, sizeof shown.text - length,
		                           "%s%" PRIu64, i ? ", " : "", shape[i]);
	return shown;
}

/* Whether the array's axes from `first` on are the input's. Axes of length 1 change no order. */
static bool same_axes(const struct qplug_array *array, uint32_t first,
                      const struct qplug_tensor *input)
{
	for (uint32_t i = first, j = 0;; i++, j++) {
		while (i < array->rank && array->shape[i] == 1)
			i++;
		while (j < input->rank && input->shape[j] == 1)
			j++;
		if (i == array->rank || j == input->rank)
			return i == array->rank && j == input->rank;
		if (array->shape[i] != input->shape[j])
			return false;
	}
}

static bool shape_fits(const struct qplug_array *array, const struct qplug_tensor *input,
                       uint64_t *samples, struct qplug_error *problem)
{
	uint64_t expected[QPLUG_MAX_RANK];

	*samples = 1;
	if (same_axes(array, 0, input))
		return true;
	if (array->rank > 0 && same_axes(array, 1, input)) {
		*samples = array->shape[0];
		return true;
	}
	for (uint32_t i = 0; i < input->rank; i++)
		expected[i] = input->shape[i];
	return qp_refuse(problem,
	                 "the array has shape (%s), expected (%s) or a batch of those; "
	                 "reshape or transpose it",
	                 show_shape(array->shape, array->rank).text,
	                 show_shape(expected, input->rank).text);
}

bool qp_is_number_type(char kind, uint32_t item_bytes)
{
	bool wide = item_bytes == 2 || item_bytes == 4 || item_bytes == 8;

	return kind == 'f' ? wide : (kind == 'i' || kind == 'u') && (wide || item_bytes == 1);
}

/* Integers of another type might be raw values, real ones or pixels, so they are not guessed at. */
static bool type_fits(const struct qplug_array *array, const struct qplug_tensor *input,
                      struct qplug_error *problem)
{
	const char *expected = qplug_type_name(input->type);
	bool takes_reals = qplug_type_is_float(input->type) || input->scale != 0;
	const char *kind = array->kind == 'f' ? "float" : array->kind == 'u' ? "uint" : "int";
	char found[16];

	if (!qp_is_number_type(array->kind, array->item_bytes))
		return qp_refuse(problem,
		                 "the array holds '%c%" PRIu32 "', expected integers or floats",
		                 array->kind, array->item_bytes);
	snprintf(found, sizeof found, "%s%" PRIu32, kind, array->item_bytes * 8);
	if (array->kind == 'f' ? takes_reals : strcmp(found, expected) == 0)
		return true;
	return qp_refuse(problem, "the array holds %s, expected %s%s; convert it", found, expected,
	                 input->scale != 0 ? " (raw values) or float32 (real values)" : "");
}

enum qplug_status qplug_array_samples(const struct qplug_array *array,
                                      const struct qplug_tensor *tensor, uint64_t *samples,
                                      struct qplug_error *error)
{
	struct qplug_error problem;

	if (shape_fits(array, tensor, samples, &problem) && type_fits(array, tensor, &problem))
		return QPLUG_OK;
	return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "%s", problem.message);
}

static uint64_t bits_of(const struct qplug_array *array, const uint8_t *element)
{
	uint64_t bits = 0;

	if (array->item_bytes == sizeof bits && !array->big_endian) {
		memcpy(&bits, element, sizeof bits);
		return bits;
	}
	for (uint32_t i = 0; i < array->item_bytes; i++)
		bits = bits << 8 | element[array->big_endian ? i : array->item_bytes - 1 - i];
	return bits;
}

static float from_half(unsigned bits)
{
	int exponent = (int)(bits >> 10 & 31);
	unsigned fraction = bits & 1023;
	float magnitude = exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
	                           : ldexpf((float)fraction, -24);

	if (exponent == 31)
		magnitude = fraction ? NAN : INFINITY;
	return bits & 0x8000 ? -magnitude : magnitude;
}

static float real_of(const struct qplug_array *array, const uint8_t *element)
{
	uint64_t bits = bits_of(array, element);
	uint32_t narrow_bits = (uint32_t)bits;
	double wide;
	float narrow;

	if (array->item_bytes == 2)
		return from_half(narrow_bits);
	memcpy(&wide, &bits, sizeof wide);
	memcpy(&narrow, &narrow_bits, sizeof narrow);
	return array->item_bytes == 4 ? narrow : (float)wide;
}

static void read_reals(const struct qplug_array *array, const uint8_t *elements, size_t count,
                       float *values)
{
	if (array->item_bytes == sizeof *values && !array->big_endian) {
		memcpy(values, elements, count * sizeof *values);
		return;
	}
	for (size_t i = 0; i < count; i++)
		values[i] = real_of(array, elements + i * array->item_bytes);
}

/* The real values that an input holds, and how far past them a value may be and not count. */
struct real_bounds {
	double least, most, slack;
};

static bool saturates(const struct real_bounds *bounds, float value)
{
	return value < bounds->least - bounds->slack || value > bounds->most + bounds->slack;
}

/* Channels lie along the last axis, unless the input is a picture in planes. */
static size_t count_channels(const struct qplug_tensor *input, size_t *run)
{
	bool planes = input->rank == 4 && input->shape[1] > 1 && input->shape[1] <= 4 &&
	              input->shape[3] > 4;

	*run = planes ? (size_t)input->shape[2] * input->shape[3] : 1;
	return input->rank ? input->shape[planes ? 1 : input->rank - 1] : 1;
}

/* A channel saturates if over a quarter of its values do, since a few peaks are usual. */
static void note_saturation(const struct qplug_array *array, const uint8_t *sample,
                            const struct qplug_tensor *input, struct real_bounds bounds,
                            struct qplug_error *note)
{
	enum {
		MAX_NAMED = 12
	};
	size_t run, found = 0, length = 0, total = 0;
	const size_t channels = count_channels(input, &run), each = input->elements / channels;
	char names[MAX_NAMED * 24 + 40] = "";

	/* One value alone is no peak only if it is far out. */
	if (each < 4 && channels > 1)
		bounds.slack = (bounds.most - bounds.least) / 2;
	for (size_t channel = 0; channel < channels; channel++) {
		size_t outside = 0;

		for (size_t i = 0; i < each; i++) {
			size_t index = (i / run * channels + channel) * run + i % run;

			outside += saturates(&bounds,
			                     real_of(array, sample + index * array->item_bytes));
		}
		total += outside;
		if (outside > each / 4 && found++ < MAX_NAMED)
			length += (size_t)snprintf(names + length, sizeof names - length, "%s%zu",
			                           length ? ", " : "", channel);
	}
	if (found > MAX_NAMED)
		snprintf(names + length, sizeof names - length, " and %zu more", found - MAX_NAMED);
	if (found == channels)
		qp_refuse(note, "%s values " OUTSIDE, total > input->elements / 2 ? "most" : "many",
		          bounds.least, bounds.most);
	else if (found)
		qp_refuse(note, "the values of channel%s %s (counting from 0) " OUTSIDE,
		          found > 1 ? "s" : "", names, bounds.least, bounds.most);
}

static bool quantize(const struct qplug_array *array, const uint8_t *sample,
                     const struct qplug_tensor *input, uint8_t *tensor, struct qplug_error *note,
                     struct qplug_error *problem)
{
	enum {
		CHUNK = 256
	};
	const struct qplug_type_traits *type = qplug_type_traits(input->type);
	const bool bounded = type->kind != 'f';
	const struct real_bounds bounds = {
		.least = bounded ? ((double)type->least - input->zero_point) * input->scale
		                 : -INFINITY,
		.most = bounded ? ((double)type->most - input->zero_point) * input->scale
		                : INFINITY,
		.slack = input->scale,
	};
	float values[CHUNK];
	size_t outside = 0;

	for (size_t start = 0; start < input->elements; start += CHUNK) {
		size_t count = input->elements - start < CHUNK ? input->elements - start : CHUNK;

		read_reals(array, sample + start * array->item_bytes, count, values);
		for (size_t i = 0; i < count; i++) {
			if (isnan(values[i]))
				return qp_refuse(problem, "value %zu is NaN, expected a number",
				                 start + i);
			outside += saturates(&bounds, values[i]);
		}
		qplug_tensor_quantize(input, values, count,
		                      tensor + start * qplug_type_bytes(input->type));
	}
	if (outside > input->elements / 2)
		qp_refuse(note, "most values " OUTSIDE, bounds.least, bounds.most);
	if (outside)
		note_saturation(array, sample, input, bounds, note);
	return true;
}

bool qp_array_convert(const struct qplug_array *array, const uint8_t *sample,
                      const struct qplug_tensor *input, uint8_t *tensor, struct qplug_error *note,
                      struct qplug_error *problem)
{
	if (array->kind == 'f')
		return quantize(array, sample, input, tensor, note, problem);
	if (array->big_endian)
		/* Elements are a power of two long, so this reverses each. */
		for (size_t i = 0; i < input->bytes; i++)
			tensor[i] = sample[i ^ (array->item_bytes - 1)];
	else
		memcpy(tensor, sample, input->bytes);
	return true;
}

bool qp_array_check_size(uint64_t bytes, uint64_t samples, size_t sample_bytes,
                         struct qplug_error *problem)
{
	if (bytes / sample_bytes < samples)
		return qp_refuse(problem, QP_CUT_ARRAY);
	return bytes == samples * sample_bytes || qp_refuse(problem, QP_LONG_ARRAY);
}

void qp_array_transpose(const struct qplug_array *array, uint64_t samples, size_t sample_bytes,
                        const uint8_t *stored, size_t count, uint8_t *result)
{
	const size_t item_bytes = array->item_bytes;

	for (size_t element = 0; element < sample_bytes / item_bytes; element++) {
		size_t place = 0, rest = element;

		for (uint32_t axis = samples > 1; axis < array->rank; axis++) {
			place = place * array->shape[axis] + rest % array->shape[axis];
			rest /= array->shape[axis];
		}
		for (size_t sample = 0; sample < count; sample++, stored += item_bytes)
			memcpy(result + sample * sample_bytes + place * item_bytes, stored,
			       item_bytes);
	}
}

enum qplug_status qplug_array_convert(const struct qplug_array *array,
                                      const struct qplug_tensor *tensor, void *samples,
                                      const struct qplug_log *log, struct qplug_error *error)
{
	const size_t sample_bytes = tensor->elements * array->item_bytes;
	struct qplug_error note = { 0 }, problem;
	const uint8_t *data = array->data;
	uint8_t *reordered = NULL;
	uint64_t count;
	bool good = true;

	if (qplug_array_samples(array, tensor, &count, &problem) ||
	    !qp_array_check_size(array->bytes, count, sample_bytes, &problem))
		return qp_pass_on(&problem, NULL, error);
	if (array->fortran_order && count) {
		reordered = malloc(array->bytes);
		if (!reordered)
			return QP_NO_MEMORY(error, NULL);
		qp_array_transpose(array, count, sample_bytes, data, (size_t)count, reordered);
		data = reordered;
	}
	for (size_t i = 0; good && i < count; i++)
		good = qp_array_convert(array, data + i * sample_bytes, tensor,
		                        (uint8_t *)samples + i * tensor->bytes, &note, &problem);
	free(reordered);
	if (good && note.status)
		qp_log(log, "%s", note.message);
	return good ? QPLUG_OK : qp_pass_on(&problem, NULL, error);
}
