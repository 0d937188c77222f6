/*
 * Pixels to a model's input. The pixels equal those of Pillow 13's
 *
 *	picture = picture.convert("L" if channels == 1 else "RGB")
 *	crop:    ImageOps.fit(picture, size, Image.BILINEAR)
 *	squash:  picture.resize(size, Image.BILINEAR)
 *	pad:     ImageOps.pad(picture, size, Image.BILINEAR, color=shade)
 *
 * which is why the geometry is in floating point, with halves rounded to even.
 */
#include <qplug/picture.h>

#include "loader/base/error.h"
#include "loader/picture/resize.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_SIDE = 1 << 24, /* A float counts pixels exactly up to here. */
	LEVELS = 256,
};

/* ITU-R 601 luma. Leaves alone the parts of `grey` that a crop never reads. */
static void to_grey(uint8_t *restrict grey, const struct qp_resize *rgb)
{
	struct qp_span columns = qp_resize_span(&rgb->x);
	struct qp_span rows = qp_resize_span(&rgb->y);

	for (size_t y = rows.first; y < rows.end; y++) {
		const uint8_t *in = rgb->in + y * rgb->in_stride_bytes + 3 * columns.first;
		uint8_t *out = grey + y * rgb->x.in;

		for (size_t x = columns.first; x < columns.end; x++, in += 3)
			out[x] = (uint8_t)((in[0] * 19595 + in[1] * 38470 + in[2] * 7471 + 32768) >>
			                   16);
	}
}

static double aspect(size_t width, size_t height)
{
	return (double)width / (double)height;
}

static void keep_middle(struct qp_resize_axis *axis, double length)
{
	double from = ((double)axis->in - length) * 0.5;

	axis->from = (float)from;
	axis->to = (float)(from + length);
}

/* Returns the margin before the picture. */
static size_t shrink(struct qp_resize_axis *axis, const struct qp_resize_axis *other)
{
	size_t room = axis->out;

	axis->out = (size_t)nearbyint(aspect(axis->in, other->in) * (double)other->out);
	return (size_t)nearbyint((double)(room - axis->out) * 0.5);
}

/* In the model's input. */
struct margins {
	size_t left, top;
};

static struct margins fit_aspect(struct qp_resize *resize, enum qplug_resize how)
{
	struct margins margins = { 0 };
	double have = aspect(resize->x.in, resize->y.in);
	double want = aspect(resize->x.out, resize->y.out);

	if (how == QPLUG_RESIZE_CROP && have > want)
		keep_middle(&resize->x, want * (double)resize->y.in);
	else if (how == QPLUG_RESIZE_CROP && have < want)
		keep_middle(&resize->y, (double)resize->x.in / want);
	else if (how == QPLUG_RESIZE_PAD && have > want)
		margins.top = shrink(&resize->y, &resize->x);
	else if (how == QPLUG_RESIZE_PAD && have < want)
		margins.left = shrink(&resize->x, &resize->y);
	return margins;
}

struct qplug_box qplug_picture_view(const struct qplug_picture *picture, uint32_t width,
                                    uint32_t height)
{
	if (!picture || !width || !height)
		return (struct qplug_box){ 0, 0, width, height };

	struct qp_resize resize = { .x = { width, picture->width, 0, (float)width },
		                    .y = { height, picture->height, 0, (float)height } };
	const struct margins margins = fit_aspect(&resize, picture->resize);
	const double x_scale = (resize.x.to - resize.x.from) / fmax((double)resize.x.out, 1);
	const double y_scale = (resize.y.to - resize.y.from) / fmax((double)resize.y.out, 1);

	return (struct qplug_box){ resize.x.from - (double)margins.left * x_scale,
		                   resize.y.from - (double)margins.top * y_scale,
		                   picture->width * x_scale, picture->height * y_scale };
}

/* The raw value, in the input's type, of each level of one channel. */
static void tabulate(void *table, const struct qplug_model_info *info, size_t channel)
{
	const struct qplug_picture *picture = info->picture;
	struct qplug_tensor input = info->inputs[0];
	float real[LEVELS];

	for (int level = 0; level < LEVELS; level++)
		real[level] = (float)level;
	if (picture->normalized) {
		for (int level = 0; level < LEVELS; level++)
			real[level] =
				(real[level] - picture->mean[channel]) / picture->std[channel];
	} else {
		input.scale = input.type == QPLUG_FLOAT32 ? 0 : 1;
		input.zero_point = input.type == QPLUG_INT8 ? INT8_MIN : 0;
	}
	if (info->twin_input) {
		qplug_tensor_quantize(info->twin_input, real, LEVELS, table);
		for (int level = 0; level < LEVELS; level++)
			real[level] = (float)qplug_tensor_value(info->twin_input, table, level);
	}
	qplug_tensor_quantize(&input, real, LEVELS, table);
}

/* Inlined for each size of element, so that the copy is one move. */
static inline void look_up(uint8_t *out, size_t out_step, const uint8_t *in, size_t in_step,
                           size_t count, const uint8_t *table, size_t bytes)
{
	for (size_t i = 0; i < count; i++)
		memcpy(out + i * out_step, table + in[i * in_step] * bytes, bytes);
}

/* A grey picture feeds all of a colour model's channels. */
static void write_values(uint8_t *input, const struct qplug_model_info *info, const uint8_t *pixels,
                         size_t pixel_bytes)
{
	const struct qplug_picture *picture = info->picture;
	size_t count = (size_t)picture->width * picture->height;
	size_t bytes = qplug_type_bytes(info->inputs[0].type);
	size_t step = picture->channels_first ? bytes : bytes * picture->channels;
	uint8_t table[LEVELS * sizeof(int64_t)];

	for (size_t c = 0; c < picture->channels; c++) {
		const uint8_t *in =
			pixels + (picture->bgr ? picture->channels - 1 - c : c) % pixel_bytes;
		uint8_t *out = input + c * (picture->channels_first ? bytes * count : bytes);

		tabulate(table, info, c);
		if (bytes == 1)
			look_up(out, step, in, pixel_bytes, count, table, 1);
		else if (bytes == sizeof(float))
			look_up(out, step, in, pixel_bytes, count, table, sizeof(float));
		else
			look_up(out, step, in, pixel_bytes, count, table, bytes);
	}
}

static enum qplug_status check(const struct qplug_model_info *info,
                               const struct qplug_pixels *pixels, struct qplug_error *error)
{
	if (!info->picture)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, info->name, "%s",
		               info->no_picture ? info->no_picture : "takes no pictures");
	if (pixels->channels != 1 && pixels->channels != 3)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, info->name,
		               "the picture has %" PRIu32 " channels, expected 1 (grey) or 3 (RGB)",
		               pixels->channels);
	if (!pixels->data || !pixels->width || !pixels->height || pixels->width > MAX_SIDE ||
	    pixels->height > MAX_SIDE)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, info->name,
		               "the picture is %" PRIu32 "x%" PRIu32
		               ", expected 1 to %d pixels each way",
		               pixels->data ? pixels->width : 0, pixels->height, MAX_SIDE);
	if (pixels->stride && pixels->stride < (size_t)pixels->width * pixels->channels)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, info->name,
		               "the picture's stride is %zu bytes, less than one row",
		               pixels->stride);
	return QPLUG_OK;
}

enum qplug_status qplug_picture_prepare(const struct qplug_model_info *info,
                                        const struct qplug_pixels *pixels, void *input,
                                        struct qplug_error *error)
{
	enum qplug_status status = check(info, pixels, error);

	if (status)
		return status;

	const struct qplug_picture *picture = info->picture;
	bool loses_colour = picture->channels < pixels->channels;
	size_t channels = loses_colour ? 1 : pixels->channels;
	uint8_t *grey = loses_colour ? reallocarray(NULL, pixels->width, pixels->height) : NULL;
	uint8_t *fitted = reallocarray(NULL, picture->height, picture->width * channels);
	struct qp_resize resize = {
		.x = { pixels->width, picture->width, 0, (float)pixels->width },
		.y = { pixels->height, picture->height, 0, (float)pixels->height },
		.channels = channels,
		.in = pixels->data,
		.in_stride_bytes =
			pixels->stride ? pixels->stride : (size_t)pixels->width * pixels->channels,
		.out = fitted,
		.out_stride_bytes = picture->width * channels,
	};
	bool ok = fitted && (grey || !loses_colour);

	if (ok) {
		const struct margins margins = fit_aspect(&resize, picture->resize);

		memset(fitted, picture->pad_shade, picture->height * resize.out_stride_bytes);
		resize.out += margins.top * resize.out_stride_bytes + margins.left * channels;
	}
	/* Padding can leave no row or column of a very thin picture. */
	if (ok && resize.x.out && resize.y.out) {
		if (loses_colour) {
			to_grey(grey, &resize);
			resize.in = grey;
			resize.in_stride_bytes = pixels->width;
		}
		ok = qp_resize(&resize);
	}
	if (ok)
		write_values(input, info, fitted, channels);
	free(grey);
	free(fitted);
	return ok ? QPLUG_OK : QP_NO_MEMORY(error, info->name);
}
