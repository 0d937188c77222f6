/*
 * TurboJPEG's reader refuses what GIMP, ImageMagick and macOS write (later headers, bit fields,
 * rows from the top, run lengths), and stb_image accepts a cut file.
 */
#include "loader/media/byte_order.h"
#include "loader/media/pictures/decoder.h"

#include <stdlib.h>
#include <string.h>

enum {
	FILE_HEADER_BYTES = 14,
	CORE_HEADER_BYTES = 12,
	INFO_HEADER_BYTES = 40,
	/* The first header that holds the mask of alpha. */
	ALPHA_HEADER_BYTES = 56,
};

enum compression {
	PLAIN,
	RUNS_8,
	RUNS_4,
	BIT_FIELDS
};

struct bmp {
	struct qp_decoding *decoding;
	uint32_t pixels_offset;
	int64_t width, height;
	bool top_first;
	uint32_t bits;
	uint32_t compression;
	uint32_t masks[4]; /* red, green, blue, alpha */
	uint32_t colour_count;
	uint8_t palette[256][3];
};

static bool read_bytes(const struct bmp *bmp, void *bytes, size_t count)
{
	return fread(bytes, 1, count, bmp->decoding->file) == count ||
	       qp_picture_is_cut(bmp->decoding);
}

static bool seek(const struct bmp *bmp, uint32_t offset)
{
	return fseeko(bmp->decoding->file, offset, SEEK_SET) == 0 ||
	       qp_picture_is_cut(bmp->decoding);
}

static bool read_palette(struct bmp *bmp, uint32_t offset, uint32_t entry_bytes)
{
	uint32_t room =
		bmp->pixels_offset > offset ? (bmp->pixels_offset - offset) / entry_bytes : 0;

	if (bmp->colour_count == 0 || bmp->colour_count > 1U << bmp->bits)
		bmp->colour_count = 1U << bmp->bits;
	if (bmp->colour_count > room)
		bmp->colour_count = room;
	if (!seek(bmp, offset))
		return false;
	for (uint32_t i = 0; i < bmp->colour_count; i++) {
		uint8_t entry[4];

		if (!read_bytes(bmp, entry, entry_bytes))
			return false;
		memcpy(bmp->palette[i], (uint8_t[]){ entry[2], entry[1], entry[0] }, 3);
	}
	return true;
}

static bool is_supported(const struct bmp *bmp)
{
	switch (bmp->bits) {
	case 1:
	case 2:
	case 24:
		return bmp->compression == PLAIN;
	case 4:
		return bmp->compression == PLAIN || bmp->compression == RUNS_4;
	case 8:
		return bmp->compression == PLAIN || bmp->compression == RUNS_8;
	case 16:
	case 32:
		return bmp->compression == PLAIN || bmp->compression == BIT_FIELDS;
	default:
		return false;
	}
}

static bool read_header(struct bmp *bmp)
{
	static const uint32_t masks_16[4] = { 0x7c00, 0x3e0, 0x1f };
	static const uint32_t masks_24[4] = { 0xff0000, 0xff00, 0xff };
	uint8_t head[FILE_HEADER_BYTES + ALPHA_HEADER_BYTES] = { 0 };
	const uint8_t *info = head + FILE_HEADER_BYTES;

	if (fread(head, 1, sizeof head, bmp->decoding->file) <
	    FILE_HEADER_BYTES + CORE_HEADER_BYTES)
		return qp_picture_is_cut(bmp->decoding);
	uint32_t info_bytes = qp_little_endian(info, 4);
	bool core = info_bytes == CORE_HEADER_BYTES;

	bmp->pixels_offset = qp_little_endian(head + 10, 4);
	if (feof(bmp->decoding->file) && ftello(bmp->decoding->file) <= bmp->pixels_offset)
		return qp_picture_is_cut(bmp->decoding);
	if (core) {
		bmp->width = qp_little_endian(info + 4, 2);
		bmp->height = qp_little_endian(info + 6, 2);
		bmp->bits = qp_little_endian(info + 10, 2);
	} else if (info_bytes >= INFO_HEADER_BYTES) {
		bmp->width = qp_little_endian(info + 4, 4);
		bmp->height = (int32_t)qp_little_endian(info + 8, 4);
		bmp->bits = qp_little_endian(info + 14, 2);
		bmp->compression = qp_little_endian(info + 16, 4);
		bmp->colour_count = qp_little_endian(info + 32, 4);
	}
	bmp->top_first = bmp->height < 0;
	bmp->height = llabs(bmp->height);
	if (!is_supported(bmp) || bmp->pixels_offset < FILE_HEADER_BYTES + info_bytes)
		return qp_picture_is_damaged(bmp->decoding, "this kind of BMP is unknown");

	if (bmp->bits <= 8)
		return read_palette(bmp, FILE_HEADER_BYTES + info_bytes, core ? 3 : 4);
	memcpy(bmp->masks, bmp->bits == 16 ? masks_16 : masks_24, sizeof bmp->masks);
	if (bmp->compression == BIT_FIELDS)
		for (size_t c = 0; c < (info_bytes >= ALPHA_HEADER_BYTES ? 4 : 3); c++)
			bmp->masks[c] = qp_little_endian(info + INFO_HEADER_BYTES + c * 4, 4);
	if (!bmp->masks[0] || !bmp->masks[1] || !bmp->masks[2])
		return qp_picture_is_damaged(bmp->decoding, "a colour has no bits");
	return true;
}

/* `y` counts rows in the file's order. */
static uint8_t *pixel_at(const struct bmp *bmp, int64_t x, int64_t y)
{
	const struct qp_raster *picture = bmp->decoding->picture;
	int64_t row = bmp->top_first ? y : bmp->height - 1 - y;

	return picture->pixels + (row * bmp->width + x) * picture->channels;
}

/* Runs may spill into a row's padding, which is dropped. */
static bool put_index(const struct bmp *bmp, int64_t x, int64_t y, unsigned index)
{
	if (x >= bmp->width || y >= bmp->height)
		return true;
	if (index >= bmp->colour_count)
		return qp_picture_is_damaged(bmp->decoding, "a colour is not in its palette");
	memcpy(pixel_at(bmp, x, y), bmp->palette[index], 3);
	return true;
}

static unsigned index_at(const struct bmp *bmp, const uint8_t *indices, int64_t position)
{
	int64_t bit = position * bmp->bits;
	unsigned leading = (uint8_t)(indices[bit / 8] << bit % 8);

	return leading << bmp->bits >> 8;
}

static void put_fields(const struct bmp *bmp, uint8_t *pixel, uint32_t value)
{
	for (unsigned c = 0; c < bmp->decoding->picture->channels; c++) {
		int shift = __builtin_ctz(bmp->masks[c]);
		uint64_t field = (value & bmp->masks[c]) >> shift;
		uint32_t max = bmp->masks[c] >> shift;

		pixel[c] = (uint8_t)(max == 255 ? field : field * 255 / max);
	}
}

static bool read_rows(const struct bmp *bmp)
{
	size_t row_bytes = (size_t)(bmp->width * bmp->bits + 31) / 32 * 4;
	uint8_t *row = malloc(row_bytes);
	bool sound = true;

	if (!row)
		return qp_lacks_memory(bmp->decoding->problem);
	for (int64_t y = 0; sound && y < bmp->height; y++) {
		sound = read_bytes(bmp, row, row_bytes);
		for (int64_t x = 0; sound && x < bmp->width; x++) {
			if (bmp->bits <= 8)
				sound = put_index(bmp, x, y, index_at(bmp, row, x));
			else
				put_fields(
					bmp, pixel_at(bmp, x, y),
					qp_little_endian(row + x * bmp->bits / 8, bmp->bits / 8));
		}
	}
	free(row);
	return sound;
}

static bool read_runs(const struct bmp *bmp)
{
	enum {
		END_OF_ROW,
		END_OF_PICTURE,
		JUMP
	};
	uint8_t code[2], indices[256];
	int64_t x = 0, y = 0;

	/* Pixels that no run reaches are transparent. */
	memset(bmp->decoding->picture->pixels, 255, (size_t)(bmp->width * bmp->height * 3));
	while (read_bytes(bmp, code, sizeof code)) {
		unsigned count = 0;

		if (code[0]) {
			count = code[0];
			memset(indices, code[1], count);
		} else if (code[1] == END_OF_PICTURE) {
			return true;
		} else if (code[1] == END_OF_ROW) {
			x = 0;
			y++;
		} else if (code[1] == JUMP) {
			if (!read_bytes(bmp, code, sizeof code))
				return false;
			x += code[0];
			y += code[1];
		} else {
			count = code[1];
			if (!read_bytes(bmp, indices, ((size_t)count * bmp->bits + 15) / 16 * 2))
				return false;
		}
		for (unsigned i = 0; i < count; i++)
			if (!put_index(bmp, x++, y, index_at(bmp, indices, i)))
				return false;
	}
	return false;
}

/* Many programs declare alpha and leave it zero. */
static void mend_unused_alpha(struct qp_raster *picture)
{
	size_t bytes = (size_t)picture->width * picture->height * 4;

	for (size_t i = 3; i < bytes; i += 4)
		if (picture->pixels[i])
			return;
	for (size_t i = 3; i < bytes; i += 4)
		picture->pixels[i] = 255;
}

bool qp_decode_bmp(struct qp_decoding *decoding)
{
	struct bmp bmp = { .decoding = decoding };

	if (!read_header(&bmp) || !seek(&bmp, bmp.pixels_offset) ||
	    !qp_allocate_picture(decoding, (uint64_t)bmp.width, (uint64_t)bmp.height,
	                         bmp.masks[3] ? 4 : 3))
		return false;
	if (bmp.compression == RUNS_8 || bmp.compression == RUNS_4)
		return read_runs(&bmp);
	if (!read_rows(&bmp))
		return false;
	if (bmp.masks[3])
		mend_unused_alpha(decoding->picture);
	return true;
}
