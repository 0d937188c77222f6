#include "loader/cli/input/array.h"

#include <criterion/criterion.h>
#include <math.h>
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
static struct qp_npy npy;
static struct qp_problem problem;

static bool parse(const char *dictionary)
{
	char head[256] = "\x93NUMPY\1";

	head[8] = (char)snprintf(head + 10, sizeof head - 10, "%s\n", dictionary);
	return qp_npy_parse((const uint8_t *)head, 10U + (uint8_t)head[8], &npy, &problem);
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
	return parse(dictionary) && qp_array_fits(&npy, tensor, &samples, &problem) ? samples : 0;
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
		cr_assert(!parse(headers[i]) && strstr(problem.text, "malformed"), "%s",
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
	cr_assert(strstr(problem.text, "shape (3, 2), expected (1, 2, 3, 1)"), "%s", problem.text);
}

Test(arrays, other_types_are_refused)
{
	static const char *const wrong[] = {
		"|u1", "<i2", "<i8", "|b1", "<c8", "|O", "<U1", "<f16"
	};

	for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
		cr_assert(!fit(&input, wrong[i], false, "2, 3") && strstr(problem.text, "holds"),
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
		bool saturated = true;

		cr_assert_eq(fit(&input, cases[i].type, false, "2, 3"), 1);
		cr_assert(qp_array_convert(&npy, cases[i].data, &input, tensor, &saturated,
		                           &problem));
		cr_assert_arr_eq(tensor, expected, sizeof expected, "%s", cases[i].type);
		cr_assert(!saturated);
	}
}

Test(arrays, big_endian_integers_are_swapped)
{
	const struct qplug_tensor counts = {
		.type = QPLUG_INT32, .rank = 1, .shape = { 2 }, .elements = 2, .bytes = 8
	};
	static const uint8_t data[] = { 0, 0, 1, 2, 0xff, 0xff, 0xff, 0xfe };
	int32_t tensor[2];
	bool saturated;

	cr_assert_eq(fit(&counts, "<f4", false, "2,"), 0);
	cr_assert_eq(fit(&counts, ">i4", true, "2,"), 1);
	cr_assert(qp_array_convert(&npy, data, &counts, (uint8_t *)tensor, &saturated, &problem));
	cr_assert(tensor[0] == 258 && tensor[1] == -2);
}
