#include "loader/media/pictures/format.h"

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

static enum qp_match weak_if(bool found)
{
	return found ? QP_MATCH_WEAK : QP_MATCH_NONE;
}

static enum qp_match match_jpeg(const uint8_t *head)
{
	bool found = HAS(0, "\xff\xd8\xff") && head[3] >= 0xc0;

	return HAS(6, "JFIF") || HAS(6, "Exif") ? strong_if(found) : weak_if(found);
}

static enum qp_match match_png(const uint8_t *head)
{
	return strong_if(HAS(0, "\x89PNG\r\n\x1a\n"));
}

static enum qp_match match_webp(const uint8_t *head)
{
	return strong_if(HAS(0, "RIFF") && HAS(8, "WEBP"));
}

static enum qp_match match_bmp(const uint8_t *head)
{
	return strong_if(HAS(0, "BM") && head[14] >= 12 && HAS(15, "\0\0\0"));
}

static enum qp_match match_pnm(const uint8_t *head)
{
	return weak_if(head[0] == 'P' && head[1] >= '1' && head[1] <= '6' && isspace(head[2]) &&
	               (isspace(head[3]) || isdigit(head[3]) || head[3] == '#'));
}

static enum qp_match match_gif(const uint8_t *head)
{
	return strong_if(HAS(0, "GIF87a") || HAS(0, "GIF89a"));
}

static enum qp_match match_tiff(const uint8_t *head)
{
	return weak_if(HAS(0, "II*\0") || HAS(0, "MM\0*"));
}

static enum qp_match match_heif(const uint8_t *head)
{
	return strong_if(HAS(4, "ftyphei") || HAS(4, "ftypmif1") || HAS(4, "ftypavif"));
}

const struct qp_picture_format qp_picture_formats[] = {
	{ "JPEG", { ".jpg", ".jpeg" }, match_jpeg, DECODER(qp_decode_jpeg) },
	{ "PNG", { ".png" }, match_png, DECODER(qp_decode_png) },
	{ "WebP", { ".webp" }, match_webp, DECODER(qp_decode_webp) },
	{ "BMP", { ".bmp" }, match_bmp, DECODER(qp_decode_bmp) },
	{ "PNM", { ".pnm", ".ppm", ".pgm", ".pbm" }, match_pnm, DECODER(qp_decode_pnm) },
	{ "GIF", { ".gif" }, match_gif, NULL },
	{ "TIFF", { ".tif", ".tiff" }, match_tiff, NULL },
	{ "HEIC or AVIF", { ".heic", ".heif", ".avif" }, match_heif, NULL },
	{ "JPEG XL", { ".jxl" }, NULL, NULL },
	{ 0 },
};

const struct qp_picture_format *qp_picture_format_of(const uint8_t *head)
{
	for (const struct qp_picture_format *format = qp_picture_formats; format->name; format++)
		if (format->match && format->match(head))
			return format;
	return NULL;
}
