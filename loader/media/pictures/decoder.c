#include "loader/media/pictures/decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_FILE_BYTES = 1 << 30,
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	MAX_PIXELS = 1 << 18 /* Large pictures would take all of the fuzzer's time. */
#else
	MAX_PIXELS = QPLUG_MAX_PICTURE_PIXELS
#endif
};

bool qp_load_decoder(struct qp_decoding *decoding, const char *library, const char *const *names,
                     void *functions)
{
	return qp_load_library(library, names, functions, "save the picture as PNG",
	                       decoding->problem);
}

uint8_t *qp_read_whole_picture(struct qp_decoding *decoding, size_t *size)
{
	off_t end = fseeko(decoding->file, 0, SEEK_END) ? -1 : ftello(decoding->file);
	uint8_t *bytes = NULL;

	*size = (size_t)end;
	if (end <= 0 || fseeko(decoding->file, 0, SEEK_SET))
		qp_cannot_read(decoding->problem);
	else if (end > MAX_FILE_BYTES)
		qp_refuse(decoding->problem, "the file passes the limit of %d bytes",
		          MAX_FILE_BYTES);
	else if (!(bytes = malloc(*size)))
		qp_lacks_memory(decoding->problem);
	else if (fread(bytes, 1, *size, decoding->file) == *size)
		return bytes;
	else
		qp_picture_is_cut(decoding);
	free(bytes);
	return NULL;
}

bool qp_check_picture_size(struct qp_decoding *decoding, uint64_t width, uint64_t height)
{
	if (width == 0 || height == 0)
		return qp_picture_is_damaged(decoding, "it has no pixels");
	if (width > QPLUG_MAX_PICTURE_SIDE || height > QPLUG_MAX_PICTURE_SIDE ||
	    width * height > MAX_PIXELS)
		return qp_refuse(decoding->problem,
		                 "the picture is %" PRIu64 "x%" PRIu64
		                 ", and the limit is %d pixels, %d a side; scale it down",
		                 width, height, MAX_PIXELS, QPLUG_MAX_PICTURE_SIDE);
	return true;
}

bool qp_allocate_picture(struct qp_decoding *decoding, uint64_t width, uint64_t height,
                         uint32_t channels)
{
	struct qp_raster *picture = decoding->picture;

	if (!qp_check_picture_size(decoding, width, height))
		return false;
	picture->width = (uint32_t)width;
	picture->height = (uint32_t)height;
	picture->channels = channels;
	picture->pixels = malloc(width * height * channels * MAX(decoding->depth.bytes, 1));
	return picture->pixels || qp_lacks_memory(decoding->problem);
}

void qp_cmyk_to_rgb(struct qp_raster *picture)
{
	uint8_t *pixels = picture->pixels;

	for (size_t i = 0; i < (size_t)picture->width * picture->height; i++)
		for (size_t c = 0; c < 3; c++)
			pixels[i * 3 + c] =
				(uint8_t)((pixels[i * 4 + c] * pixels[i * 4 + 3] + 127) / 255);
	picture->channels = 3;
}

bool qp_picture_is_cut(struct qp_decoding *decoding)
{
	if (ferror(decoding->file))
		return qp_cannot_read(decoding->problem);
	return qp_refuse(decoding->problem, "the picture is cut short; copy or save it again");
}

bool qp_picture_is_damaged(struct qp_decoding *decoding, const char *how)
{
	return qp_refuse(decoding->problem, "cannot decode the picture: %s", how);
}
