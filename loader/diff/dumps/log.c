#include "loader/diff/dumps/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Gives the word's end. It starts the line, or follows a mark or the 'm' of a colour. */
static const char *find_word(const char *line, const char *word)
{
	const size_t length = strlen(word);

	for (const char *next = line; *next && *next != '\n'; next++)
		if ((*next | 32) == *word &&
		    (next == line || !isalnum((unsigned char)next[-1]) || next[-1] == 'm') &&
		    strncasecmp(next, word, length) == 0)
			return next + length;
	return NULL;
}

/* Whether nothing but spaces or a colour is left of the line. */
static bool is_line_end(const char *text)
{
	return strchr("\n\033", text[strspn(text, " \t")]);
}

/* Gives what follows the index, or NULL if the line starts no section. */
static const char *read_heading(const char *line, int64_t *index)
{
	/* A logger's tag may have the word too. */
	for (const char *next = line; (next = find_word(next, "tensor"));) {
		char *end;

		next += strspn(next, " _#[");
		if (!isdigit((unsigned char)*next))
			continue;
		*index = strtol(next, &end, 10);
		end += *end == ']';
		return is_line_end(end) || strchr(":=(,", end[strspn(end, " ")]) ? end : NULL;
	}
	return NULL;
}

static bool ends_section(const char *line)
{
	for (const char *next = line; (next = find_word(next, "end"));)
		if (is_line_end(next))
			return true;
	return read_heading(line, &(int64_t){ 0 });
}

static void skip_line(struct qp_log_section *section)
{
	section->rest = strchrnul(section->rest, '\n');
	section->rest += !!*section->rest;
	section->lines_read++;
}

bool qp_log_next_section(struct qp_log_section *section)
{
	const char *after_index = NULL;

	for (; !after_index; skip_line(section)) {
		if (!*section->rest)
			return false;
		section->text = section->rest;
		after_index = read_heading(section->text, &section->index);
	}
	/* Values may follow the heading on its own line. */
	if (is_line_end(after_index + (*after_index == ':')))
		section->text = strchrnul(after_index, '\n');
	section->first_line = section->lines_read;
	while (*section->rest && !ends_section(section->rest))
		skip_line(section);
	section->length = (size_t)(section->rest - section->text);
	return true;
}
