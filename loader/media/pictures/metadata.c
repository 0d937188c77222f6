/* The orientation, from the two kinds of metadata that carry one. */
#include "loader/media/pictures/decoder.h"

#include <ctype.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

bool qp_read_exif(struct qp_decoding *decoding, const void *block, size_t bytes)
{
	/* libexif wants the block as a JPEG holds it: marked, and under 64 KiB. */
	static const char mark[6] = "Exif";
	size_t missing =
		bytes >= sizeof mark && memcmp(block, mark, sizeof mark) == 0 ? 0 : sizeof mark;
	size_t length = missing + bytes < UINT16_MAX ? missing + bytes : UINT16_MAX;
	unsigned char *marked = malloc(length);
	ExifData *exif = marked ? exif_data_new() : NULL;

	if (!exif) {
		free(marked);
		return qp_lacks_memory(decoding->problem);
	}
	memcpy(mempcpy(marked, mark, missing), block, length - missing);
	exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
	exif_data_load_data(exif, marked, (unsigned)length);

	/* Directory 1 may have the tag too, but that is the thumbnail's. */
	const ExifEntry *entry =
		exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
	if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
		decoding->orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
	else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
		decoding->orientation = exif_get_long(entry->data, exif_data_get_byte_order(exif));
	exif_data_unref(exif);
	free(marked);
	return true;
}

void qp_read_xmp(struct qp_decoding *decoding, const void *packet, size_t bytes)
{
	/* The property is written as an attribute or as an element. */
	static const char *const forms[] = { "tiff:Orientation=\"", "tiff:Orientation>" };

	for (size_t i = 0; i < 2 && bytes > 0 && !decoding->orientation; i++) {
		size_t length = strlen(forms[i]);
		const uint8_t *found = memmem(packet, bytes - 1, forms[i], length);

		if (found && isdigit(found[length]))
			decoding->orientation = found[length] - '0';
	}
}
