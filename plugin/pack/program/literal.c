#include "plugin/pack/program/literal.h"

#include <stdint.h>

#define LITERAL_COLUMNS 90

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
