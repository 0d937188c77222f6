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
static glob_t find_pictures(bool heif)
{
	glob_t found;

	cr_assert_eq(glob(heif ? "heif/*" : "[!h]*/*", 0, NULL, &found), 0);
	cr_assert_gt(found.gl_pathc, heif ? 8 : 60);
	for (char **path = found.gl_pathv; heif && *path; path++) {
		struct qplug_pixels picture;
		struct qplug_error problem;

		if (qplug_pixels_open(*path, NULL, &picture, &problem) &&
		    strstr(problem.message, "has no decoder")) {
			globfree(&found);
			cr_skip_test("%s", problem.message);
		}
		qplug_pixels_free(&picture);
	}
	return found;
}

static size_t read_file(const char *path, uint8_t bytes[static 8192])
{
	FILE *file = fopen(path, "r");

	cr_assert_not_null(file, "%s", path);
	size_t size = fread(bytes, 1, 8192, file);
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

static void expect_same_pixels(glob_t found)
{
	for (char **path = found.gl_pathv; *path; path++) {
		uint8_t expected[8192];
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

static void expect_cuts_refused(glob_t found)
{
	for (char **path = found.gl_pathv; *path; path++) {
		uint8_t bytes[8192];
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

Test(pictures, every_form_gives_the_same_pixels)
{
	expect_same_pixels(find_pictures(false));
}

Test(pictures, a_cut_at_any_byte_is_refused)
{
	expect_cuts_refused(find_pictures(false));
}

Test(pictures, so_it_is_with_heic_and_avif)
{
	expect_same_pixels(find_pictures(true));
	expect_cuts_refused(find_pictures(true));
}

/* A 16-bit PGM of 2,000 pixels that repeat 256 values, a `step` apart. The first is `first`. */
static const char *decode_ramp(unsigned low, unsigned step, unsigned first,
                               struct qplug_range range, uint8_t levels[static 256])
{
	static struct qplug_error problem;
	uint8_t bytes[8192];
	uint8_t *end = bytes + sprintf((char *)bytes, "P5 2000 1 65535\n");
	struct qplug_pixels picture;

	for (unsigned i = 0; i < 2000; i++) {
		unsigned value = i ? low + i % 256 * step : first;

		*end++ = (uint8_t)(value >> 8);
		*end++ = (uint8_t)value;
	}
	if (qplug_pixels_decode("ramp", bytes, (size_t)(end - bytes),
	                        &(struct qplug_decode_options){ .range = range }, &picture,
	                        &problem))
		return problem.message;
	memcpy(levels, picture.data + 256, 256);
	qplug_pixels_free(&picture);
	return "";
}

Test(pictures, a_deep_picture_that_would_be_flat_needs_its_range)
{
	const struct qplug_range own = { 0 };
	uint8_t levels[256];

	cr_assert(strstr(decode_ramp(0, 4, 0, own, levels), "flat, with values from 0 to 1020"));
	cr_assert(strstr(decode_ramp(0, 64, 0, own, levels), "--range LOW,HIGH"), "14 bits");
	cr_assert(strstr(decode_ramp(29000, 4, 65535, own, levels), "flat"), "a hot pixel");
	cr_assert_str_empty(decode_ramp(5, 255, 0, own, levels));
	cr_assert_str_empty(decode_ramp(3 * 257, 0, 257, own, levels), "widened from 8 bits");
	cr_assert(
		strstr(decode_ramp(0, 4, 0, (struct qplug_range){ 9, 1 }, levels), "lower number"));

	cr_assert_str_empty(decode_ramp(29000, 4, 0, (struct qplug_range){ 29040, 29550 }, levels));
	for (int i = 0; i < 256; i++)
		cr_assert_eq(levels[i], i < 10 ? 0 : i > 137 ? 255 : (i - 10) * 2);
}

Test(pictures, a_jpeg_that_ends_early_with_its_end_marker_is_refused)
{
	uint8_t bytes[8192];
	size_t size = read_file("jpeg/baseline.jpg", bytes) - 20;

	memcpy(bytes + size - 2, (uint8_t[]){ 0xff, 0xd9 }, 2);
	expect_refusal(bytes, size, "premature end");
}

Test(pictures, a_jpeg_may_end_in_padding_but_not_in_coded_data)
{
	uint8_t bytes[8192];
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
	uint8_t bytes[8192];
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
	uint8_t bytes[8192];

	expect_refusal(pnm, sizeof pnm - 1, "20000x20000, and the limit");
	expect_refusal(png, sizeof png - 1, "20000x20000, and the limit");

	size_t size = read_file("jpeg/progressive.jpg", bytes);
	memset((uint8_t *)memmem(bytes, size, "\xff\xc2", 2) + 5, 0x50, 4);
	expect_refusal(bytes, size, "20560x20560, and the limit");

	size = read_file("colour/plain.bmp", bytes);
	bytes[20] = 1;
	expect_refusal(bytes, size, "65547x9, and the limit");

	size = read_file("colour/plain.gif", bytes);
	memset(bytes + 6, 0x50, 4);
	expect_refusal(bytes, size, "20560x20560, and the limit");

	size = read_file("alpha/plain.tiff", bytes);
	bytes[20] = 1;
	expect_refusal(bytes, size, "65547x9, and the limit");

	size = read_file("colour/turned.webp", bytes);
	bytes[25] = bytes[28] = 0x50;
	expect_refusal(bytes, size, "20489x20491, and the limit");
}
