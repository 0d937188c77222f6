#include "loader/media/tables/layout.h"

#include <stdlib.h>

/* The better a column tells the time, the later it comes. */
enum column_role {
	ROLE_READING,
	ROLE_ROW_NUMBER,
	ROLE_DATE,
	ROLE_TIME,
};

/* Titles and headers are mostly words. A row with a bad cell must not pass for one. */
static bool holds_readings(const struct qp_cells *cells, size_t columns)
{
	size_t numbers = 0, moments = 0, words = 0;
	const char *cell = cells->text;
	bool starts_well = false;

	for (size_t i = 0; i < cells->count; i++, cell = qp_next_cell(cell)) {
		struct qp_moment moment;
		double value;

		if (qp_parse_reading(cell, '.', &value) || qp_parse_reading(cell, ',', &value)) {
			numbers++;
		} else if (qp_parse_moment(cell, &moment)) {
			moments++;
		} else {
			words += !qp_is_missing(cell);
		}
		starts_well |= i == 0 && numbers + moments > 0;
	}
	if (numbers == 0 && starts_well)
		return cells->all >= columns + moments;
	/* Dashes may be a row of units. */
	if (numbers == 0)
		return words == 0 && cells->count >= columns + moments &&
		       strcmp(cells->text, "-") != 0;
	return numbers + moments + starts_well > words;
}

/* pandas names columns 0, 1, 2 and so on, after a blank for its index. */
static bool numbers_columns(const struct qp_cells *cells, size_t columns)
{
	const size_t indent = !*cells->text, count = cells->count - indent;
	const char *cell = cells->text + indent;
	double value;

	for (size_t i = 0; i < count; i++, cell = qp_next_cell(cell))
		if (strpbrk(cell, ".,") || !qp_parse_reading(cell, '.', &value) ||
		    value != (double)i)
			return false;
	return count >= columns && (indent || count > 2);
}

static enum column_role role_by_name(const char *name, bool has_surplus)
{
	static const char *const times[] = { "time",    "timestamp", "datetime", "date",
		                             "elapsed", "seconds",   "millis",   "micros",
		                             "uptime",  NULL };
	/* These may also be readings: T for temperature, say. */
	static const char *const short_times[] = {
		"t", "ts", "s", "sec", "ms", "us", "epoch", NULL
	};
	static const char *const counts[] = { "index", "sample", "row", "unnamed", NULL };
	const char *word = name + strspn(name, "#' ");
	const size_t length = strspn(word, QP_LETTERS);

	if (qp_is_among(word, length, times) ||
	    (has_surplus && qp_is_among(word, length, short_times) && strchr(" _([", word[length])))
		return ROLE_TIME;
	return has_surplus && (!*word || qp_is_among(word, length, counts)) ? ROLE_ROW_NUMBER
	                                                                    : ROLE_READING;
}

/* From the first row, in `cells`, and the names above it, if there are any. */
static void find_time(struct qp_rows *rows, const struct qp_cells *names)
{
	const struct qp_cells *cells = &rows->cells;
	const char *cell = cells->text, *name = names->text;
	enum column_role best = ROLE_READING;

	for (size_t i = 0; i < cells->count && rows->other_count < QP_MAX_OTHER_COLUMNS;
	     i++, cell = qp_next_cell(cell)) {
		enum column_role role = ROLE_READING;
		struct qp_moment moment;

		if (names->count >= cells->count) {
			role = role_by_name(name, cells->count - rows->other_count > rows->columns);
			name = qp_next_cell(name);
		}
		if (qp_parse_moment(cell, &moment))
			role = moment.is_date ? ROLE_DATE : ROLE_TIME;
		if (role != ROLE_READING)
			rows->others[rows->other_count++] = i;
		if (role > best) {
			best = role;
			rows->time_column = i;
		}
	}
	rows->time_is_guessed = best == ROLE_READING && cells->count == rows->columns + 1;
	rows->other_count += rows->time_is_guessed;
	rows->first_may_be_time = !rows->other_count && names->count >= cells->count &&
	                          role_by_name(names->text, true) != ROLE_READING;
}

/* Such as "acc_z" before "acc_y". A model does not name its channels, so no more can be told. */
static bool axes_run_backwards(const struct qp_cells *names)
{
	const char *name = names->text;

	for (size_t i = 1; i < names->count; i++, name = qp_next_cell(name)) {
		const char *next = qp_next_cell(name);
		size_t at = 0;

		while (name[at] && name[at] == next[at])
			at++;
		if (next[at] && name[at] > next[at] && strchr("xyzXYZ", name[at]) &&
		    strchr("xyzXYZ", next[at]) && strcmp(name + at + 1, next + at + 1) == 0)
			return true;
	}
	return false;
}

static bool keep_header(struct qp_rows *rows, struct qplug_error *problem)
{
	const char delimiter = *qp_separators_of(rows->lines.text).list;
	const size_t width = delimiter == ' ' ? 1 : rows->cells.count;

	/* A row of units below the names is as wide as they are. */
	if (width < rows->header_width || (width == rows->header_width && width > rows->columns))
		return true;
	free(rows->header);
	rows->header = strdup(rows->lines.text);
	rows->header_width = width;
	return rows->header || qp_lacks_memory(problem);
}

bool qp_find_layout(struct qp_rows *rows, struct qplug_error *problem)
{
	const char *line = rows->lines.text;
	char delimiter = *qp_separators_of(line).list;
	struct qp_cells names = { 0 };

	/* Below a single name, "0,5" is one number. */
	if (delimiter == ',' && rows->columns == 1 && rows->header_width == 1 &&
	    !line[strspn(line, "0123456789+-,eE ")] && line[strlen(line) - 1] != ',')
		delimiter = ';';
	rows->may_be_two_columns = delimiter != *qp_separators_of(line).list;
	if (!qp_cells_split(&rows->cells, line, delimiter))
		return qp_lacks_memory(problem);
	if (rows->cells.count == 0)
		return true;
	if (!holds_readings(&rows->cells, rows->columns) || strncmp(line, "# ", 2) == 0)
		return keep_header(rows, problem);

	const bool split = !rows->header || qp_cells_split(&names, rows->header, delimiter);

	if (split && names.count != rows->cells.count &&
	    numbers_columns(&rows->cells, rows->columns)) {
		free(names.text);
		rows->passed_numbers = *rows->cells.text != '\0';
		return keep_header(rows, problem);
	}
	/* Empty cells that have names are gaps, and not a delimiter at the end of the line. */
	if (names.count > rows->cells.count && names.count <= rows->cells.all)
		rows->cells.count = names.count;
	if (split)
		find_time(rows, &names);
	rows->axes_run_backwards = axes_run_backwards(&names);
	free(names.text);
	rows->delimiter = delimiter;
	return split || qp_lacks_memory(problem);
}
