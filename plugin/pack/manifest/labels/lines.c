/* Labels on lines: bare, after a number, or in a table as a spreadsheet saves it. */
#include <ctype.h>
#include <internal/cells.h>
#include <internal/text_file.h>
#include <math.h>
#include <uninorm.h>

#include "plugin/pack/manifest/labels/list.h"

#define NO_COLUMN SIZE_MAX
/* A title, a note and the headings. */
#define MAX_LINES_ABOVE 4

/* Lines, or the cells of one. */
struct texts {
	char **items;
	size_t count;
	struct qp_arena *memory;
};

static size_t blank_bytes(const char *text)
{
	static const char *const blanks[] = { " ", "\t", QP_NO_BREAK_SPACE, QP_UTF8_MARK };

	for (size_t i = 0; i < sizeof(blanks) / sizeof(*blanks); i++)
		if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
			return strlen(blanks[i]);
	return 0;
}

static char *skip_blanks(char *text)
{
	while (blank_bytes(text))
		text += blank_bytes(text);
	return text;
}

static char *trim(char *text)
{
	char *start = skip_blanks(text), *end = start;

	for (char *at = start; *at; at = skip_blanks(end))
		end = at + 1;
	*end = '\0';
	return start;
}

static void add_text(struct texts *texts, char *text)
{
	texts->items =
		(char **)qp_grow(texts->memory, (void *)texts->items, texts->count, sizeof(char *));
	texts->items[texts->count++] = text;
}

static void add_cell(void *data, size_t bytes, void *context)
{
	struct texts *cells = context;

	add_text(cells,
	         trim(qp_format(cells->memory, "%.*s", (int)bytes, bytes ? (char *)data : "")));
}

/* Without the empty cells at its end. */
static struct texts split_row(const char *line, char separator, struct qp_arena *memory)
{
	struct texts cells = { .memory = memory };

	if (!qp_split_line(line, separator, add_cell, &cells))
		qp_out_of_memory();
	while (cells.count && !*cells.items[cells.count - 1])
		cells.count--;
	return cells;
}

/* Leaves out blank lines, Excel's hint of the separator, and a spreadsheet's empty rows. */
static struct texts split_lines(char *text, size_t classes, struct qp_arena *memory)
{
	struct texts lines = { .memory = memory };
	size_t kept = 0;

	while (text) {
		char *line = trim(strsep(&text, "\r\n"));

		if (*line && (lines.count || strncmp(line, "sep=", 4) != 0))
			add_text(&lines, line);
	}
	/* A comma alone is a label, in a model that reads characters. */
	for (size_t i = 0; i < lines.count; i++) {
		char *line = lines.items[i];

		if (line[strspn(line, QP_SEPARATORS "\" ")] || (!line[1] && lines.count == classes))
			lines.items[kept++] = line;
	}
	lines.count = kept;
	return lines;
}

/* The lower, the likelier that this heading stands above the labels. */
static size_t heading_rank(const char *heading)
{
	static const char *const headings[] = { "display_name", "display name", "class_name",
		                                "class name",   "classname",    "name",
		                                "names",        "label",        "labels",
		                                "class",        "classes",      "category" };

	for (size_t i = 0; i < sizeof(headings) / sizeof(*headings); i++)
		if (strcasecmp(heading, headings[i]) == 0)
			return i;
	return SIZE_MAX;
}

/* What a table's columns hold. `first` is its first row of labels. */
struct label_table {
	struct texts *rows;
	size_t count, first;
	size_t numbers, names; /* or NO_COLUMN */
};

static char *cell(const struct label_table *table, size_t row, size_t column)
{
	return column < table->rows[row].count ? table->rows[row].items[column] : "";
}

/* As a spreadsheet may write a whole number: 3, 3.0, 3,0, 3E+00, or in wide digits. */
static size_t number_in(const char *text)
{
	char digits[32];
	size_t bytes = sizeof(digits) - 1;
	char *end = (char *)u8_normalize(UNINORM_NFKC, (const uint8_t *)text, strlen(text),
	                                 (uint8_t *)digits, &bytes);

	if (end != digits) {
		free(end);
		return QP_NO_NUMBER;
	}
	digits[bytes] = '\0';
	if (strchr(digits, ','))
		*strchr(digits, ',') = '.';

	const double number = strtod(digits, &end);

	return isdigit((unsigned char)*digits) && !*end && number < 1e9 && number == floor(number)
	               ? (size_t)number
	               : QP_NO_NUMBER;
}

/* The first column that has numbers from near the top to the end. */
static void find_numbers(struct label_table *table)
{
	for (size_t column = 0; column < table->rows[table->count - 1].count; column++) {
		size_t first = table->count;

		while (first && number_in(cell(table, first - 1, column)) != QP_NO_NUMBER)
			first--;
		if (first < table->count && first <= MAX_LINES_ABOVE) {
			table->numbers = column;
			table->first = first;
			return;
		}
	}
}

/* By its heading, or as the only other column. Returns how many it could be. */
static size_t find_names(struct label_table *table)
{
	const struct texts *last = &table->rows[table->count - 1];
	size_t best_rank = SIZE_MAX, candidates = 0;

	for (size_t column = 0; column < last->count; column++) {
		const size_t rank = table->first
		                            ? heading_rank(cell(table, table->first - 1, column))
		                            : SIZE_MAX;

		if (column == table->numbers || !*last->items[column])
			continue;
		if (!candidates++ || rank < best_rank) {
			best_rank = rank;
			table->names = column;
		}
	}
	return best_rank < SIZE_MAX ? 1 : candidates;
}

/* Commas also occur within labels, so lines are a table only if headings or numbers show it. */
static bool is_table(const struct qp_label_list *list, struct label_table *table)
{
	find_numbers(table);
	if (table->numbers == NO_COLUMN && table->count > list->classes)
		table->first = table->count - list->classes;
	if (table->first > MAX_LINES_ABOVE || !find_names(table))
		return false;
	if (table->numbers == NO_COLUMN)
		return table->first &&
		       heading_rank(cell(table, table->first - 1, table->names)) < SIZE_MAX;
	return !table->first || table->count != list->classes ||
	       *cell(table, table->first - 1, table->names);
}

static bool read_table(struct qp_label_list *list, struct label_table *table, struct texts lines,
                       char separator)
{
	const size_t columns = table->rows[table->count - 1].count;

	if (find_names(table) > 1)
		return qp_problem(list->problems,
		                  "%s: has %zu columns, and nothing says which holds the labels; "
		                  "head that one `name`",
		                  list->file, columns);
	/* What looks like headings may be the row of a class that would be left without a label. */
	if (table->first && table->count - table->first < list->classes &&
	    heading_rank(cell(table, table->first - 1, table->names)) == SIZE_MAX)
		return qp_problem(list->problems,
		                  "%s: the row `%.80s` has no class number, and some classes have "
		                  "no row; give it its number, or remove it",
		                  list->file, lines.items[table->first - 1]);
	for (size_t row = table->first; row < table->count; row++) {
		const char *name = cell(table, row, table->names);
		/* As in "0,5 l", or in "rock, 1". */
		const bool doubtful = !table->first && separator == ',' &&
		                      *lines.items[row] != '"' &&
		                      (table->numbers || isdigit((unsigned char)*name));

		if (table->rows[row].count > columns && table->first &&
		    table->rows[row].count > table->rows[table->first - 1].count)
			return qp_problem(list->problems,
			                  "%s: the row `%.80s` has more cells than there are "
			                  "headings; put its label in quotes",
			                  list->file, lines.items[row]);
		qp_label_add(list, (struct qp_label_entry){
					   name, number_in(cell(table, row, table->numbers)),
					   lines.items[row], doubtful });
	}
	return true;
}

/* `"dog, small"`, with or without a comma after it, and `'cat'`. */
static char *unquote(char *text, struct qp_arena *memory)
{
	size_t bytes = strlen(text);

	bytes -= bytes && strchr(QP_SEPARATORS, text[bytes - 1]);
	if (bytes < 3 || text[bytes - 1] != *text)
		return text;
	if (*text == '\'')
		return qp_format(memory, "%.*s", (int)bytes - 2, text + 1);

	const struct texts cells =
		split_row(qp_format(memory, "%.*s", (int)bytes, text), ',', memory);

	return *text == '"' && cells.count == 1 ? cells.items[0] : text;
}

/* "cat", "3 cat", "3: cat", "3. cat" or "3,dog, small". */
static struct qp_label_entry read_line(char *line, struct qp_arena *memory)
{
	const size_t digits = strspn(line, "0123456789");
	const size_t number = qp_label_number(qp_format(memory, "%.*s", (int)digits, line));
	char *mark = skip_blanks(line + digits);
	const bool has_mark = *mark && strchr(":.)" QP_SEPARATORS, *mark);
	char *name = skip_blanks(mark + has_mark);

	if (number == QP_NO_NUMBER || (*name && name == line + digits))
		return (struct qp_label_entry){ unquote(line, memory), .number = QP_NO_NUMBER };
	/* A mark before a digit may be part of a label such as 1.5 or 12:30. */
	return (struct qp_label_entry){ unquote(name, memory), number, line,
		                        !has_mark || isdigit((unsigned char)mark[1]) };
}

/* Whether some row has more cells than the last: labels with bare commas in them. */
static bool is_ragged(const struct label_table *table)
{
	for (size_t row = 1; !table->first && row < table->count; row++)
		if (table->rows[row].count != table->rows[0].count)
			return true;
	return false;
}

bool qp_labels_read_lines(struct qp_label_list *list, char *text)
{
	struct qp_arena *memory = &list->memory;
	struct qp_separators separators = qp_separators_of(text);
	struct texts lines = split_lines(text, list->classes, memory);

	/* Spaces are part of labels. A single column is read as a table too, for its heading. */
	memcpy(separators.list + strcspn(separators.list, ", "), ",", sizeof(","));
	for (const char *separator = separators.list; lines.count && *separator; separator++) {
		struct label_table table = { .count = lines.count, .numbers = NO_COLUMN };

		table.rows = qp_allocate(memory, lines.count, sizeof(*table.rows));
		for (size_t i = 0; i < lines.count; i++)
			table.rows[i] = split_row(lines.items[i], *separator, memory);
		if (lines.count == 1 && list->classes > 1 && table.rows->count == list->classes) {
			lines = *table.rows;
			break;
		}
		if (is_table(list, &table) && !is_ragged(&table))
			return read_table(list, &table, lines, *separator);
	}
	for (size_t i = 0; i < lines.count; i++)
		qp_label_add(list, read_line(lines.items[i], memory));
	return true;
}
