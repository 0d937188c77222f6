#include "loader/media/problem.h"

#ifdef QP_WITH_PICTURES
#include <spng.h>
#include <stdlib.h>

enum qplug_status qplug_pixels_write_png(const struct qplug_pixels *pixels, FILE *stream,
                                         struct qplug_error *error)
{
	struct spng_ihdr header = {
		.width = pixels->width,
		.height = pixels->height,
		.bit_depth = 8,
		.color_type = pixels->channels == 1 ? SPNG_COLOR_TYPE_GRAYSCALE
		                                    : SPNG_COLOR_TYPE_TRUECOLOR,
	};
	size_t row_bytes = (size_t)pixels->width * pixels->channels;
	size_t bytes;

	if (!row_bytes || !pixels->height || (pixels->stride && pixels->stride != row_bytes) ||
	    (pixels->channels != 1 && pixels->channels != 3))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "expected grey or RGB pixels in packed rows");

	spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
	int failure = !png || spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1) ||
	              spng_set_ihdr(png, &header) ||
	              spng_encode_image(png, pixels->data, row_bytes * pixels->height, SPNG_FMT_PNG,
	                                SPNG_ENCODE_FINALIZE);
	void *file = failure ? NULL : spng_get_png_buffer(png, &bytes, &failure);

	spng_ctx_free(png);
	if (!file)
		return QP_NO_MEMORY(error, NULL);
	fwrite(file, 1, bytes, stream);
	free(file);
	return QPLUG_OK;
}
#else
enum qplug_status qplug_pixels_write_png(const struct qplug_pixels *pixels, FILE *stream,
                                         struct qplug_error *error)
{
	(void)pixels;
	(void)stream;
	return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, NULL,
	               "this qplug was built with --disable-pictures");
}
#endif
