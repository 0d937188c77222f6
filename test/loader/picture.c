#include <criterion/criterion.h>
#include <qplug/qplug.h>
#include <stdlib.h>
#include <string.h>

TestSuite(picture, .timeout = 60);

static uint8_t *noise(size_t bytes)
{
	uint8_t *data = malloc(bytes);
	uint32_t state = 1;

	cr_assert_not_null(data);
	for (size_t i = 0; i < bytes; i++) {
		state = state * 1664525 + 1013904223;
		data[i] = (uint8_t)(state >> 24);
	}
	return data;
}

static uint32_t fnv1a(const uint8_t *data, size_t bytes)
{
	uint32_t hash = 2166136261;

	for (size_t i = 0; i < bytes; i++)
		hash = (hash ^ data[i]) * 16777619;
	return hash;
}

static void prepare(struct qplug_tensor input, struct qplug_picture picture,
                    struct qplug_pixels pixels, void *out)
{
	const struct qplug_model_info info = { .inputs = &input, .picture = &picture };
	struct qplug_error error;

	cr_assert_eq(qplug_picture_prepare(&info, &pixels, out, &error), QPLUG_OK, "%s",
	             error.message);
}

static const struct qplug_tensor uint8_input = { .type = QPLUG_UINT8 };

Test(picture, gives_the_bytes_recorded_from_pillow)
{
	static const struct {
		uint32_t width, height, channels;
		struct qplug_picture to;
		uint32_t hash;
	} cases[] = {
		{ 96, 96, 1, { 96, 96, 1, .resize = QPLUG_RESIZE_CROP }, 0x9d0400b9 },
		{ 28, 28, 1, { 96, 96, 1, .resize = QPLUG_RESIZE_CROP }, 0x57aee35a },
		{ 640, 480, 3, { 96, 96, 1, .resize = QPLUG_RESIZE_CROP }, 0x01a2ad66 },
		{ 333, 501, 3, { 64, 48, 3, .resize = QPLUG_RESIZE_CROP }, 0xf682e5ab },
		{ 50, 400, 3, { 32, 32, 3, .resize = QPLUG_RESIZE_CROP }, 0xa41614a7 },
		{ 301, 77, 3, { 40, 56, 3, .resize = QPLUG_RESIZE_SQUASH }, 0x78a8513a },
		{ 35, 290, 1, { 17, 33, 3, .resize = QPLUG_RESIZE_SQUASH }, 0xa331835b },
		{ 1, 1, 3, { 5, 3, 3, .resize = QPLUG_RESIZE_SQUASH }, 0xb24d0ab8 },
		{ 200, 91, 3, { 49, 49, 3, .resize = QPLUG_RESIZE_PAD }, 0xb190003f },
		{ 61, 180, 3, { 32, 24, 1, .resize = QPLUG_RESIZE_PAD }, 0x6bee70a6 },
		{ 900, 2, 1, { 16, 16, 1, .resize = QPLUG_RESIZE_PAD }, 0xe6a1d1c5 },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		size_t bytes =
			(size_t)cases[i].to.width * cases[i].to.height * cases[i].to.channels;
		uint8_t *in = noise((size_t)cases[i].width * cases[i].height * cases[i].channels);
		uint8_t *out = noise(bytes);

		prepare(uint8_input, cases[i].to,
		        (struct qplug_pixels){ in, cases[i].width, cases[i].height,
		                               cases[i].channels, 0 },
		        out);
		cr_expect_eq(fnv1a(out, bytes), cases[i].hash, "case %zu", i);
		free(in);
		free(out);
	}
}

Test(picture, skips_the_gaps_between_rows)
{
	enum {
		WIDTH = 37,
		HEIGHT = 29,
		ROW = 3 * WIDTH,
		STRIDE = ROW + 5
	};
	uint8_t *spaced = noise((size_t)HEIGHT * STRIDE);
	uint8_t packed[HEIGHT][ROW];

	for (size_t y = 0; y < HEIGHT; y++)
		memcpy(packed[y], spaced + y * STRIDE, ROW);
	for (uint32_t channels = 1; channels <= 3; channels += 2) {
		const struct qplug_picture to = { .width = 10, .height = 10, .channels = channels };
		uint8_t out[2][300] = { 0 };

		prepare(uint8_input, to, (struct qplug_pixels){ spaced, WIDTH, HEIGHT, 3, STRIDE },
		        out[0]);
		prepare(uint8_input, to, (struct qplug_pixels){ *packed, WIDTH, HEIGHT, 3, 0 },
		        out[1]);
		cr_expect_arr_eq(out[0], out[1], sizeof out[0]);
	}
	free(spaced);
}

Test(picture, writes_each_type_and_layout)
{
	const struct qplug_pixels two = { (const uint8_t[]){ 0, 100, 255, 10, 20, 30 }, 2, 1, 3,
		                          0 };
	struct qplug_picture to = { 2, 1, 3, .mean = { 10, 20, 30 }, .std = { 1, 2, 0.5F } };
	int8_t small[6];
	float real[6];

	prepare((struct qplug_tensor){ .type = QPLUG_INT8, .scale = 0.0078F, .zero_point = -1 }, to,
	        two, small);
	cr_expect_arr_eq(small, ((int8_t[]){ -128, -28, 127, -118, -108, -98 }), sizeof small);

	to.normalized = true;
	prepare((struct qplug_tensor){ .type = QPLUG_INT8, .scale = 2, .zero_point = 3 }, to, two,
	        small);
	cr_expect_arr_eq(small, ((int8_t[]){ -2, 23, 127, 3, 3, 3 }), sizeof small);

	to.channels_first = true;
	prepare((struct qplug_tensor){ .type = QPLUG_FLOAT32 }, to, two, real);
	cr_expect_arr_eq(real, ((float[]){ -10, 0, 40, 0, 450, 0 }), sizeof real);
}

Test(picture, refuses_what_is_no_picture)
{
	uint8_t data[16] = { 0 };
	const struct qplug_pixels bad[] = {
		{ data, 0, 1, 1, 0 }, { data, 1, 0, 1, 0 },          { data, 1, 1, 4, 0 },
		{ data, 2, 2, 3, 5 }, { data, UINT32_MAX, 1, 1, 0 }, { NULL, 1, 1, 1, 0 },
	};
	struct qplug_model_info info = { .name = "m",
		                         .inputs = &uint8_input,
		                         .picture = &(struct qplug_picture){
						 .width = 1, .height = 1, .channels = 1 } };
	struct qplug_error error;

	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		cr_expect_eq(qplug_picture_prepare(&info, &bad[i], data, NULL),
		             QPLUG_ERROR_ARGUMENT, "case %zu", i);
	info.picture = NULL;
	info.no_picture = "pass --mean";
	cr_assert(qplug_picture_prepare(&info, &(struct qplug_pixels){ data, 1, 1, 1, 0 }, data,
	                                &error));
	cr_expect_str_eq(error.message, "m: pass --mean");
}

Test(picture, bgr_reverses_the_channels_and_padding_has_its_shade)
{
	const uint8_t orange[] = { 250, 120, 10 };
	const struct qplug_picture picture = { 3,           1,
		                               3,           .resize = QPLUG_RESIZE_PAD,
		                               .bgr = true, .pad_shade = 114 };
	uint8_t seen[9];

	prepare(uint8_input, picture, (struct qplug_pixels){ orange, 1, 1, .channels = 3 }, seen);
	cr_assert_arr_eq(seen, ((uint8_t[]){ 114, 114, 114, 10, 120, 250, 114, 114, 114 }), 9);
}
