#include "plugin/pack/support/c_tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *past_line_end(const char *at)
{
	return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

static bool is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

/* Bytes outside ASCII count as blanks: a byte-order mark, or a web page's no-break spaces. */
static const char *past_blanks(const char *at)
{
	for (;;) {
		if (at[0] == '/' && at[1] == '/') {
			at += strcspn(at, "\r\n");
		} else if (at[0] == '/' && at[1] == '*') {
			const char *close = strstr(at + 2, "*/");

			at = close ? close + 2 : at + strlen(at);
		} else if (*at && (*at == '\\' || (uint8_t)*at <= ' ' || (uint8_t)*at >= 0x80)) {
			at++;
		} else {
			return at;
		}
	}
}

/* One that is left open ends with its line. */
static const char *past_literal(const char *at)
{
	const char quote = *at++;

	while (*at && *at != quote && !is_line_end(*at))
		at = *at == '\\' && at[1] ? past_line_end(at + 1) : at + 1;
	return at + (*at == quote);
}

struct qp_c_token qp_c_token_at(const char *text)
{
	const char *start = past_blanks(text), *end = start + 1;
	const bool number = isdigit((uint8_t)start[*start == '-']);

	if (!*start)
		return (struct qp_c_token){ QP_C_END, start, start };
	if (*start == '"' || *start == '\'')
		return (struct qp_c_token){ *start == '"' ? QP_C_STRING : QP_C_CHARACTER, start,
			                    past_literal(start) };
	if (!number && !isalpha((uint8_t)*start) && *start != '_')
		return (struct qp_c_token){ *start, start, end };
	while (isalnum((uint8_t)*end) || *end == '_' || (number && (*end == '.' || *end == '\'')))
		end++;
	return (struct qp_c_token){ number ? QP_C_NUMBER : QP_C_WORD, start, end };
}

bool qp_c_token_number(struct qp_c_token token, int64_t *value)
{
	char *rest;

	if (token.kind != QP_C_NUMBER)
		return false;
	*value = strtoll(token.start, &rest, 0);
	return rest == token.end || rest + strspn(rest, "uUlL") == token.end;
}

static int digit_value(char c)
{
	return isdigit((uint8_t)c) ? c - '0' : isxdigit((uint8_t)c) ? (c | 0x20) - 'a' + 10 : 16;
}

/* `*at` follows a backslash. Gives -1 for an escape that is no byte. */
static int unescape(const char **at)
{
	static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
	const char *letter = **at ? strchr(letters, **at) : NULL;
	const int base = **at == 'x' ? 16 : 8;
	int value = 0, digits = 0;

	*at += letter || base == 16;
	if (letter)
		return meanings[letter - letters];
	for (; digit_value(**at) < base && (base == 16 || digits < 3) && value <= UINT8_MAX;
	     digits++)
		value = value * base + digit_value(*(*at)++);
	return digits && value <= UINT8_MAX ? value : -1;
}

static bool literal_bytes(struct qp_c_token token, uint8_t **out)
{
	const char *at = token.start + 1;

	while (at < token.end && *at != *token.start) {
		if (*at == '\\' && is_line_end(at[1])) {
			at = past_line_end(at + 1);
			continue;
		}

		const int value = *at++ == '\\' ? unescape(&at) : (uint8_t)at[-1];

		if (value < 0)
			return false;
		*(*out)++ = (uint8_t)value;
	}
	return at < token.end;
}

bool qp_c_token_bytes(struct qp_c_token token, uint8_t **out)
{
	const uint8_t *first = *out;
	int64_t value;

	if (token.kind == QP_C_STRING || token.kind == QP_C_CHARACTER)
		return literal_bytes(token, out) &&
		       (token.kind == QP_C_STRING || *out == first + 1);
	if (!qp_c_token_number(token, &value) || value < INT8_MIN || value > UINT8_MAX)
		return false;
	*(*out)++ = (uint8_t)value;
	return true;
}
