#include "loader/media/pictures/decoder.h"

#include <endian.h>
#include <nettle/base16.h>
#include <spng.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	/* For text, profiles and the like, which may be compressed. */
	MAX_METADATA_BYTES = 64 << 20,
	SIGNATURE_BYTES = 8,
	CHECKSUM_BYTES = 4,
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

/* ImageMagick's form: an empty line, the name, the length, and then lines of hex digits. */
static bool read_hex_exif(struct qp_decoding *decoding, char *text)
{
	struct base16_decode_ctx hex;
	size_t bytes;

	for (int line = 0; line < 3 && text; line++)
		strsep(&text, "\n");
	base16_decode_init(&hex);
	return !text || !base16_decode_update(&hex, &bytes, (uint8_t *)text, strlen(text), text) ||
	       qp_read_exif(decoding, text, bytes);
}

static bool read_text_chunks(spng_ctx *png, struct qp_decoding *decoding)
{
	uint32_t count = 0;

	if (spng_get_text(png, NULL, &count) || count == 0)
		return true;

	struct spng_text *texts = calloc(count, sizeof *texts);
	bool good = texts ? check(decoding, spng_get_text(png, texts, &count))
	                  : qp_lacks_memory(decoding->problem);

	for (const struct spng_text *text = texts; good && text < texts + count; text++) {
		if (text->text && strcmp(text->keyword, "XML:com.adobe.xmp") == 0)
			qp_read_xmp(decoding, text->text, strlen(text->text));
		else if (strcmp(text->keyword, "Raw profile type exif") == 0)
			good = read_hex_exif(decoding, text->text);
	}
	free(texts);
	return good;
}

/* spng drops an eXIf chunk that begins with "Exif", and cuts a text chunk at its first zero. */
static bool read_exif_chunk(struct qp_decoding *decoding)
{
	static const char keyword[] = "exif";
	FILE *file = decoding->file;
	struct {
		uint32_t length;
		char type[4], start[sizeof keyword];
	} chunk;
	const size_t header_bytes = sizeof chunk.length + sizeof chunk.type;

	for (off_t at = SIGNATURE_BYTES;
	     fseeko(file, at, SEEK_SET) == 0 && fread(&chunk, sizeof chunk, 1, file) == 1 &&
	     memcmp(chunk.type, "IEND", 4) != 0;
	     at += (off_t)(header_bytes + be32toh(chunk.length) + CHECKSUM_BYTES)) {
		bool in_text = memcmp(chunk.type, "tEXt", 4) == 0 &&
		               memcmp(chunk.start, keyword, sizeof keyword) == 0;

		if (!in_text && memcmp(chunk.type, "eXIf", 4) != 0)
			continue;

		size_t bytes = MIN(be32toh(chunk.length), UINT16_MAX);
		uint8_t *block = malloc(UINT16_MAX);

		if (!block)
			return qp_lacks_memory(decoding->problem);
		fseeko(file, at + (off_t)(header_bytes + (in_text ? sizeof keyword : 0)), SEEK_SET);

		bool read = qp_read_exif(decoding, block, fread(block, 1, bytes, file));

		free(block);
		return read;
	}
	return true;
}

/* Returns spng's format for the pixels. */
static int choose_format(const struct spng_ihdr *header, bool has_key, uint32_t *channels)
{
	bool grey = !(header->color_type & SPNG_COLOR_TYPE_TRUECOLOR);
	bool alpha = header->color_type & SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;

	*channels = has_key ? 4 : (grey ? 1U : 3U) + alpha;
	if (has_key)
		return header->bit_depth == 16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8;
	if (alpha || header->bit_depth == 16)
		return SPNG_FMT_PNG;
	return grey ? SPNG_FMT_G8 : SPNG_FMT_RGB8;
}

static bool decode(spng_ctx *png, struct qp_decoding *decoding)
{
	struct spng_ihdr header;
	struct spng_trns transparency;

	if (!check(decoding, spng_set_chunk_limits(png, MAX_METADATA_BYTES, MAX_METADATA_BYTES)) ||
	    !check(decoding, spng_set_png_file(png, decoding->file)) ||
	    !check(decoding, spng_get_ihdr(png, &header)) ||
	    !qp_check_picture_size(decoding, header.width, header.height) ||
	    !check(decoding, spng_decode_chunks(png)))
		return false;

	uint32_t channels;
	bool has_key = spng_get_trns(png, &transparency) == 0;
	int format = choose_format(&header, has_key, &channels);
	size_t bytes = (size_t)header.width * header.height * channels;

	if (header.bit_depth == 16) {
		decoding->depth = qp_depth_of('u', 2);
		bytes *= 2;
	}
	if (!qp_allocate_picture(decoding, header.width, header.height, channels) ||
	    !check(decoding, spng_decode_image(png, decoding->picture->pixels, bytes, format,
	                                       has_key ? SPNG_DECODE_TRNS : 0)) ||
	    !check(decoding, spng_decode_chunks(png)))
		return false;
	return read_text_chunks(png, decoding) && read_exif_chunk(decoding);
}

bool qp_decode_png(struct qp_decoding *decoding)
{
	spng_ctx *png = spng_ctx_new(0);
	bool decoded = png ? decode(png, decoding) : qp_lacks_memory(decoding->problem);

	spng_ctx_free(png);
	return decoded;
}
