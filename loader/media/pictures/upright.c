#include "loader/media/pictures/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Files keep arbitrary colours under transparent pixels, so dropping alpha would not do. */
static void lay_on_white(struct qp_raster *picture, bool premultiplied)
{
	const size_t colours = picture->channels - 1;
	const uint8_t *from = picture->pixels;
	uint8_t *to = picture->pixels;

	for (size_t i = 0; i < (size_t)picture->width * picture->height; i++, from += colours + 1) {
		unsigned alpha = from[colours];

		for (size_t c = 0; c < colours; c++) {
			unsigned ink = premultiplied ? alpha - MIN(from[c], alpha)
			                             : ((255U - from[c]) * alpha + 127) / 255;

			*to++ = (uint8_t)(255 - ink);
		}
	}
	picture->channels--;
}

static bool turn(struct qp_decoding *decoding)
{
	/* For each orientation: the stored axes that run backwards. From 5 on they swap too. */
	static const struct {
		bool x, y;
	} reversed[] = { [2] = { 1, 0 }, [3] = { 1, 1 }, [4] = { 0, 1 }, [5] = { 0, 0 },
		         [6] = { 0, 1 }, [7] = { 1, 1 }, [8] = { 1, 0 } };
	unsigned orientation = decoding->orientation;

	if (orientation < 2 || orientation > 8)
		return true;

	const struct qp_raster stored = *decoding->picture;
	const uint8_t *corner = stored.pixels;
	ptrdiff_t along_x = stored.channels;
	ptrdiff_t along_y = along_x * stored.width;
	if (reversed[orientation].x) {
		corner += along_x * (stored.width - 1);
		along_x = -along_x;
	}
	if (reversed[orientation].y) {
		corner += along_y * (stored.height - 1);
		along_y = -along_y;
	}

	bool swapped = orientation >= 5;
	ptrdiff_t right = swapped ? along_y : along_x;
	ptrdiff_t down = swapped ? along_x : along_y;
	uint32_t width = swapped ? stored.height : stored.width;
	uint32_t height = swapped ? stored.width : stored.height;
	bool allocated = qp_allocate_picture(decoding, width, height, stored.channels);
	uint8_t *to = decoding->picture->pixels;

	decoding->picture->full_width = swapped ? stored.full_height : stored.full_width;
	decoding->picture->full_height = swapped ? stored.full_width : stored.full_height;
	for (uint32_t y = 0; allocated && y < height; y++) {
		for (uint32_t x = 0; x < width; x++) {
			const uint8_t *from = corner + down * y + right * x;

			if (stored.channels == 3)
				to = mempcpy(to, from, 3);
			else
				*to++ = *from;
		}
	}
	free(stored.pixels);
	return allocated;
}

bool qp_make_upright(struct qp_decoding *decoding)
{
	if (!decoding->picture->full_width) {
		decoding->picture->full_width = decoding->picture->width;
		decoding->picture->full_height = decoding->picture->height;
	}
	if (!qp_narrow_picture(decoding))
		return false;
	if (decoding->picture->channels % 2 == 0)
		lay_on_white(decoding->picture, decoding->premultiplied);
	return turn(decoding);
}
