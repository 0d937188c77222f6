/* PBM, PGM and PPM, as text or bytes. TurboJPEG's reader has neither PBM nor 16-bit samples. */
#include "loader/media/pictures/decoder.h"

#include <ctype.h>
#include <string.h>

struct pnm {
	struct qp_decoding *decoding;
	bool text;
	bool bitmap;
	uint32_t max;
};

/* A comment reads as the line end that closes it, and CRLF as one character. */
static int next_character(FILE *file)
{
	int character = getc_unlocked(file);

	if (character == '#')
		while (character != '\n' && character != '\r' && character != EOF)
			character = getc_unlocked(file);
	if (character == '\r') {
		int following = getc_unlocked(file);

		if (following != '\n')
			ungetc(following, file);
	}
	return character;
}

/* Also takes the one space after the number, where the header ends and the pixels begin. */
static bool read_number(struct qp_decoding *decoding, bool one_digit, uint32_t *number)
{
	int character = ' ';

	while (isspace(character))
		character = next_character(decoding->file);
	if (character == EOF)
		return qp_picture_is_cut(decoding);
	for (*number = 0; isdigit(character) && *number < UINT32_MAX / 10;) {
		*number = *number * 10 + (uint32_t)(character - '0');
		if (one_digit)
			return true;
		character = next_character(decoding->file);
	}
	return character == EOF || isspace(character) ||
	       qp_picture_is_damaged(decoding, "a number is malformed");
}

/* Sample `x` of a row. `bits` keeps a bitmap's current byte between calls. */
static bool read_sample(const struct pnm *pnm, size_t x, int *bits, uint32_t *sample)
{
	FILE *file = pnm->decoding->file;

	if (pnm->text)
		return read_number(pnm->decoding, pnm->bitmap, sample);
	if (pnm->bitmap) {
		if (x % 8 == 0)
			*bits = getc_unlocked(file);
		*sample = (uint32_t)*bits >> (7 - x % 8) & 1;
	} else {
		*sample = pnm->max > 255 ? (uint32_t)getc_unlocked(file) << 8 : 0;
		*bits = getc_unlocked(file);
		*sample |= (uint32_t)*bits;
	}
	return *bits != EOF || qp_picture_is_cut(pnm->decoding);
}

static uint8_t to_byte(const struct pnm *pnm, uint32_t sample)
{
	if (pnm->bitmap)
		return sample ? 0 : 255;
	return (uint8_t)((sample * 255 + pnm->max / 2) / pnm->max);
}

static bool read_row(const struct pnm *pnm, uint8_t *row, size_t count)
{
	int bits = 0;

	if (!pnm->text && pnm->max == 255)
		return fread(row, 1, count, pnm->decoding->file) == count ||
		       qp_picture_is_cut(pnm->decoding);
	for (size_t x = 0; x < count; x++) {
		uint32_t sample;

		if (!read_sample(pnm, x, &bits, &sample))
			return false;
		if (sample > pnm->max)
			return qp_picture_is_damaged(pnm->decoding, "a value passes its maximum");
		if (pnm->max > 255)
			memcpy(row + x * 2, &(uint16_t){ (uint16_t)sample }, 2);
		else
			row[x] = to_byte(pnm, sample);
	}
	return true;
}

bool qp_decode_pnm(struct qp_decoding *decoding)
{
	char magic[2];
	uint32_t width = 0, height = 0;

	if (fread(magic, 1, sizeof magic, decoding->file) < sizeof magic)
		return qp_picture_is_cut(decoding);

	/* P1 to P3 are a bitmap, greys and colours as text; P4 to P6 the same as bytes. */
	int kind = magic[1] - '1';
	uint32_t channels = kind % 3 == 2 ? 3 : 1;
	struct pnm pnm = {
		.decoding = decoding, .text = kind < 3, .bitmap = kind % 3 == 0, .max = 1
	};

	if (!read_number(decoding, false, &width) || !read_number(decoding, false, &height) ||
	    (!pnm.bitmap && !read_number(decoding, false, &pnm.max)))
		return false;
	if (pnm.max == 0 || pnm.max > UINT16_MAX)
		return qp_picture_is_damaged(decoding, "its maximum is not from 1 to 65535");
	if (pnm.max > 255)
		decoding->depth = (struct qp_depth){ 'u', 2, pnm.max };
	if (!qp_allocate_picture(decoding, width, height, channels))
		return false;

	size_t count = (size_t)width * channels, row_bytes = pnm.max > 255 ? count * 2 : count;
	for (size_t y = 0; y < height; y++)
		if (!read_row(&pnm, decoding->picture->pixels + y * row_bytes, count))
			return false;
	return true;
}
