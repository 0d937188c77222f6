#include "loader/cli/cli.h"
#include "loader/cli/input/decoder.h"

#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

unsigned qp_exif_orientation(const void *block, size_t bytes)
{
	/* libexif wants the block as a JPEG holds it: marked, and under 64 KiB. */
	static const char mark[6] = "Exif";
	size_t missing =
		bytes >= sizeof mark && memcmp(block, mark, sizeof mark) == 0 ? 0 : sizeof mark;
	size_t length = missing + bytes < UINT16_MAX ? missing + bytes : UINT16_MAX;
	unsigned char *marked = qp_allocated(malloc(length));
	ExifData *exif = qp_allocated(exif_data_new());
	unsigned orientation = 0;

	memcpy(mempcpy(marked, mark, missing), block, length - missing);
	exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
	exif_data_load_data(exif, marked, (unsigned)length);

	/* Directory 1 may have the tag too, but that is the thumbnail's. */
	const ExifEntry *entry =
		exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
	if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
		orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
	else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
		orientation = exif_get_long(entry->data, exif_data_get_byte_order(exif));
	exif_data_unref(exif);
	free(marked);
	return orientation;
}

bool qp_turn_upright(struct qp_decoding *decoding)
{
	/* For each orientation: the stored axes that run backwards. From 5 on they are swapped too.
	 */
	static const struct {
		bool x, y;
	} reversed[] = { [2] = { 1, 0 }, [3] = { 1, 1 }, [4] = { 0, 1 }, [5] = { 0, 0 },
		         [6] = { 0, 1 }, [7] = { 1, 1 }, [8] = { 1, 0 } };
	unsigned orientation = decoding->orientation;

	if (orientation < 2 || orientation > 8)
		return true;

	const struct qp_picture stored = *decoding->picture;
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
