#include "loader/cli/input/format.h"

#include "loader/cli/cli.h"

#include <ctype.h>
#include <string.h>

#define HAS(offset, text) (memcmp(head + (offset), text, sizeof(text) - 1) == 0)

enum qp_format qp_format_of(const uint8_t *bytes, size_t size)
{
	uint8_t head[QP_FORMAT_HEAD_BYTES] = { 0 };

	memcpy(head, bytes, size < sizeof head ? size : sizeof head);
	if (HAS(0, "\x93NUMPY"))
		return QP_FORMAT_NPY;
	if (HAS(0, "\xff\xd8\xff") && head[3] >= 0xc0)
		return QP_FORMAT_JPEG;
	if (HAS(0, "\x89PNG\r\n\x1a\n"))
		return QP_FORMAT_PNG;
	if (HAS(0, "RIFF") && HAS(8, "WEBP"))
		return QP_FORMAT_WEBP;
	if (HAS(0, "BM") && head[14] >= 12 && HAS(15, "\0\0\0"))
		return QP_FORMAT_BMP;
	if (head[0] == 'P' && head[1] >= '1' && head[1] <= '6' && isspace(head[2]) &&
	    (isspace(head[3]) || isdigit(head[3]) || head[3] == '#'))
		return QP_FORMAT_PNM;
	if (HAS(0, "GIF87a") || HAS(0, "GIF89a"))
		return QP_FORMAT_GIF;
	if (HAS(0, "II*\0") || HAS(0, "MM\0*"))
		return QP_FORMAT_TIFF;
	if (HAS(4, "ftyphei") || HAS(4, "ftypmif1") || HAS(4, "ftypavif"))
		return QP_FORMAT_HEIF;
	return QP_FORMAT_UNKNOWN;
}

const char *qp_format_name(enum qp_format format)
{
	static const char *const names[QP_FORMAT_COUNT] = {
		[QP_FORMAT_UNKNOWN] = "unknown", [QP_FORMAT_NPY] = ".npy",
		[QP_FORMAT_JPEG] = "JPEG",       [QP_FORMAT_PNG] = "PNG",
		[QP_FORMAT_WEBP] = "WebP",       [QP_FORMAT_BMP] = "BMP",
		[QP_FORMAT_PNM] = "PNM",         [QP_FORMAT_GIF] = "GIF",
		[QP_FORMAT_TIFF] = "TIFF",       [QP_FORMAT_HEIF] = "HEIC or AVIF",
	};

	return names[format];
}

bool qp_named_like_input(const char *path)
{
	static const char *const suffixes[] = {
		".jpg", ".jpeg", ".png",  ".webp", ".bmp",  ".pnm",  ".ppm", ".pgm", ".pbm",
		".gif", ".tif",  ".tiff", ".heic", ".heif", ".avif", ".jxl", ".npy", ".bin"
	};

	for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
		if (qp_has_suffix(path, suffixes[i]))
			return true;
	return false;
}
