#include "loader/media/pictures/format.h"

#include "loader/media/byte_order.h"

#include <ctype.h>
#include <string.h>

#define HAS(offset, text) (memcmp(head + (offset), text, sizeof(text) - 1) == 0)

#ifdef QP_WITH_PICTURES
#define DECODER(function) function
#else
#define DECODER(function) NULL
#endif

static enum qp_match strong_if(bool found)
{
	return found ? QP_MATCH_STRONG : QP_MATCH_NONE;
}

/* For a mark so short that only the header behind it gives certainty. */
static enum qp_match graded(bool has_mark, bool has_header)
{
	return !has_mark ? QP_MATCH_NONE : has_header ? QP_MATCH_STRONG : QP_MATCH_WEAK;
}

static bool is_jpeg_marker(const uint8_t *bytes)
{
	return bytes[0] == 0xff && bytes[1] >= 0xc0 && bytes[1] != 0xff;
}

/* The first segment leads to a second or, if it is long metadata, begins with its name. */
static enum qp_match match_jpeg(const uint8_t *head)
{
	size_t next = 4 + qp_unsigned_at(head + 4, 2, true);
	bool is_named = head[3] >= 0xe0;

	for (size_t i = 6; i < 10; i++)
		is_named &= head[i] >= ' ' && head[i] <= '~';
	return graded(
		HAS(0, "\xff\xd8\xff") && head[3] >= 0xc0,
		HAS(6, "JFIF") || HAS(6, "Exif") ||
			(is_jpeg_marker(head + 2) &&
	                 (next + 2 <= QP_HEAD_BYTES ? is_jpeg_marker(head + next) : is_named)));
}

static enum qp_match match_png(const uint8_t *head)
{
	return strong_if(HAS(0, "\x89PNG\r\n\x1a\n"));
}

static enum qp_match match_webp(const uint8_t *head)
{
	return strong_if(HAS(0, "RIFF") && HAS(8, "WEBP"));
}

/* The header's size, and after the picture's size its one plane. */
static enum qp_match match_bmp(const uint8_t *head)
{
	return graded(HAS(0, "BM") && head[14] >= 12 && HAS(15, "\0\0\0"),
	              head[14] <= 124 && HAS(head[14] == 12 ? 22 : 26, "\1\0"));
}

/* The width, the height and, but for a bitmap, the maximum. Comments may fill the whole head. */
static bool has_pnm_numbers(const uint8_t *head)
{
	int missing = head[1] == '1' || head[1] == '4' ? 2 : 3;
	bool in_comment = false;

	for (size_t i = 2; i < QP_HEAD_BYTES && missing; i++) {
		in_comment = head[i] == '#' || (in_comment && head[i] != '\n');
		if (!isspace(head[i]) && (in_comment ? head[i] < ' ' : !isdigit(head[i])))
			return false;
		missing -= !in_comment && isdigit(head[i]) && i + 1 < QP_HEAD_BYTES &&
		           isspace(head[i + 1]);
	}
	return !missing || memchr(head, '#', 5);
}

static enum qp_match match_pnm(const uint8_t *head)
{
	bool has_mark = head[0] == 'P' && head[1] >= '1' && head[1] <= '6' && isspace(head[2]) &&
	                (isspace(head[3]) || isdigit(head[3]) || head[3] == '#');

	return graded(has_mark, has_mark && has_pnm_numbers(head));
}

static enum qp_match match_gif(const uint8_t *head)
{
	return strong_if(HAS(0, "GIF87a") || HAS(0, "GIF89a"));
}

/* The directory lies at an even offset. If that is in the head, its first tag is a low one. */
static enum qp_match match_tiff(const uint8_t *head)
{
	const bool big_endian = head[0] == 'M';
	const uint32_t directory = qp_unsigned_at(head + 4, 4, big_endian);
	bool plausible = directory >= 8 && directory % 2 == 0 && directory < 1U << 28;

	if (HAS(0, "II+\0\x08\0\0\0") || HAS(0, "MM\0+\0\x08\0\0"))
		return QP_MATCH_STRONG;
	if (plausible && directory + 4 <= QP_HEAD_BYTES) {
		uint32_t tag = qp_unsigned_at(head + directory + 2, 2, big_endian);

		plausible = tag > 0 && tag <= 256;
	}
	return graded(HAS(0, "II*\0") || HAS(0, "MM\0*"), plausible);
}

static enum qp_match match_avif(const uint8_t *head)
{
	return strong_if(HAS(4, "ftypavif"));
}

static enum qp_match match_heic(const uint8_t *head)
{
	return strong_if(HAS(4, "ftyphei") || HAS(4, "ftypmif1"));
}

static enum qp_match match_jpeg_xl(const uint8_t *head)
{
	return strong_if(HAS(0, "\0\0\0\x0cJXL \r\n\x87\n"));
}

const struct qp_picture_format qp_picture_formats[] = {
	{ "JPEG", { ".jpg", ".jpeg" }, match_jpeg, DECODER(qp_decode_jpeg) },
	{ "PNG", { ".png" }, match_png, DECODER(qp_decode_png) },
	{ "WebP", { ".webp" }, match_webp, DECODER(qp_decode_webp) },
	{ "BMP", { ".bmp" }, match_bmp, DECODER(qp_decode_bmp) },
	{ "PNM", { ".pnm", ".ppm", ".pgm", ".pbm" }, match_pnm, DECODER(qp_decode_pnm) },
	{ "GIF", { ".gif" }, match_gif, DECODER(qp_decode_gif) },
	{ "TIFF", { ".tif", ".tiff" }, match_tiff, DECODER(qp_decode_tiff) },
	{ "HEIC", { ".heic", ".heif", ".hif" }, match_heic, DECODER(qp_decode_heif) },
	{ "AVIF", { ".avif" }, match_avif, DECODER(qp_decode_heif) },
	{ "JPEG XL", { ".jxl" }, match_jpeg_xl, NULL },
	{ 0 },
};

struct qp_format_names qp_picture_format_names(void)
{
	struct qp_format_names names = { "" };

	for (const struct qp_picture_format *format = qp_picture_formats; format->name; format++) {
		size_t length = strlen(names.text);

		if (format->decode)
			snprintf(names.text + length, sizeof names.text - length, "%s, ",
			         format->name);
	}
	return names;
}

const struct qp_picture_format *qp_picture_format_of(const uint8_t *head)
{
	for (const struct qp_picture_format *format = qp_picture_formats; format->name; format++)
		if (format->match(head))
			return format;
	return NULL;
}
