#include "loader/cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t read_character(const unsigned char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

	*code = *text;
	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text >= 0xf8)
		return 0;
	size_t length = 2U + (*text >= 0xe0) + (*text >= 0xf0);
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3fU);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* C0 and C1, line separators, and the marks that reorder the rest of a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static char *escape(const char *text, bool controls)
{
	char *escaped = qp_allocated(malloc(strlen(text) * 4 + 1));
	char *end = escaped;

	for (const unsigned char *next = (const unsigned char *)text; *next;) {
		uint32_t code;
		size_t length = read_character(next, &code);

		if (length == 0 || (controls && is_control(code))) {
			end += sprintf(end, "\\x%02x", *next++);
		} else {
			end = mempcpy(end, next, length);
			next += length;
		}
	}
	*end = '\0';
	return escaped;
}

char *qp_printable(const char *text)
{
	return escape(text, true);
}

void qp_print_text(FILE *stream, const char *text)
{
	char *printable = qp_printable(text);

	fputs(printable, stream);
	free(printable);
}

json_t *qp_json_text(const char *text)
{
	char *valid = escape(text, false);
	json_t *string = qp_allocated(json_string(valid));

	free(valid);
	return string;
}

void qp_print_json(json_t *value)
{
	json_dumpf(qp_allocated(value), stdout, JSON_ENCODE_ANY);
	putchar('\n');
	json_decref(value);
}

char *qp_vtext(const char *format, va_list arguments)
{
	char *text;

	return qp_allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *qp_text(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vtext(format, arguments);
	va_end(arguments);
	return text;
}

bool qp_has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}
