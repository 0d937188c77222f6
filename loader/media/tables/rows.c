#include "loader/media/tables/rows.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LINE "line %" PRIu64
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* The better a column tells the time, the later it comes. */
enum column_role {
	ROLE_READING,
	ROLE_ROW_NUMBER,
	ROLE_DATE,
	ROLE_TIME,
};

static const char *next_cell(const char *cell)
{
	return cell + strlen(cell) + 1;
}

static bool is_among(const char *text, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (strlen(*words) == length && strncasecmp(text, *words, length) == 0)
			return true;
	return false;
}

static bool is_missing(const char *cell)
{
	static const char *const words[] = { "",     "-",   "?",    "na",   "n/a",
		                             "#n/a", "nan", "null", "none", NULL };

	return is_among(cell, strlen(cell), words);
}

/* Titles and headers are mostly words. A row with a bad cell must not pass for one. */
static bool holds_readings(const struct qp_cells *cells, size_t columns)
{
	size_t numbers = 0, moments = 0, words = 0;
	const char *cell = cells->text;
	bool starts_well = false;

	for (size_t i = 0; i < cells->count; i++, cell = next_cell(cell)) {
		struct qp_moment moment;
		double value;

		if (qp_parse_reading(cell, '.', &value) || qp_parse_reading(cell, ',', &value)) {
			numbers++;
		} else if (qp_parse_moment(cell, &moment)) {
			moments++;
		} else {
			words += !is_missing(cell);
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

	for (size_t i = 0; i < count; i++, cell = next_cell(cell))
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
	const size_t length = strspn(word, LETTERS);

	if (is_among(word, length, times) ||
	    (has_surplus && is_among(word, length, short_times) && strchr(" _([", word[length])))
		return ROLE_TIME;
	return has_surplus && (!*word || is_among(word, length, counts)) ? ROLE_ROW_NUMBER
	                                                                 : ROLE_READING;
}

static bool wrong_width(const struct qp_rows *rows, struct qplug_error *problem)
{
	const size_t all = rows->cells.count;
	const size_t found = all > rows->other_count ? all - rows->other_count : 0;

	return qp_refuse(problem,
	                 LINE " has %zu column%s%s, and the model takes %zu; give one for each of "
	                      "its channels, in their order",
	                 rows->lines.number, found, found == 1 ? "" : "s",
	                 rows->other_count ? " beside the time" : "", rows->columns);
}

/* From the first row, in `cells`, and the names above it, if there are any. */
static void find_time(struct qp_rows *rows, const struct qp_cells *names)
{
	const struct qp_cells *cells = &rows->cells;
	const char *cell = cells->text, *name = names->text;
	enum column_role best = ROLE_READING;

	for (size_t i = 0; i < cells->count && rows->other_count < QP_MAX_OTHER_COLUMNS;
	     i++, cell = next_cell(cell)) {
		enum column_role role = ROLE_READING;
		struct qp_moment moment;

		if (names->count >= cells->count) {
			role = role_by_name(name, cells->count - rows->other_count > rows->columns);
			name = next_cell(name);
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

	for (size_t i = 1; i < names->count; i++, name = next_cell(name)) {
		const char *next = next_cell(name);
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
	const char delimiter = qp_delimiter_of(rows->lines.text);
	const size_t width = delimiter == ' ' ? 1 : rows->cells.count;

	/* A row of units below the names is as wide as they are. */
	if (width < rows->header_width || (width == rows->header_width && width > rows->columns))
		return true;
	free(rows->header);
	rows->header = strdup(rows->lines.text);
	rows->header_width = width;
	return rows->header || qp_lacks_memory(problem);
}

/* Sets the delimiter if the line is the first row. */
static bool find_layout(struct qp_rows *rows, struct qplug_error *problem)
{
	const char *line = rows->lines.text;
	char delimiter = qp_delimiter_of(line);
	struct qp_cells names = { 0 };

	/* Below a single name, "0,5" is one number. */
	if (delimiter == ',' && rows->columns == 1 && rows->header_width == 1 &&
	    !line[strspn(line, "0123456789+-,eE ")] && line[strlen(line) - 1] != ',')
		delimiter = ';';
	rows->may_be_two_columns = delimiter != qp_delimiter_of(line);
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

/* Any cell of the row may show the mark. If none does, a comma is trusted only among semicolons. */
static bool find_decimal_mark(struct qp_rows *rows, struct qplug_error *problem)
{
	const char *cell = rows->cells.text, *doubtful = NULL;

	for (size_t i = 0; i < rows->cells.count && !rows->decimal_mark;
	     i++, cell = next_cell(cell)) {
		struct qp_moment moment;

		if (!strpbrk(cell, ".,") || qp_parse_moment(cell, &moment))
			continue;
		rows->decimal_mark = qp_decimal_mark_of(cell);
		doubtful = cell[strspn(cell, "0123456789+-.,")] ? doubtful : cell;
	}
	if (rows->decimal_mark || !doubtful)
		return true;
	rows->decimal_mark = strchr(doubtful, ',') ? ',' : '.';
	return rows->decimal_mark == '.' || rows->delimiter == ';' ||
	       qp_refuse(problem,
	                 LINE ": the comma in '%.40s' may mark decimals or thousands; save the "
	                      "numbers with a decimal point, and no grouping",
	                 rows->lines.number, doubtful);
}

static bool parse_number(const struct qp_rows *rows, const char *cell, double *value)
{
	return qp_parse_reading(cell, rows->decimal_mark == ',' ? ',' : '.', value);
}

static bool bad_cell(const struct qp_rows *rows, size_t column, const char *cell,
                     const char *expected, struct qplug_error *problem)
{
	if (is_missing(cell))
		return qp_refuse(problem,
		                 LINE " has a gap: column %zu has no value; split the file there, "
		                      "or fill the gap",
		                 rows->lines.number, column + 1);
	return qp_refuse(problem, LINE ": column %zu holds '%.40s', expected %s",
	                 rows->lines.number, column + 1, cell, expected);
}

static bool read_time(struct qp_rows *rows, const char *cell, struct qp_row_time *time,
                      struct qplug_error *problem)
{
	struct qp_moment moment = { 0 };
	const bool is_number = parse_number(rows, cell, &moment.seconds);

	if (!is_number &&
	    (!qp_parse_moment(cell, &moment) || (moment.is_date && moment.period > 0)))
		return bad_cell(rows, rows->time_column, cell,
		                "a time: a number, H:M:S or YYYY-MM-DD", problem);
	if (rows->time_is_guessed && rows->count > 0 && moment.seconds <= rows->pace.last)
		return qp_refuse(problem,
		                 LINE " has %zu columns, and the model takes %zu; if one is the "
		                      "time, name it 'time' in a header",
		                 rows->lines.number, rows->columns + 1, rows->columns);
	*time = (struct qp_row_time){ true, moment.seconds, "" };
	/* A count of nanoseconds has more digits than a double. */
	if (!is_number || fabs(moment.seconds) > 0x1p53)
		memcpy(time->text, cell, strlen(cell) + 1);
	return qp_pace_add(&rows->pace, &moment, rows->lines.number, problem);
}

/* Below a title, "0,512" and "4,510" are more likely times and readings, if they go on rising. */
static bool check_comma(struct qp_rows *rows, float reading, struct qplug_error *problem)
{
	rows->may_be_two_columns = rows->count == 0 || truncf(reading) > rows->last_whole_part;
	rows->last_whole_part = truncf(reading);
	return !rows->may_be_two_columns || rows->count < QP_FIRST_STEPS ||
	       qp_refuse(problem,
	                 LINE ": the comma may mark decimals, or part a time from a reading; name "
	                      "both columns in a header, or use a decimal point",
	                 rows->lines.number);
}

/* A `t` or an index that goes on rising is no reading, so one of those is missing. */
static bool check_first_column(struct qp_rows *rows, float reading, struct qplug_error *problem)
{
	rows->first_may_be_time = rows->count == 0 || reading > rows->last_first_reading;
	rows->last_first_reading = reading;
	return !rows->first_may_be_time || rows->count < QP_FIRST_STEPS ||
	       qp_refuse(problem,
	                 LINE ": column 1 looks like a time or a row number, which leaves %zu for "
	                      "the model's %zu channels; add the missing one, or rename column 1",
	                 rows->lines.number, rows->columns - 1, rows->columns);
}

static bool read_row(struct qp_rows *rows, float *readings, struct qp_row_time *time,
                     struct qplug_error *problem)
{
	const size_t width = rows->columns + rows->other_count;
	const char *cell = rows->cells.text;

	if (rows->empty_line)
		return qp_refuse(
			problem,
			LINE
			" is a gap: it has no values; split the file there, or remove the line",
			rows->empty_line);
	if (!strpbrk(rows->lines.text, "0123456789") && rows->cells.all < width)
		return qp_refuse(problem, LINE " is not a row of readings; remove it",
		                 rows->lines.number);
	if (rows->cells.count > width || rows->cells.all < width)
		return wrong_width(rows, problem);
	if (!find_decimal_mark(rows, problem))
		return false;
	for (size_t i = 0, other = 0; i < width; i++, cell = next_cell(cell)) {
		double value;

		if (other < rows->other_count && rows->others[other] == i) {
			other++;
			if (i == rows->time_column && !read_time(rows, cell, time, problem))
				return false;
		} else if (parse_number(rows, cell, &value) && fabs(value) <= FLT_MAX) {
			readings[i - other] = (float)value;
		} else {
			return bad_cell(rows, i, cell,
			                rows->decimal_mark == ',' ? "a number with a decimal comma"
			                                          : "a number",
			                problem);
		}
	}
	if (rows->may_be_two_columns && !check_comma(rows, *readings, problem))
		return false;
	if (rows->first_may_be_time && !check_first_column(rows, *readings, problem))
		return false;
	rows->count++;
	return true;
}

/* Logs that were joined repeat their header. */
static bool is_remark(const struct qp_rows *rows)
{
	const char *line = rows->lines.text;

	return strncmp(line, "# ", 2) == 0 ||
	       (rows->header && strcmp(line, rows->header) == 0 && strpbrk(line, LETTERS));
}

enum qp_progress qp_rows_next(struct qp_rows *rows, bool may_wait, float *readings,
                              struct qp_row_time *time, struct qplug_error *problem)
{
	enum qp_progress progress;

	while ((progress = qp_lines_next(&rows->lines, may_wait, problem)) == QP_GOT_ONE) {
		if (!rows->delimiter && !find_layout(rows, problem))
			return QP_FAILED;
		if (!rows->delimiter || is_remark(rows))
			continue;
		if (!qp_cells_split(&rows->cells, rows->lines.text, rows->delimiter)) {
			qp_lacks_memory(problem);
			return QP_FAILED;
		}
		if (rows->cells.count > 0)
			return read_row(rows, readings, time, problem) ? QP_GOT_ONE : QP_FAILED;
		/* With a time column, the next row shows whether a moment is missing. */
		if (!rows->empty_line && !rows->other_count &&
		    (rows->columns == 1 || rows->cells.all > 1))
			rows->empty_line = rows->lines.number;
	}
	return progress;
}

void qp_rows_free(struct qp_rows *rows)
{
	free(rows->lines.text);
	free(rows->cells.text);
	free(rows->header);
}
