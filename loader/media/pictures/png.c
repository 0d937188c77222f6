#include "loader/media/pictures/decoder.h"

#include <spng.h>

/* For text, profiles and the like, which may be compressed. */
enum {
	MAX_METADATA_BYTES = 64 << 20
};

static bool check(struct qp_decoding *decoding, int error)
{
	/* spng takes an end of file inside a checksum for a chunk to discard, and goes on. */
	if (feof(decoding->file) || ferror(decoding->file))
		return qp_picture_is_cut(decoding);
	/* The count is spng's own, and it reports an empty chunk in the same way. */
	if (error == SPNG_ECHUNK_LIMITS)
		return qp_refuse(
			decoding->problem,
			"the PNG's metadata has an empty chunk, or passes the limit of %d MiB "
			"in 1000 chunks; save it without metadata",
			MAX_METADATA_BYTES >> 20);
	return !error || qp_picture_is_damaged(decoding, spng_strerror(error));
}

static bool decode(spng_ctx *png, struct qp_decoding *decoding)
{
	struct spng_ihdr header;
	struct spng_trns transparency;
	struct spng_exif exif;

	if (!check(decoding, spng_set_chunk_limits(png, MAX_METADATA_BYTES, MAX_METADATA_BYTES)) ||
	    !check(decoding, spng_set_png_file(png, decoding->file)) ||
	    !check(decoding, spng_get_ihdr(png, &header)) ||
	    !qp_check_picture_size(decoding, header.width, header.height) ||
	    !check(decoding, spng_decode_chunks(png)))
		return false;

	bool alpha = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
	             header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
	             spng_get_trns(png, &transparency) == 0;
	bool grey = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth <= 8;
	uint32_t channels = alpha ? 4 : grey ? 1 : 3;
	int format = alpha ? SPNG_FMT_RGBA8 : grey ? SPNG_FMT_G8 : SPNG_FMT_RGB8;
	size_t bytes = (size_t)header.width * header.height * channels;

	if (!qp_allocate_picture(decoding, header.width, header.height, channels) ||
	    !check(decoding, spng_decode_image(png, decoding->picture->pixels, bytes, format,
	                                       alpha ? SPNG_DECODE_TRNS : 0)) ||
	    !check(decoding, spng_decode_chunks(png)))
		return false;
	return spng_get_exif(png, &exif) != 0 || qp_read_exif(decoding, exif.data, exif.length);
}

bool qp_decode_png(struct qp_decoding *decoding)
{
	spng_ctx *png = spng_ctx_new(0);
	bool decoded = png ? decode(png, decoding) : qp_lacks_memory(decoding->problem);

	spng_ctx_free(png);
	return decoded;
}
