#include "loader/media/tables/rows.h"

#include "loader/media/tables/layout.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LINE "line %" PRIu64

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

/* Any cell of the row may show the mark. If none does, a comma is trusted only among semicolons. */
static bool find_decimal_mark(struct qp_rows *rows, struct qplug_error *problem)
{
	const char *cell = rows->cells.text, *doubtful = NULL;

	for (size_t i = 0; i < rows->cells.count && !rows->decimal_mark;
	     i++, cell = qp_next_cell(cell)) {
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
	if (qp_is_missing(cell))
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
	for (size_t i = 0, other = 0; i < width; i++, cell = qp_next_cell(cell)) {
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
	       (rows->header && strcmp(line, rows->header) == 0 && strpbrk(line, QP_LETTERS));
}

/*
 * A serial terminal may put "12:00:01.5 -> ", "12:00:01.5 > " or "[12:00:01] " before each line.
 * That is when the line arrived, often in a burst, so it says nothing about the readings' pace.
 */
static void drop_terminal_stamp(char *line)
{
	const bool in_brackets = *line == '[';
	const char *start = line + in_brackets;
	const size_t length = in_brackets ? strcspn(start, "]") : strspn(start, "0123456789:.");
	const char *mark = in_brackets ? "]" : strncmp(start + length, " -", 2) ? " >" : " ->";
	char stamp[QP_MAX_CELL_BYTES];
	struct qp_moment moment;

	if (length >= sizeof stamp || strncmp(start + length, mark, strlen(mark)) != 0)
		return;

	const char *rest = start + length + strlen(mark);

	*(char *)mempcpy(stamp, start, length) = '\0';
	if ((*rest && *rest != ' ') || !qp_parse_moment(stamp, &moment) || moment.is_date)
		return;
	rest += *rest == ' ';
	memmove(line, rest, strlen(rest) + 1);
}

enum qp_progress qp_rows_next(struct qp_rows *rows, bool may_wait, float *readings,
                              struct qp_row_time *time, struct qplug_error *problem)
{
	enum qp_progress progress;

	while ((progress = qp_lines_next(&rows->lines, may_wait, problem)) == QP_GOT_ONE) {
		drop_terminal_stamp(rows->lines.text);
		if (!rows->delimiter && !qp_find_layout(rows, problem))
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
