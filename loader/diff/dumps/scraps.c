#include "loader/diff/dumps/scraps.h"

#include "loader/diff/dumps/listing.h"

#include <fnmatch.h>
#include <string.h>

void qp_unify_line_ends(char *text)
{
	char *end = text;

	while (*text) {
		const size_t returns = *text == '\r' ? strspn(text, "\r") : 0;

		*end++ = (char)(returns ? '\n' : *text);
		text += returns ? returns + (text[returns] == '\n') : 1;
	}
	*end = '\0';
}

/* Keeps the lines, for messages. */
static void blank(char *from, const char *end)
{
	for (; from < end; from++)
		if (*from != '\n')
			*from = ' ';
}

/* From each `start` up to and including the next `stop`, or to the end of the text. */
static void blank_spans(char *text, const char *start, const char *stop)
{
	while ((text = strstr(text, start))) {
		const char *end = strstr(text + strlen(start), stop);

		blank(text, end ? end + strlen(stop) : text + strlen(text));
	}
}

/* "|....|" or "|...." after a row of bytes. */
static void blank_characters(char *line)
{
	char *bar = strchr(line, '|');

	if (bar)
		blank(bar, bar + strlen(bar));
}

/* "0010:", "out[3] =", "I (52) main:", "12:00:01.5 ->", "[12:00:01]" or "Mar 04 12:00:01". */
static void blank_label(char *line)
{
	char *end = line, *bracket = *line == '[' ? strchr(line, ']') : NULL;

	for (char *mark = line; (mark = strpbrk(mark, ":=>"));)
		end = ++mark;
	if (bracket && line < end && end <= bracket)
		end = bracket + 1;
	else if (end - line >= 6 &&
	         fnmatch("[0-2][0-9]:[0-5][0-9]:[0-6][0-9][ .]*", end - 6, 0) == 0)
		end = strchrnul(end, ' ');
	blank(line, end);
}

/* Not the opening parenthesis, with which a spreadsheet can mean a minus. */
static void blank_separators(char *line)
{
	for (; *line; line++)
		if (strchr(",;\t\"')[]{}", *line))
			*line = ' ';
}

static void for_each_line(char *text, void (*edit)(char *line))
{
	while (*text) {
		char *end = strchrnul(text, '\n');
		const char kept = *end;

		*end = '\0';
		edit(text);
		*end = kept;
		text = end + !!kept;
	}
}

static void blank_first_word(char *line)
{
	line += strspn(line, " ");
	if (strchr(QP_HEX_DIGITS, *line))
		blank(line, strchrnul(line, ' '));
}

/* The first line starts with "0000" before a shorter number, or with a pointer before a byte. */
static bool has_addresses(const char *text)
{
	const char *word = text + strspn(text, " \n");
	const size_t length = strcspn(word, " \n");
	const char *next = word + length + strspn(word + length, " ");
	const size_t next_length = strcspn(next, " \n"), prefix = strncmp(word, "0x", 2) ? 0 : 2;

	if (prefix && length >= 10 && next_length == 2)
		return strspn(next, QP_HEX_DIGITS) == 2;
	return length >= prefix + 4 && strspn(word + prefix, "0") == length - prefix &&
	       next_length && next_length < length;
}

void qp_blank_scraps(char *text)
{
	blank_spans(text, "\033[", "m");
	for_each_line(text, blank_characters);
	blank_spans(text, "/*", "*/");
	blank_spans(text, "//", "\n");
	blank_spans(text, "#", "\n");
	blank_spans(text, "array(", "");
	blank_spans(text, "dtype=", ")");

	char *open = strchr(text, '{'), *close = strrchr(text, '}');

	if (open && close > open) {
		blank(text, open);
		blank(close, close + strlen(close));
	}
	for_each_line(text, blank_label);
	for_each_line(text, blank_separators);
	if (has_addresses(text))
		for_each_line(text, blank_first_word);
}
