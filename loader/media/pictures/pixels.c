#include "loader/media/pictures/pixels.h"

#include "loader/media/pictures/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool decode(struct qp_decoding *decoding)
{
	uint8_t head[QP_HEAD_BYTES] = { 0 };

	if ((fread(head, 1, sizeof head, decoding->file) == 0 && ferror(decoding->file)) ||
	    fseek(decoding->file, 0, SEEK_SET))
		return qp_cannot_read(decoding->problem);

	const struct qp_picture_format *format = qp_picture_format_of(head);

	if (format && format->decode)
		return format->decode(decoding) && qp_make_upright(decoding);
#ifdef QP_WITH_PICTURES
	qp_error_set(decoding->problem, QPLUG_ERROR_UNSUPPORTED, NULL,
	             "%s pictures are not supported; save it as JPEG or PNG",
	             format ? format->name : "unknown");
#else
	qp_error_set(decoding->problem, QPLUG_ERROR_UNSUPPORTED, NULL,
	             "this qplug was built with --disable-pictures; "
	             "give it tensors, or raw frames with --pixels");
#endif
	return false;
}

static bool start_decoding(struct qp_decoding *decoding, const struct qplug_decode_options *options,
                           struct qp_raster *raster, struct qplug_error *problem)
{
	const struct qplug_range range = options ? options->range : (struct qplug_range){ 0 };

	*raster = (struct qp_raster){ .max_side = UINT32_MAX };
	*decoding =
		(struct qp_decoding){ .side = qp_draft_side(options ? options->draft_for : NULL),
		                      .range = range,
		                      .picture = raster,
		                      .problem = problem };
	if ((range.low == 0 && range.high == 0) ||
	    (range.low < range.high && isfinite(range.high - range.low)))
		return true;
	qp_error_set(problem, QPLUG_ERROR_ARGUMENT, NULL,
	             "the range is %g to %g, expected a lower number and then a higher one",
	             range.low, range.high);
	return false;
}

/* Closes the file, which is NULL if it could not be opened. */
static bool load(FILE *file, const struct qplug_decode_options *options, struct qp_raster *raster,
                 struct qplug_error *problem)
{
	struct qp_decoding decoding;
	bool started = start_decoding(&decoding, options, raster, problem);

	if (!file)
		return qp_cannot_read(problem);

	decoding.file = file;

	bool decoded = started && decode(&decoding);

	fclose(file);
	if (!decoded) {
		free(raster->pixels);
		*raster = (struct qp_raster){ 0 };
	}
	return decoded;
}

uint32_t qp_draft_side(const struct qplug_picture *input)
{
	if (!input)
		return UINT32_MAX;
	return input->width > input->height ? input->width : input->height;
}

bool qp_raster_load(const char *path, const struct qplug_decode_options *options,
                    struct qp_raster *raster, struct qplug_error *problem)
{
	return load(fopen(path, "re"), options, raster, problem);
}

static enum qplug_status load_pixels(const char *name, FILE *file,
                                     const struct qplug_decode_options *options,
                                     struct qplug_pixels *pixels, struct qplug_error *error)
{
	struct qplug_error problem;
	struct qp_raster raster;
	bool loaded = load(file, options, &raster, &problem);

	*pixels = qp_raster_pixels(&raster);
	return loaded ? QPLUG_OK : qp_pass_on(&problem, name, error);
}

enum qplug_status qplug_pixels_open(const char *path, const struct qplug_decode_options *options,
                                    struct qplug_pixels *pixels, struct qplug_error *error)
{
	return load_pixels(path, fopen(path, "re"), options, pixels, error);
}

enum qplug_status qplug_pixels_decode(const char *name, const void *bytes, size_t size,
                                      const struct qplug_decode_options *options,
                                      struct qplug_pixels *pixels, struct qplug_error *error)
{
	return load_pixels(name, fmemopen((void *)bytes, size, "r"), options, pixels, error);
}

/* `stored` holds samples of that depth, and its stride counts bytes. */
static enum qplug_status copy_upright(const struct qplug_pixels *stored, struct qp_depth depth,
                                      unsigned orientation,
                                      const struct qplug_decode_options *options,
                                      struct qplug_pixels *pixels, struct qplug_error *error)
{
	struct qplug_error problem;
	struct qp_raster raster;
	struct qp_decoding decoding;
	size_t row_bytes = (size_t)stored->width * stored->channels * depth.bytes;
	size_t stride = stored->stride ? stored->stride : row_bytes;

	if (stored->channels < 1 || stored->channels > 4)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the picture has %u channels, expected 1 to 4", stored->channels);
	if (!start_decoding(&decoding, options, &raster, &problem))
		return qp_pass_on(&problem, NULL, error);
	decoding.depth = depth;
	decoding.orientation = orientation;
	if (!qp_allocate_picture(&decoding, stored->width, stored->height, stored->channels))
		return qp_pass_on(&problem, NULL, error);
	for (size_t y = 0; y < stored->height; y++)
		memcpy(raster.pixels + y * row_bytes, stored->data + y * stride, row_bytes);
	if (!qp_make_upright(&decoding)) {
		free(raster.pixels);
		return qp_pass_on(&problem, NULL, error);
	}
	*pixels = qp_raster_pixels(&raster);
	return QPLUG_OK;
}

enum qplug_status qplug_pixels_upright(const struct qplug_pixels *stored, unsigned orientation,
                                       struct qplug_pixels *pixels, struct qplug_error *error)
{
	*pixels = (struct qplug_pixels){ 0 };
	return copy_upright(stored, qp_depth_of('u', 1), orientation, NULL, pixels, error);
}

enum qplug_status qplug_pixels_from_array(const struct qplug_array *stored, unsigned orientation,
                                          const struct qplug_decode_options *options,
                                          struct qplug_pixels *pixels, struct qplug_error *error)
{
	const struct qp_depth depth = qp_depth_of(stored->kind, stored->item_bytes);
	const uint64_t *shape = stored->shape;

	*pixels = (struct qplug_pixels){ 0 };
	if (!depth.bytes || stored->big_endian || stored->fortran_order)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "pixels are uint8, integers of 16 or 32 bits, or float32, "
		               "little-endian and in C order");
	if (stored->rank != 3 || (shape[0] | shape[1] | shape[2]) > UINT32_MAX ||
	    shape[0] * shape[1] * shape[2] * depth.bytes != stored->bytes)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "one picture is (height, width, channels)");

	const struct qplug_pixels rows = { .data = stored->data,
		                           .height = (uint32_t)shape[0],
		                           .width = (uint32_t)shape[1],
		                           .channels = (uint32_t)shape[2] };

	return copy_upright(&rows, depth, orientation, options, pixels, error);
}

void qplug_pixels_free(struct qplug_pixels *pixels)
{
	free((void *)pixels->data);
	*pixels = (struct qplug_pixels){ 0 };
}
