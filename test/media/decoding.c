#include "loader/media/pictures/pixels.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void enter_pictures(void)
{
	const char *top = getenv("srcdir");

	cr_assert(top && chdir(top) == 0 && chdir("test/media/pictures") == 0, "set srcdir");
}

TestSuite(pictures, .init = enter_pictures, .timeout = 120);

/* In each folder every file holds the pixels of expected.ppm. test/peers/picture_forms.py made
 * them. */
static glob_t find_pictures(void)
{
	glob_t found;

	cr_assert_eq(glob("*/*", 0, NULL, &found), 0);
	cr_assert_gt(found.gl_pathc, 60);
	return found;
}

static size_t read_file(const char *path, uint8_t bytes[static 4096])
{
	FILE *file = fopen(path, "r");

	cr_assert_not_null(file, "%s", path);
	size_t size = fread(bytes, 1, 4096, file);
	cr_assert(feof(file));
	fclose(file);
	return size;
}

/* Returns the problem, or NULL. */
static const char *decode(const void *bytes, size_t size, uint32_t side,
                          struct qplug_pixels *picture)
{
	static struct qplug_error problem;
	const struct qplug_picture input = { .width = side, .height = 1 };
	const struct qplug_decode_options options = { .draft_for = side ? &input : NULL };

	return qplug_pixels_decode("picture", bytes, size, &options, picture, &problem)
	               ? problem.message
	               : NULL;
}

static void expect_refusal(const void *bytes, size_t size, const char *words)
{
	struct qplug_pixels picture;
	const char *problem = decode(bytes, size, 1, &picture);

	cr_assert(problem && strstr(problem, words), "expected '%s', got '%s'", words, problem);
}

Test(pictures, every_form_gives_the_same_pixels)
{
	glob_t found = find_pictures();

	for (char **path = found.gl_pathv; *path; path++) {
		uint8_t expected[4096];
		struct qplug_pixels picture;
		struct qplug_error problem;
		char expected_path[100], header[30];

		snprintf(expected_path, sizeof expected_path, "%.*s/expected.ppm",
		         (int)(strrchr(*path, '/') - *path), *path);
		size_t size = read_file(expected_path, expected);

		cr_assert(!qplug_pixels_open(*path, NULL, &picture, &problem), "%s: %s", *path,
		          problem.message);
		snprintf(header, sizeof header, "P6\n%u %u\n255\n", picture.width, picture.height);
		size_t start = strlen(header);
		cr_assert_eq(memcmp(header, expected, start), 0, "%s has the wrong size", *path);
		for (size_t i = 0; i < size - start; i++)
			cr_assert_eq(picture.data[picture.channels == 1 ? i / 3 : i],
			             expected[start + i], "%s differs at byte %zu", *path, i);
		qplug_pixels_free(&picture);
	}
	globfree(&found);
}

Test(pictures, a_cut_at_any_byte_is_refused)
{
	glob_t found = find_pictures();

	for (char **path = found.gl_pathv; *path; path++) {
		uint8_t bytes[4096];
		struct qplug_pixels picture;
		size_t size = read_file(*path, bytes);

		/* Nothing shows a cut inside the last number of a PGM or PPM in text. */
		if (memcmp(bytes, "P2", 2) == 0 || memcmp(bytes, "P3", 2) == 0)
			while (bytes[size - 2] != ' ')
				size--;
		while (--size > 0) {
			const char *problem = decode(bytes, size, 96, &picture);

			/* A few bytes may not show the format yet. */
			if (!problem || (size > 18 && !strstr(problem, "cut short")))
				cr_assert_fail("%s, cut to %zu bytes: %s", *path, size, problem);
		}
	}
	globfree(&found);
}

Test(pictures, a_jpeg_that_ends_early_with_its_end_marker_is_refused)
{
	uint8_t bytes[4096];
	size_t size = read_file("jpeg/baseline.jpg", bytes) - 20;

	memcpy(bytes + size - 2, (uint8_t[]){ 0xff, 0xd9 }, 2);
	expect_refusal(bytes, size, "premature end");
}

Test(pictures, a_jpeg_may_end_in_padding_but_not_in_coded_data)
{
	uint8_t bytes[4096];
	struct qplug_pixels picture;
	size_t end = read_file("jpeg/baseline.jpg", bytes) - 2;

	memset(bytes + end, 0, 40);
	memcpy(bytes + end + 40, (uint8_t[]){ 0xff, 0xd9 }, 2);
	cr_assert_null(decode(bytes, end + 42, 1, &picture));
	qplug_pixels_free(&picture);
	for (uint8_t i = 0; i < 40; i++)
		bytes[end + i] = i;
	expect_refusal(bytes, end + 42, "extraneous bytes");
}

Test(pictures, too_much_png_metadata_names_the_limit)
{
	static const char text[] = "\0\0\0\3tEXtk\0vCRC.";
	enum {
		HEAD = 33,
		CHUNKS = 1001
	};
	static uint8_t bytes[HEAD + CHUNKS * sizeof text];

	read_file("colour/plain.png", bytes);
	for (size_t i = 0; i < CHUNKS; i++)
		memcpy(bytes + HEAD + i * (sizeof text - 1), text, sizeof text - 1);
	expect_refusal(bytes, sizeof bytes, "64 MiB in 1000 chunks");
}

Test(pictures, a_png_with_a_changed_byte_is_refused)
{
	uint8_t bytes[4096];
	size_t size = read_file("colour/plain.png", bytes);

	bytes[size / 2] ^= 1;
	expect_refusal(bytes, size, "cannot decode");
}

Test(pictures, a_jpeg_is_reduced_only_while_four_times_the_side_remains)
{
	static const struct {
		uint32_t height, min_side, max_side;
	} by_side[] = { [1] = { 4, 1, 1 }, [2] = { 8, 2, 2 }, [3] = { 16, 3, UINT32_MAX } };

	for (uint32_t side = 1; side <= 3; side++) {
		struct qplug_error problem;
		struct qp_raster picture;
		const struct qplug_picture input = { .width = side, .height = 1 };
		const struct qplug_decode_options options = { .draft_for = &input };

		cr_assert(qp_raster_load("orientation/6.jpg", &options, &picture, &problem));
		cr_assert_eq(picture.height, by_side[side].height);
		cr_assert_eq(picture.width, picture.height * 3 / 2);
		cr_assert_eq(picture.min_side, by_side[side].min_side);
		cr_assert_eq(picture.max_side, by_side[side].max_side);
		free(picture.pixels);
	}
}

Test(pictures, another_decoders_pixels_are_turned_and_laid_on_white)
{
	static const uint8_t rows[] = { 1, 2, 3, 255, 77, 9, 9, 9, 0, 77 };
	static const uint8_t expected[] = { 255, 255, 255, 1, 2, 3 };
	const struct qplug_pixels stored = { rows, .width = 1, .height = 2, .channels = 4,
		                             .stride = 5 };
	struct qplug_pixels picture;

	cr_assert_eq(qplug_pixels_upright(&stored, 6, &picture, NULL), QPLUG_OK);
	cr_assert(picture.width == 2 && picture.height == 1 && picture.channels == 3);
	cr_assert_arr_eq(picture.data, expected, sizeof expected);
	qplug_pixels_free(&picture);
}

Test(pictures, the_size_limit_is_found_in_the_header)
{
	static const char pnm[] = "P6 20000 20000 255\n";
	static const char png[] =
		"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x4e\x20\0\0\x4e\x20\x08\x02\0\0\0"
		"\x6c\x12\xd1\x6e\0\0\0\0IDAT";
	uint8_t bytes[4096];

	expect_refusal(pnm, sizeof pnm - 1, "20000x20000, and the limit");
	expect_refusal(png, sizeof png - 1, "20000x20000, and the limit");

	size_t size = read_file("jpeg/progressive.jpg", bytes);
	memset((uint8_t *)memmem(bytes, size, "\xff\xc2", 2) + 5, 0x50, 4);
	expect_refusal(bytes, size, "20560x20560, and the limit");

	size = read_file("colour/plain.bmp", bytes);
	bytes[20] = 1;
	expect_refusal(bytes, size, "65547x9, and the limit");

	size = read_file("colour/turned.webp", bytes);
	bytes[25] = bytes[28] = 0x50;
	expect_refusal(bytes, size, "20489x20491, and the limit");
}
