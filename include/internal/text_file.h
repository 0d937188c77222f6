/* A text file as people save it, in UTF-8. Link with $(UNISTRING_LIBS). */
#ifndef QP_INTERNAL_TEXT_FILE_H
#define QP_INTERNAL_TEXT_FILE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uniconv.h>
#include <unistr.h>

#define QP_UTF8_MARK "\xef\xbb\xbf"
/* To follow the file's name, in a note. */
#define QP_WINDOWS_1252_NOTE                                                                       \
	"is not UTF-8, and was read as Windows-1252; if its text looks wrong, save it as UTF-8"

struct qp_decoded_text {
	/* Has no byte-order mark, and ends in its only NUL. The caller frees it. */
	char *text;
	/* If there is no text: why, to follow the file's name. */
	const char *problem;
	bool is_windows_1252;
};

/* Western words are mostly ASCII; in a Cyrillic, Greek or East Asian code page they are not. */
static inline bool qp_is_mostly_ascii(const char *data, size_t bytes)
{
	size_t ascii = 0, other = 0;

	for (size_t i = 0; i < bytes; i++) {
		ascii += (uint8_t)data[i] > ' ' && (uint8_t)data[i] < 0x80;
		other += (uint8_t)data[i] >= 0x80;
	}
	return ascii >= other;
}

static inline bool qp_write_converted(FILE *out, const char *encoding, const char *data,
                                      size_t bytes)
{
	size_t length;
	uint8_t *text =
		u8_conv_from_encoding(encoding, iconveh_error, data, bytes, NULL, NULL, &length);
	const bool converted = text && fwrite(text, 1, length, out) == length;

	free(text);
	return converted;
}

/* Line by line, so that one stray byte spoils no other line. True if any was not UTF-8. */
static inline bool qp_write_lines(FILE *out, const char *data, const char *end)
{
	bool mended = false;

	for (size_t bytes; data < end; data += bytes) {
		const char *newline = memchr(data, '\n', (size_t)(end - data));

		bytes = (size_t)((newline ? newline + 1 : end) - data);

		const bool is_utf8 = !u8_check((const uint8_t *)data, bytes);

		mended |= !is_utf8;
		if (is_utf8 || !qp_write_converted(out, "WINDOWS-1252", data, bytes))
			(void)fwrite(data, 1, bytes, out);
	}
	return mended;
}

/* Reads UTF-8, UTF-16 and UTF-32 with a byte-order mark, and Windows-1252. */
static inline struct qp_decoded_text qp_text_file_decode(const char *data, size_t bytes)
{
#define QP_STARTS_WITH(mark) (bytes >= sizeof(mark) - 1 && !memcmp(data, mark, sizeof(mark) - 1))
	struct qp_decoded_text file = { 0 };
	size_t length = 0;
	FILE *out = open_memstream(&file.text, &length);
	bool whole = true;

	if (!out)
		return (struct qp_decoded_text){ .problem = "out of memory" };
	if (QP_STARTS_WITH("\xff\xfe\0\0") || QP_STARTS_WITH("\0\0\xfe\xff"))
		whole = bytes % 4 == 0 && qp_write_converted(out, "UTF-32", data, bytes);
	else if (QP_STARTS_WITH("\xff\xfe") || QP_STARTS_WITH("\xfe\xff"))
		whole = bytes % 2 == 0 && qp_write_converted(out, "UTF-16", data, bytes);
	else
		file.is_windows_1252 = qp_write_lines(
			out, data + (QP_STARTS_WITH(QP_UTF8_MARK) ? 3 : 0), data + bytes);
#undef QP_STARTS_WITH
	if (ferror(out) | fclose(out) || !file.text)
		file.problem = "out of memory";
	else if (!whole || strlen(file.text) != length)
		file.problem = "is not text; save it as UTF-8";
	else if (file.is_windows_1252 && !qp_is_mostly_ascii(data, bytes))
		file.problem =
			"is not UTF-8 text, and its code page cannot be told; save it as UTF-8";
	if (file.problem) {
		free(file.text);
		file.text = NULL;
	}
	return file;
}

#endif
