#include <criterion/criterion.h>
#include <math.h>
#include <qplug/media.h>
#include <stdio.h>
#include <string.h>

TestSuite(arrays, .timeout = 60);

static const struct qplug_tensor input = { .type = QPLUG_INT8,
	                                   .rank = 4,
	                                   .shape = { 1, 2, 3, 1 },
	                                   .scale = 0.5F,
	                                   .zero_point = -3,
	                                   .elements = 6,
	                                   .bytes = 6 };
static struct qplug_array npy;
static struct qplug_error problem;
static int notes;
static char last_note[300];

static bool parse(const char *dictionary)
{
	char head[256] = "\x93NUMPY\1";

	head[8] = (char)snprintf(head + 10, sizeof head - 10, "%s\n", dictionary);
	return !qplug_array_decode("a.npy", head, 10U + (uint8_t)head[8], &npy, &problem);
}

/* The number of samples, or 0 for a refusal. */
static uint64_t fit(const struct qplug_tensor *tensor, const char *type, bool fortran,
                    const char *shape)
{
	char dictionary[200];
	uint64_t samples;

	snprintf(dictionary, sizeof dictionary,
	         "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type,
	         fortran ? "True" : "False", shape);
	return parse(dictionary) && !qplug_array_samples(&npy, tensor, &samples, &problem) ? samples
	                                                                                   : 0;
}

static void count_note(void *count, const char *line)
{
	cr_assert(strstr(line, "outside -62.5 to 65"), "%s", line);
	snprintf(last_note, sizeof last_note, "%s", line);
	++*(int *)count;
}

static bool convert(const void *data, size_t bytes, const struct qplug_tensor *tensor, void *result)
{
	npy.data = data;
	npy.bytes = bytes;
	return !qplug_array_convert(&npy, tensor, result, &(struct qplug_log){ count_note, &notes },
	                            &problem);
}

Test(arrays, headers_of_other_writers_are_read)
{
	cr_assert(parse("{\"shape\":(7L,2L),\"fortran_order\":True,\"descr\":\">f8\"}"));
	cr_assert(npy.rank == 2 && npy.shape[0] == 7 && npy.shape[1] == 2);
	cr_assert(npy.kind == 'f' && npy.item_bytes == 8 && npy.big_endian && npy.fortran_order);
}

Test(arrays, malformed_headers_are_refused)
{
	static const char *const headers[] = {
		"{}",
		"{'descr': '<f4', 'shape': (1,)}",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (1,)",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (1 2)}",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (18446744073709551617,)}",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (1,), 'more': 1}",
	};

	for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
		cr_assert(!parse(headers[i]) && strstr(problem.message, "malformed"), "%s",
		          headers[i]);
}

Test(arrays, only_axes_of_length_one_may_differ)
{
	cr_assert_eq(fit(&input, "|i1", false, "1, 2, 3, 1"), 1);
	cr_assert_eq(fit(&input, "|i1", false, "2, 3"), 1);
	cr_assert_eq(fit(&input, "|i1", false, "2, 2, 3"), 2);
	cr_assert_eq(fit(&input, "|i1", false, "5, 1, 2, 3, 1"), 5);

	static const char *const wrong[] = { "",        "6,",         "5, 6", "2, 3, 5",
		                             "0, 2, 3", "4, 5, 2, 3", "3, 2" };
	for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
		cr_assert_eq(fit(&input, "|i1", false, wrong[i]), 0, "(%s)", wrong[i]);
	cr_assert(strstr(problem.message, "shape (3, 2), expected (1, 2, 3, 1)"), "%s",
	          problem.message);
}

Test(arrays, other_types_are_refused)
{
	static const char *const wrong[] = {
		"|u1", "<i2", "<i8", "|b1", "<c8", "|O", "<U1", "<f16"
	};

	for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
		cr_assert(!fit(&input, wrong[i], false, "2, 3") && strstr(problem.message, "holds"),
		          "%s", wrong[i]);
}

Test(arrays, floats_of_each_width_and_byte_order_are_quantized)
{
	static const uint8_t halves[] = { 0, 0, 0x34, 0, 0xb4, 0, 0x49, 0, 0x7c, 0, 0xe3, 0xd0 };
	static const float floats[] = { 0, 0.25F, -0.25F, 10, INFINITY, -1000 };
	static const double doubles[] = { 0, 0.25, -0.25, 10, 1e300, -1000 };
	static const int8_t expected[] = { -3, -2, -4, 17, 127, -128 };
	const struct {
		const char *type;
		const void *data;
	} cases[] = { { ">f2", halves }, { "<f4", floats }, { "<f8", doubles } };

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		uint8_t tensor[6];

		cr_assert_eq(fit(&input, cases[i].type, false, "2, 3"), 1);
		cr_assert(convert(cases[i].data, 6UL * npy.item_bytes, &input, tensor));
		cr_assert_arr_eq(tensor, expected, sizeof expected, "%s", cases[i].type);
		cr_assert_eq(notes, (int)i + 1);
	}
}

Test(arrays, big_endian_integers_are_swapped)
{
	const struct qplug_tensor counts = {
		.type = QPLUG_INT32, .rank = 1, .shape = { 2 }, .elements = 2, .bytes = 8
	};
	static const uint8_t data[] = { 0, 0, 1, 2, 0xff, 0xff, 0xff, 0xfe };
	int32_t tensor[2];

	cr_assert_eq(fit(&counts, "<f4", false, "2,"), 0);
	cr_assert_eq(fit(&counts, ">i4", true, "2,"), 1);
	cr_assert(convert(data, sizeof data, &counts, tensor));
	cr_assert(tensor[0] == 258 && tensor[1] == -2);
}

Test(arrays, a_batch_in_fortran_order_is_reordered_and_must_be_whole)
{
	static const int8_t stored[] = { 0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11, 0 };
	int8_t samples[12];

	cr_assert_eq(fit(&input, "|i1", true, "2, 2, 3"), 2);
	cr_assert(convert(stored, 12, &input, samples));
	for (int i = 0; i < 12; i++)
		cr_assert_eq(samples[i], i);
	cr_assert(!convert(stored, 11, &input, samples) && strstr(problem.message, "cut short"));
	cr_assert(!convert(stored, 13, &input, samples) && strstr(problem.message, "more data"));
}

Test(arrays, saturation_is_noted_once_and_nan_is_refused)
{
	float reals[] = { 0, 0, 0, 0, 0, 0, 99, 99, 99, 99, 0, 0, 99, 99, 99, 99, 99, 99 };
	int8_t samples[18];

	cr_assert_eq(fit(&input, "<f4", false, "3, 2, 3"), 3);
	cr_assert(convert(reals, sizeof reals, &input, samples));
	cr_assert_eq(notes, 1);
	reals[8] = NAN;
	cr_assert(!convert(reals, sizeof reals, &input, samples));
	cr_assert(strstr(problem.message, "value 2 is NaN"), "%s", problem.message);
}

/* Converts 24 values, of which those with a bit in `outside` are too large. */
static const char *note_for(const char *shape, uint32_t outside, struct qplug_tensor tensor)
{
	float reals[24];
	int8_t sample[24];

	tensor.scale = input.scale;
	tensor.zero_point = input.zero_point;
	tensor.type = QPLUG_INT8;
	tensor.elements = tensor.bytes = 24;
	for (int i = 0; i < 24; i++)
		reals[i] = outside >> i & 1 ? 500 : 1;
	*last_note = 0;
	cr_assert_eq(fit(&tensor, "<f4", false, shape), 1);
	cr_assert(convert(reals, sizeof reals, &tensor, sample));
	return last_note;
}

Test(arrays, channels_that_saturate_are_named)
{
	const struct qplug_tensor sensors = { .rank = 3, .shape = { 1, 6, 4 } };
	const struct qplug_tensor planes = { .rank = 4, .shape = { 1, 2, 2, 6 } };
	const struct qplug_tensor features = { .rank = 2, .shape = { 1, 24 } };

	cr_assert(strstr(note_for("6, 4", 0xcccccc, sensors), "channels 2, 3 ("), "%s", last_note);
	cr_assert_str_empty(note_for("6, 4", 0x8421, sensors));
	cr_assert(strstr(note_for("6, 4", 0xffffff, sensors), "most values"), "%s", last_note);
	cr_assert(strstr(note_for("2, 2, 6", 0xfff000, planes), "channel 1 ("), "%s", last_note);
	cr_assert(strstr(note_for("24,", 0x20, features), "channel 5 ("), "%s", last_note);
	cr_assert(strstr(note_for("24,", 0xffff, features), "11 and 4 more"), "%s", last_note);
}
