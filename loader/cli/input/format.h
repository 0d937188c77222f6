/* What kind of file its first bytes announce. */
#ifndef QP_CLI_INPUT_FORMAT_H
#define QP_CLI_INPUT_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum qp_format {
	QP_FORMAT_UNKNOWN,
	QP_FORMAT_NPY,
	QP_FORMAT_JPEG,
	QP_FORMAT_PNG,
	QP_FORMAT_WEBP,
	QP_FORMAT_BMP,
	QP_FORMAT_PNM,
	/* Known only so that they can be refused by name. */
	QP_FORMAT_GIF,
	QP_FORMAT_TIFF,
	QP_FORMAT_HEIF,
	QP_FORMAT_COUNT,
};

enum {
	QP_FORMAT_HEAD_BYTES = 18
};

enum qp_format qp_format_of(const uint8_t *bytes, size_t size);
const char *qp_format_name(enum qp_format format);
/* Whether a file of this name was meant as an input, whatever it holds now. */
bool qp_named_like_input(const char *path);

#endif
