#include "loader/media/tables/cells.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

enum {
	HOUR = 3600,
	DAY = 24 * HOUR
};

/* The host's locale must not change what a file means. */
static locale_t plain_locale;

static void make_locale(void)
{
	plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t c_locale(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_locale);
	return plain_locale;
}

static void add_cell(void *data, size_t bytes, void *context)
{
	struct qp_cells *cells = context;
	const char *text = data;

	for (; bytes && *text == ' '; bytes--)
		text++;
	while (bytes && text[bytes - 1] == ' ')
		bytes--;
	if (bytes)
		memcpy(cells->text + cells->bytes, text, bytes);
	cells->bytes += bytes;
	cells->text[cells->bytes++] = '\0';
	cells->all++;
	if (bytes)
		cells->count = cells->all;
}

static void add_word(void *data, size_t bytes, void *context)
{
	if (bytes)
		add_cell(data, bytes, context);
}

bool qp_cells_split(struct qp_cells *cells, const char *line, char delimiter)
{
	const size_t length = strlen(line);

	if (cells->room <= length) {
		free(cells->text);
		cells->text = malloc(2 * length + 1);
		cells->room = cells->text ? 2 * length + 1 : 0;
	}
	cells->count = cells->all = cells->bytes = 0;
	return cells->text &&
	       qp_split_line(line, delimiter, delimiter == ' ' ? add_word : add_cell, cells);
}

bool qp_is_missing(const char *cell)
{
	static const char *const words[] = { "",     "-",   "?",    "na",   "n/a",
		                             "#n/a", "nan", "null", "none", NULL };

	return qp_is_among(cell, strlen(cell), words);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

char qp_decimal_mark_of(const char *cell)
{
	const char *digits = cell + strspn(cell, "+-"), *first = strpbrk(digits, ".,"),
		   *last = first;

	if (!first || digits[strspn(digits, DIGITS ".,eE+- '")])
		return 0;
	for (const char *next; (next = strpbrk(last + 1, ".,"));)
		last = next;
	if (last != first && *last != *first)
		return *last;
	if (last != first)
		return *last == '.' ? ',' : '.';

	/* 1,234 may be either. */
	const bool may_group = first > digits && first <= digits + 3 && *digits != '0' &&
	                       strspn(first + 1, DIGITS) == 3 && !first[4];

	return (char)(may_group ? 0 : *first);
}

bool qp_parse_reading(const char *cell, char decimal_mark, double *value)
{
	char plain[QP_MAX_CELL_BYTES], *end;
	size_t length = 0;
	bool whole_part = true;

	if (strlen(cell) >= sizeof plain)
		return false;
	for (const char *at = cell; *at; at++) {
		if (*at == decimal_mark) {
			plain[length++] = '.';
			whole_part = false;
		} else if (is_digit(*at) || strchr("+-eE", *at)) {
			plain[length++] = *at;
		} else if (!whole_part || !strchr("., '", *at) || at == cell || !is_digit(at[-1]) ||
		           cell[strspn(cell, "+-")] == '0' || strspn(at + 1, DIGITS) != 3) {
			return false;
		}
	}
	plain[length] = '\0';
	*value = strtod_l(plain, &end, c_locale());
	return length > 0 && !*end && isfinite(*value);
}

static const char *parse_as(const char *text, const char *const *formats, struct tm *fields)
{
	for (; *formats; formats++) {
		struct tm tried = *fields;
		const char *rest = strptime_l(text, *formats, &tried, c_locale());

		if (rest && !is_digit(*rest) && *rest != ':') {
			*fields = tried;
			return rest;
		}
	}
	return NULL;
}

/* Adds H:M, H:M:S or M:S.F, with any fraction, AM or PM, and zone. */
static bool add_clock(const char *text, struct qp_moment *moment)
{
	double seconds = 0;
	int parts = 0;
	char *end;

	for (; is_digit(*text) && parts < 3; parts++) {
		seconds = seconds * 60 + (double)strtoul(text, &end, 10);
		text = end + (*end == ':' && is_digit(end[1]) && parts < 2);
	}
	if (parts < 2)
		return false;
	if (parts == 2 && *text != '.' && *text != ',')
		seconds *= 60;
	else if (parts == 2)
		moment->period = HOUR;
	text += *text == '.' || *text == ',';
	for (int place = 1; is_digit(*text); place++)
		seconds += (*text++ - '0') * pow(10, -place);

	text += strspn(text, " ");
	if (strcasecmp(text, "AM") == 0 || strcasecmp(text, "PM") == 0) {
		seconds = fmod(seconds, 12 * HOUR) + (strchr("Pp", *text) ? 12 * HOUR : 0);
		text += 2;
	} else if (*text) {
		static const char *const zones[] = { "%z", "UTC", "GMT", NULL };
		struct tm zone = { 0 };

		text = parse_as(text, zones, &zone);
		seconds -= (double)zone.tm_gmtoff;
	}
	moment->seconds += seconds;
	return text && !*text;
}

bool qp_parse_moment(const char *cell, struct qp_moment *moment)
{
	static const char *const certain[] = { "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", NULL };
	static const char *const local[] = { "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y",
		                             "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y",
		                             "%b %d %Y", NULL };
	struct tm date = { 0 };
	const char *rest = strspn(cell, DIGITS) == 4 ? parse_as(cell, certain, &date) : NULL;

	*moment = (struct qp_moment){ .period = DAY };
	if (rest)
		*moment = (struct qp_moment){ .seconds = (double)timegm(&date) };
	else
		rest = parse_as(cell, local, &date);
	moment->is_date = rest && !*rest;
	return strlen(cell) < QP_MAX_CELL_BYTES &&
	       (moment->is_date || add_clock(rest ? rest + strspn(rest, " T,_") : cell, moment));
}
