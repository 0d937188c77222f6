#include "plugin/pack/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "plugin/pack/memory.h"

#define LITERAL_COLUMNS 90

static bool is_utf8(const char *text, size_t bytes)
{
	json_t *probe = json_stringn(text, bytes);
	bool valid = probe != NULL;

	json_decref(probe);
	return valid;
}

json_t *qp_json_string(const char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;

	struct qp_memory memory = { 0 };
	char *mended = qp_allocate(&memory, strlen(text) + 1, strlen(QP_REPLACEMENT));

	for (char *end = mended; *text;) {
		uint8_t lead = *text;
		size_t bytes = strnlen(text, 1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0));
		bool valid = is_utf8(text, bytes);

		end = valid ? mempcpy(end, text, bytes) : stpcpy(end, QP_REPLACEMENT);
		text += valid ? bytes : 1;
	}
	string = json_string(mended);
	qp_memory_release(&memory);
	return string;
}

void qp_write_literal(FILE *out, const void *data, size_t bytes)
{
	const uint8_t *at = data, *end = at + bytes;

	do {
		char line[LITERAL_COLUMNS + 4];
		int length = 0;

		for (; at < end && length < LITERAL_COLUMNS; at++) {
			/* A question mark could start a trigraph. */
			if (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\' && *at != '?') {
				line[length++] = (char)*at;
				continue;
			}
			line[length++] = '\\';
			if (*at == '"') {
				line[length++] = '"';
				continue;
			}
			for (int shift = 6; shift >= 0; shift -= 3)
				line[length++] = (char)('0' + (*at >> shift & 7));
		}
		fprintf(out, "\n\t\"%.*s\"", length, line);
	} while (at < end);
}
