#include "loader/cli/input/decoder.h"
#include "loader/cli/input/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool qp_check_picture_size(struct qp_decoding *decoding, uint64_t width, uint64_t height)
{
	if (width == 0 || height == 0)
		return qp_picture_is_damaged(decoding, "it has no pixels");
	if (width > QP_MAX_PICTURE_SIDE || height > QP_MAX_PICTURE_SIDE ||
	    width * height > QP_MAX_PICTURE_PIXELS)
		return qp_refuse(decoding->problem,
		                 "the picture is %" PRIu64 "x%" PRIu64
		                 ", and the limit is %d pixels, %d a side; scale it down",
		                 width, height, QP_MAX_PICTURE_PIXELS, QP_MAX_PICTURE_SIDE);
	return true;
}

bool qp_allocate_picture(struct qp_decoding *decoding, uint64_t width, uint64_t height,
                         uint32_t channels)
{
	struct qp_picture *picture = decoding->picture;

	if (!qp_check_picture_size(decoding, width, height))
		return false;
	picture->width = (uint32_t)width;
	picture->height = (uint32_t)height;
	picture->channels = channels;
	picture->pixels = malloc(width * height * channels);
	return picture->pixels || qp_refuse(decoding->problem, "no memory for the picture");
}

bool qp_picture_is_cut(struct qp_decoding *decoding)
{
	if (ferror(decoding->file))
		return qp_refuse(decoding->problem, "cannot read: %s", strerror(errno));
	return qp_refuse(decoding->problem, "the picture is cut short; copy or save it again");
}

bool qp_picture_is_damaged(struct qp_decoding *decoding, const char *how)
{
	return qp_refuse(decoding->problem, "cannot decode the picture: %s", how);
}

/* Files keep arbitrary colours under transparent pixels, so dropping alpha would not do. */
static void lay_on_white(struct qp_picture *picture)
{
	uint8_t *pixels = picture->pixels;

	for (size_t i = 0; i < (size_t)picture->width * picture->height; i++) {
		unsigned alpha = pixels[i * 4 + 3];

		for (size_t c = 0; c < 3; c++)
			pixels[i * 3 + c] =
				(uint8_t)(255 - ((255U - pixels[i * 4 + c]) * alpha + 127) / 255);
	}
	picture->channels = 3;
}

bool qp_decode_picture(struct qp_decoding *decoding)
{
	static bool (*const decoders[QP_FORMAT_COUNT])(struct qp_decoding *) = {
		[QP_FORMAT_JPEG] = qp_decode_jpeg, [QP_FORMAT_PNG] = qp_decode_png,
		[QP_FORMAT_WEBP] = qp_decode_webp, [QP_FORMAT_BMP] = qp_decode_bmp,
		[QP_FORMAT_PNM] = qp_decode_pnm,
	};
	uint8_t head[QP_FORMAT_HEAD_BYTES];
	enum qp_format format = qp_format_of(head, fread(head, 1, sizeof head, decoding->file));

	*decoding->picture = (struct qp_picture){ .max_side = UINT32_MAX };
	if (!decoders[format])
		return qp_refuse(decoding->problem,
		                 "%s pictures are not supported; save it as JPEG or PNG",
		                 qp_format_name(format));
	if (fseek(decoding->file, 0, SEEK_SET))
		return qp_refuse(decoding->problem, "cannot read: %s", strerror(errno));
	if (!decoders[format](decoding))
		return false;
	if (decoding->picture->channels == 4)
		lay_on_white(decoding->picture);
	return qp_turn_upright(decoding);
}

bool qp_picture_load(const char *path, uint32_t side, struct qp_picture *picture,
                     struct qp_problem *problem)
{
	struct qp_decoding decoding = {
		.file = fopen(path, "re"), .side = side, .picture = picture, .problem = problem
	};

	picture->pixels = NULL;
	if (!decoding.file)
		return qp_refuse(problem, "cannot read: %s", strerror(errno));
	bool decoded = qp_decode_picture(&decoding);
	fclose(decoding.file);
	if (!decoded) {
		free(picture->pixels);
		picture->pixels = NULL;
	}
	return decoded;
}
