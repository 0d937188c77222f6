#include "loader/media/pictures/pixels.h"

#include "loader/media/pictures/format.h"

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

/* Closes the file, which is NULL if it could not be opened. */
static bool load(FILE *file, uint32_t side, struct qp_raster *raster, struct qplug_error *problem)
{
	struct qp_decoding decoding = {
		.file = file, .side = side, .picture = raster, .problem = problem
	};

	*raster = (struct qp_raster){ .max_side = UINT32_MAX };
	if (!file)
		return qp_cannot_read(problem);

	bool decoded = decode(&decoding);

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

bool qp_raster_load(const char *path, uint32_t side, struct qp_raster *raster,
                    struct qplug_error *problem)
{
	return load(fopen(path, "re"), side, raster, problem);
}

static enum qplug_status load_pixels(const char *name, FILE *file,
                                     const struct qplug_decode_options *options,
                                     struct qplug_pixels *pixels, struct qplug_error *error)
{
	struct qplug_error problem;
	struct qp_raster raster;
	bool loaded =
		load(file, qp_draft_side(options ? options->draft_for : NULL), &raster, &problem);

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

enum qplug_status qplug_pixels_upright(const struct qplug_pixels *stored, unsigned orientation,
                                       struct qplug_pixels *pixels, struct qplug_error *error)
{
	struct qplug_error problem;
	struct qp_raster raster = { 0 };
	struct qp_decoding decoding = { .picture = &raster,
		                        .orientation = orientation,
		                        .problem = &problem };
	size_t row_bytes = (size_t)stored->width * stored->channels;
	size_t stride = stored->stride ? stored->stride : row_bytes;

	*pixels = (struct qplug_pixels){ 0 };
	if (stored->channels != 1 && stored->channels != 3 && stored->channels != 4)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the picture has %u channels, expected 1, 3 or 4", stored->channels);
	if (!qp_allocate_picture(&decoding, stored->width, stored->height, stored->channels))
		return qp_pass_on(&problem, NULL, error);
	for (size_t y = 0; y < stored->height; y++)
		memcpy(raster.pixels + y * row_bytes, stored->data + y * stride, row_bytes);
	if (!qp_make_upright(&decoding))
		return qp_pass_on(&problem, NULL, error);
	*pixels = qp_raster_pixels(&raster);
	return QPLUG_OK;
}

void qplug_pixels_free(struct qplug_pixels *pixels)
{
	free((void *)pixels->data);
	*pixels = (struct qplug_pixels){ 0 };
}
