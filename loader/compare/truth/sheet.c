#include "loader/compare/truth/sheet.h"

#include "loader/base/error.h"

#include <internal/cells.h>
#include <internal/text_file.h>

struct reading {
	struct qp_sheet *sheet; /* NULL while only counting */
	struct qp_row row;
	size_t end, filled_cells;
	size_t rows; /* that are not empty */
};

static void take_cell(void *data, size_t length, void *context)
{
	struct reading *reading = context;
	const char *text = data;

	for (; length && strchr(" \t", *text); length--)
		text++;
	while (length && strchr(" \t", text[length - 1]))
		length--;
	if (reading->row.cell_count == QP_SHEET_COLUMNS)
		return;
	if (reading->sheet) {
		if (length)
			memcpy(reading->sheet->cells + reading->end, text, length);
		reading->sheet->cells[reading->end + length] = '\0';
	}
	reading->end += length + 1;
	reading->row.cell_count++;
	reading->filled_cells += length > 0;
}

static void end_row(int terminator, void *context)
{
	struct reading *reading = context;

	(void)terminator;
	if (reading->sheet && reading->filled_cells)
		reading->sheet->rows[reading->rows] = reading->row;
	reading->rows += reading->filled_cells > 0;
	reading->filled_cells = 0;
	reading->row = (struct qp_row){ reading->row.line, .start = (uint32_t)reading->end };
}

/* A line at a time, to number the rows. Gives one of libcsv's codes. */
static int parse(struct reading *reading, const char *text, char separator)
{
	struct csv_parser parser;

	csv_init(&parser, 0);
	csv_set_delim(&parser, (unsigned char)separator);
	csv_set_blk_size(&parser, 1 << 20);
	while (*text && !csv_error(&parser)) {
		size_t length = strcspn(text, "\r\n");

		length += text[length] == '\r';
		length += text[length] == '\n';
		reading->row.line++;
		csv_parse(&parser, text, length, take_cell, end_row, reading);
		text += length;
	}
	/* A stray quote inside a cell is harmless, but an open one has swallowed the rest. */
	csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
	if (!csv_error(&parser))
		csv_fini(&parser, take_cell, end_row, reading);

	const int code = csv_error(&parser);

	csv_free(&parser);
	return code;
}

static enum qplug_status read_text(struct qp_sheet *sheet, const char *name, const char *text,
                                   struct qplug_error *error)
{
	struct reading counted = { 0 };
	struct reading reading = { .sheet = sheet };
	const char separator = *qp_separators_of(text).list;

	if (parse(&counted, text, separator) > CSV_EPARSE)
		return QP_NO_MEMORY(error, name);
	sheet->cells = malloc(counted.end + 1);
	sheet->rows = calloc(counted.rows + 1, sizeof *sheet->rows);

	const int code =
		sheet->cells && sheet->rows ? parse(&reading, text, separator) : CSV_ENOMEM;

	sheet->row_count = reading.rows;
	if (code == CSV_EPARSE)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name,
		               "a quote that opens after line %u is never closed",
		               reading.rows ? sheet->rows[reading.rows - 1].line : 0);
	return code ? QP_NO_MEMORY(error, name) : QPLUG_OK;
}

enum qplug_status qp_sheet_read(struct qp_sheet *sheet, const char *name, const void *bytes,
                                size_t size, struct qplug_error *error)
{
	*sheet = (struct qp_sheet){ 0 };
	if (size > QP_SHEET_MAX_BYTES)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name, "passes the limit of %d MiB",
		               QP_SHEET_MAX_BYTES >> 20);
	if (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "is a workbook or an archive; save the sheet as CSV");

	const struct qp_decoded_text file = qp_text_file_decode(size ? bytes : "", size);

	if (!file.text)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name, "%s", file.problem);
	qp_make_plain(file.text, QP_NO_BREAK_SPACE, " ");

	const enum qplug_status status = read_text(sheet, name, file.text, error);

	free(file.text);
	return status;
}

void qp_sheet_free(struct qp_sheet *sheet)
{
	free(sheet->cells);
	free(sheet->rows);
}

const char *qp_cell(const struct qp_sheet *sheet, size_t row, size_t column)
{
	const char *cell = sheet->cells + sheet->rows[row].start;

	if (column >= sheet->rows[row].cell_count)
		return "";
	while (column--)
		cell += strlen(cell) + 1;
	return cell;
}
