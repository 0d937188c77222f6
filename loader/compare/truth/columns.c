#include "loader/compare/truth/columns.h"

#include "loader/base/error.h"

#include <internal/cells.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
	HEADER_ROWS = 20,  /* The header is one of the first. */
	TRIED_ROWS = 1000, /* spread over the table */
	MAX_SUFFIX = 5,
	NUMBER_BYTES = 32,
};

/* A heading is known by any of its words. */
static const char *const file_words[] = { "file",  "filename", "filepath", "path",
	                                  "image", "imageid",  "img",      "picture",
	                                  "photo", "id",       NULL };
static const char *const class_words[] = { "label",   "labels",   "class", "classname",
	                                   "classid", "category", "truth", "true",
	                                   "target",  "actual",   NULL };
static const char *const guess_words[] = { "predicted", "prediction", "pred", NULL };

const char *qp_file_suffix(const char *name)
{
	const char *dot = strrchr(name, '.');
	const size_t length = dot ? strspn(dot + 1, QP_LETTERS DIGITS) : 0;

	return length && length <= MAX_SUFFIX && strspn(dot + 1, QP_LETTERS) &&
	                       (!dot[1 + length] || dot[1 + length] == '[')
	               ? dot
	               : NULL;
}

/* Scripts and spreadsheets save the index 3 as 3.0, 3,0 or 3.000e+00. False for any other text. */
static bool rewrite_number(const char *cell, char text[static NUMBER_BYTES])
{
	if (!strspn(cell, DIGITS) || snprintf(text, NUMBER_BYTES, "%s", cell) >= NUMBER_BYTES)
		return false;
	if (strchr(text, ','))
		*strchr(text, ',') = '.';

	json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
	const double number = json_is_real(parsed) ? json_real_value(parsed) : NAN;

	json_decref(parsed);
	return number == floor(number) &&
	       snprintf(text, NUMBER_BYTES, "%.0f", number) < NUMBER_BYTES;
}

size_t qp_class_in_cell(const struct qplug_tally *tally, const char *cell)
{
	char whole[NUMBER_BYTES];
	size_t class;

	if (rewrite_number(cell, whole) && !qplug_tally_find_class(tally, whole, &class, NULL))
		return class;
	return *cell && !qplug_tally_find_class(tally, cell, &class, NULL) ? class : QPLUG_NO_CLASS;
}

static bool has_word(const char *heading, const char *const *words)
{
	while (*(heading += strcspn(heading, QP_LETTERS))) {
		const size_t length = strspn(heading, QP_LETTERS);

		if (qp_is_among(heading, length, words))
			return true;
		heading += length;
	}
	return false;
}

/* What the table says of one column. */
struct evidence {
	bool headed_file, headed_class, headed_guess;
	size_t files;   /* cells with a suffix */
	size_t classes; /* cells that name one, with a label counting twice as much as a number */
};

struct inspection {
	const struct qp_sheet *sheet;
	const struct qplug_tally *tally;
	size_t first_row, row_step, width;
	struct evidence columns[QP_SHEET_COLUMNS];
};

static bool is_header(const struct inspection *table, size_t row, bool *is_data)
{
	bool headed = false;
	size_t filled = 0;

	for (size_t i = 0; i < table->sheet->rows[row].cell_count; i++) {
		const char *cell = qp_cell(table->sheet, row, i);

		filled += *cell != '\0';
		*is_data |= qp_file_suffix(cell) ||
		            qp_class_in_cell(table->tally, cell) != QPLUG_NO_CLASS;
		headed |= has_word(cell, file_words) || has_word(cell, class_words);
	}
	*is_data &= filled > 1;
	return headed && filled > 1 && !*is_data;
}

/* A title can look like a header, so the last before the data counts. */
static void read_header(struct inspection *table)
{
	bool is_data = false;

	for (size_t row = 0; !is_data && row < table->sheet->row_count && row < HEADER_ROWS;
	     row++) {
		if (!is_header(table, row, &is_data))
			continue;
		table->first_row = row + 1;
		for (size_t i = 0; i < QP_SHEET_COLUMNS; i++) {
			const char *cell = qp_cell(table->sheet, row, i);
			struct evidence *column = &table->columns[i];

			column->headed_guess = has_word(cell, guess_words);
			column->headed_class = has_word(cell, class_words) && !column->headed_guess;
			column->headed_file = has_word(cell, file_words) && !column->headed_class;
		}
	}
}

static void read_rows(struct inspection *table)
{
	const struct qp_sheet *sheet = table->sheet;

	for (size_t row = table->first_row; row < sheet->row_count; row += table->row_step) {
		for (size_t i = 0; i < sheet->rows[row].cell_count; i++) {
			const char *cell = qp_cell(sheet, row, i);

			if (*cell && i >= table->width)
				table->width = i + 1;
			if (qp_class_in_cell(table->tally, cell) != QPLUG_NO_CLASS)
				table->columns[i].classes += strchr(DIGITS, *cell) ? 1 : 2;
			else
				table->columns[i].files += qp_file_suffix(cell) != NULL;
		}
	}
}

static size_t file_merit(const struct evidence *column)
{
	return 2 * column->files + column->headed_file;
}

static size_t class_merit(const struct evidence *column)
{
	if (column->headed_guess)
		return 0;
	return 1 + column->classes + (size_t)column->headed_class * 4 * TRIED_ROWS;
}

static size_t best_column(const struct inspection *table, size_t (*merit)(const struct evidence *),
                          size_t taken)
{
	size_t best = taken == 0;

	for (size_t i = best; i < table->width; i++)
		if (i != taken && merit(&table->columns[i]) > merit(&table->columns[best]))
			best = i;
	return best;
}

/* Whether another column could as well be the classes, and says something else. */
static bool is_rival(const struct inspection *table, size_t chosen, size_t other)
{
	const struct evidence *a = &table->columns[chosen], *b = &table->columns[other];

	if (b->headed_guess || a->headed_class != b->headed_class || 2 * b->classes <= a->classes)
		return false;
	for (size_t row = table->first_row; row < table->sheet->row_count; row += table->row_step) {
		const size_t one =
			qp_class_in_cell(table->tally, qp_cell(table->sheet, row, chosen));
		const size_t two =
			qp_class_in_cell(table->tally, qp_cell(table->sheet, row, other));

		if (one != two && one != QPLUG_NO_CLASS && two != QPLUG_NO_CLASS)
			return true;
	}
	return false;
}

enum qplug_status qp_columns_find(struct qp_columns *columns, const struct qp_sheet *sheet,
                                  const char *name, const struct qplug_tally *tally,
                                  struct qplug_error *error)
{
	struct inspection table = { sheet, tally, .row_step = sheet->row_count / TRIED_ROWS + 1 };

	read_header(&table);
	read_rows(&table);
	if (table.width < 2)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name,
		               "expected rows that each have a file's name and its class");
	columns->first_row = table.first_row;
	columns->file = best_column(&table, file_merit, SIZE_MAX);
	columns->class = best_column(&table, class_merit, columns->file);
	columns->has_suffixes = table.columns[columns->file].files > 0;
	for (size_t i = 0; i < table.width; i++)
		if (i != columns->file && i != columns->class &&
		    is_rival(&table, columns->class, i))
			return QP_FAIL(
				error, QPLUG_ERROR_ARGUMENT, name,
				"columns %zu and %zu both name classes, and differ; give only the "
				"true one the heading 'label'",
				(i < columns->class ? i : columns->class) + 1,
				(i < columns->class ? columns->class : i) + 1);
	return QPLUG_OK;
}
