/* Lines of cells, as spreadsheets and scripts save them. Link with $(CSV_LIBS). */
#ifndef QP_INTERNAL_CELLS_H
#define QP_INTERNAL_CELLS_H

#include <csv.h>
#include <stdbool.h>
#include <string.h>

#define QP_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define QP_NO_BREAK_SPACE "\xc2\xa0"
/* The later one stands here, the likelier it is to occur inside cells too. A space comes last. */
#define QP_SEPARATORS "\t;|,"

struct qp_separators {
	char list[sizeof QP_SEPARATORS " "];
};

/* "1,<tab>2" has commas and padding. A tab at either end of a line parts nothing. */
static inline bool qp_is_padding(const char *line, size_t length, size_t at)
{
	return line[at] == '\t' && (at == 0 || at + 1 == length || strchr(";|,", line[at - 1]) ||
	                            strchr(";|", line[at + 1]));
}

/* Counts the line once for each of the candidates that it has outside quotes. */
static inline void qp_count_separators(const char *line, size_t length, const char *candidates,
                                       size_t *lines_with)
{
	bool quoted = false;
	unsigned seen = 0;

	for (size_t at = 0; at < length; at++) {
		const char *found = strchr(candidates, line[at]);

		quoted ^= line[at] == '"';
		if (found && !quoted && !qp_is_padding(line, length, at))
			seen |= 1U << (found - candidates);
	}
	for (size_t i = 0; candidates[i]; i++)
		lines_with[i] += seen >> i & 1;
}

/*
 * What may part the cells of one line or of many, likeliest first: each that is in at least half as
 * many lines as the commonest. A text with none gets a tab if it has one, or else a space.
 */
static inline struct qp_separators qp_separators_of(const char *text)
{
	static const char candidates[] = QP_SEPARATORS " ";
	size_t lines_with[sizeof candidates] = { 0 }, most = 1, count = 0;
	struct qp_separators result = { "" };

	for (const char *line = text; *line; line += strspn(line, "\r\n")) {
		const size_t length = strcspn(line, "\r\n");

		qp_count_separators(line, length, candidates, lines_with);
		line += length;
	}
	for (size_t i = 0; candidates[i]; i++)
		most = lines_with[i] > most ? lines_with[i] : most;
	for (size_t i = 0; candidates[i]; i++)
		if (2 * lines_with[i] >= most)
			result.list[count++] = candidates[i];
	if (!count)
		result.list[0] = strchr(text, '\t') ? '\t' : ' ';
	return result;
}

/* Gives each cell of one line to `take`, without its quotes. False for lack of memory. */
static inline bool qp_split_line(const char *line, char separator,
                                 void (*take)(void *text, size_t bytes, void *context),
                                 void *context)
{
	const size_t length = strlen(line);
	struct csv_parser parser;

	csv_init(&parser, 0);
	csv_set_delim(&parser, (unsigned char)separator);
	csv_set_blk_size(&parser, length + 1);

	const bool whole = csv_parse(&parser, line, length, take, NULL, context) == length &&
	                   csv_fini(&parser, take, NULL, context) == 0;

	csv_free(&parser);
	return whole;
}

/* Whether it is one of the words, up to a NULL, but for case. */
static inline bool qp_is_among(const char *text, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) == length && strncasecmp(text, *words, length) == 0)
			return true;
	return false;
}

/* Pasted text has wide characters where plain ones were meant. `plain` must be no longer. */
static inline void qp_make_plain(char *text, const char *wide, const char *plain)
{
	char *to = text;

	for (const char *from = text; *from;) {
		if (strncmp(from, wide, strlen(wide)) == 0) {
			to = mempcpy(to, plain, strlen(plain));
			from += strlen(wide);
		} else {
			*to++ = *from++; /* NOLINT(*.uninitialized.*): the NUL ends the loop */
		}
	}
	*to = '\0';
}

#endif
