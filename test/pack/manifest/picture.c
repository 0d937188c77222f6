#include <criterion/criterion.h>
#include <internal/manifest_writer.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/manifest/picture.h"

static struct qplug_tensor output;

/* A float input feeds a QUANTIZE with the tensor's scale and zero point. */
static void expect_picture(struct qp_tensor input, struct qp_pack_options options,
                           const char *expected)
{
	struct qp_layer quantize = { QP_QUANTIZE, .convert = { 1, input.scale, input.zero_point } };
	const struct qp_graph graph = { .tensors = &input,
		                        .layers = &quantize,
		                        .inputs = &(struct qp_port){ 0 },
		                        .layer_count = 1,
		                        .input_count = 1 };
	struct qp_problems said = { 0 };
	const struct qp_manifest_source source = {
		&graph,       &options, &(struct qp_embedded){ .damaged = false },
		&said.memory, &said,    &said
	};
	struct qplug_model_info info = { .outputs = &output, .output_count = 1 };

	qp_picture_describe(&info, &source);

	json_t *manifest = info.picture ? qp_keys_write(qp_picture_keys, info.picture, &(int){ 1 })
	                                : json_pack("{ss}", "no_picture", info.no_picture);
	char *text = json_dumps(manifest, JSON_COMPACT | JSON_REAL_PRECISION(5));
	const char *actual = said.count ? said.lines[0] : text;

	cr_expect(strstr(actual, expected), "got %s, expected %s", actual, expected);
	free(text);
	json_decref(manifest);
	qp_problems_release(&said);
}

static struct qp_tensor ranged(enum qplug_type type, float scale, int zero)
{
	return (struct qp_tensor){
		.type = type, .rank = 4, .shape = { 1, 6, 8, 1 }, .scale = scale, .zero_point = zero
	};
}

static void expect_shape(int rank, const int32_t *shape, const char *expected)
{
	struct qp_tensor input = ranged(QPLUG_INT8, 1, -128);

	input.rank = rank;
	memcpy(input.shape, shape, rank * sizeof(*shape));
	expect_picture(input, (struct qp_pack_options){ 0 }, expected);
}

#define UNCHANGED "\"resize\":\"crop\"}"

Test(picture, shapes)
{
	expect_shape(4, (int32_t[]){ 1, 6, 8, 3 },
	             "\"width\":8,\"height\":6,\"channels\":3,\"layout\":\"hwc\"");
	expect_shape(4, (int32_t[]){ 1, 3, 6, 8 },
	             "\"width\":8,\"height\":6,\"channels\":3,\"layout\":\"chw\"");
	expect_shape(3, (int32_t[]){ 1, 6, 8 }, "\"width\":8,\"height\":6,\"channels\":1");
	expect_shape(4, (int32_t[]){ 2, 6, 8, 3 }, "no_picture");
	expect_shape(4, (int32_t[]){ 1, 6, 8, 4 }, "no_picture");
	expect_shape(4, (int32_t[]){ 1, 1, 100, 1 }, "no_picture");
	expect_shape(4, (int32_t[]){ 1, 1, 100, 3 }, "no_picture");
	expect_shape(2, (int32_t[]){ 1, 48 }, "no_picture");
}

Test(picture, only_the_usual_ranges_are_assumed)
{
	const struct qp_pack_options none = { 0 };

	expect_picture(ranged(QPLUG_INT8, 1 / 255.F, -128), none, UNCHANGED);
	expect_picture(ranged(QPLUG_INT8, 1.015F / 255, -128), none, UNCHANGED);
	expect_picture(ranged(QPLUG_INT8, 1 / 128.F, 0), none, UNCHANGED);
	expect_picture(ranged(QPLUG_UINT8, 1 / 127.5F, 127), none, UNCHANGED);
	expect_picture(ranged(QPLUG_UINT8, 1, 0), none, UNCHANGED);
	expect_picture(ranged(QPLUG_FLOAT32, 1 / 255.F, -128), none,
	               "\"mean\":[0.0],\"std\":[255.0]");
	expect_picture(ranged(QPLUG_FLOAT32, 1 / 128.F, 0), none,
	               "\"mean\":[128.0],\"std\":[128.0]");
	expect_picture(ranged(QPLUG_INT8, 1.03F / 255, -128), none, "range, 0..1.03, does not say");
	expect_picture(ranged(QPLUG_INT8, 1, 0), none, "--mean 128 --std 1 would fill");
	expect_picture(ranged(QPLUG_FLOAT32, 0.02F, -20), none, "range, -2.16..2.94, does not say");
	expect_picture(ranged(QPLUG_INT16, 255.F / 32767, 0), none, "\"mean\":[0.0],\"std\":[1.0]");
	expect_picture(ranged(QPLUG_INT16, 1.F / 32767, 0), none, "nothing in the model says");
}

Test(picture, a_model_with_spatial_outputs_sees_the_whole_picture)
{
	const int32_t shape[] = { 1, 64, 96, 3 };

	output = (struct qplug_tensor){ .rank = 4, .shape = { 1, 1, 1, 10 } };
	expect_shape(4, shape, UNCHANGED);
	output = (struct qplug_tensor){ .rank = 4, .shape = { 1, 8, 12, 2 } };
	expect_shape(4, shape, "\"resize\":\"squash\"}");
	output = (struct qplug_tensor){ .rank = 3, .shape = { 1, 84, 96 + 24 + 6 } };
	expect_shape(4, shape, "\"resize\":\"pad\",\"pad\":114}");
	expect_picture(ranged(QPLUG_UINT8, 1, 0), (struct qp_pack_options){ .resize = "crop" },
	               UNCHANGED);
}

Test(picture, options)
{
	const struct qp_tensor input = ranged(QPLUG_INT8, 0.02F, 0);
	struct qp_pack_options options = { .normalization = { { 120 }, { 60 }, 1, 1 },
		                           .resize = "pad" };

	expect_picture(input, options, "\"resize\":\"pad\",\"mean\":[120.0],\"std\":[60.0]");
	options.normalization = (struct qp_normalization){ { 1, 2, 3 }, { 60 }, 3, 1 };
	expect_picture(input, options, "grey pictures");
	options.normalization = (struct qp_normalization){ { 0.485F }, { 0.229F }, 1, 1 };
	expect_picture(input, options, "almost no shades");
	options.normalization = (struct qp_normalization){ { 127.5F }, { 127.5F }, 1, 1 };
	expect_picture(ranged(QPLUG_INT8, 1, 0), options, "almost no shades");
	options.normalization = (struct qp_normalization){ { 120 }, { 15 }, 1, 1 };
	expect_picture(input, options, "most pixels will be clipped");
	options.normalization = (struct qp_normalization){ 0 };
	expect_picture(input, options, "--resize has no effect");
}
