#include "loader/cli/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
	GAP = 2
};

void qp_text_table_cell(struct qp_text_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vtext(format, arguments);
	va_end(arguments);

	if (table->count == table->capacity) {
		table->capacity = 2 * table->capacity + 64;
		table->cells =
			qp_allocated(reallocarray(table->cells, table->capacity, sizeof(char *)));
	}
	table->cells[table->count++] = qp_printable(text);
	free(text);
}

void qp_text_table_headings(struct qp_text_table *table, const char *headings)
{
	while (*headings) {
		const int length = (int)strcspn(headings, "|");

		qp_text_table_cell(table, "%.*s", length, headings);
		headings += length + (headings[length] == '|');
	}
}

void qp_text_table_shape(struct qp_text_table *table, const uint32_t *shape, uint32_t rank)
{
	char *text = NULL;
	size_t length;
	FILE *stream = qp_allocated(open_memstream(&text, &length));

	for (uint32_t i = 0; i < rank; i++)
		fprintf(stream, "%s%" PRIu32, i ? "x" : "", shape[i]);
	fclose(stream);
	qp_text_table_cell(table, "%s", rank ? (char *)qp_allocated(text) : "scalar");
	free(text);
}

void qp_text_table_list(struct qp_text_table *table, const char *const *items, size_t count,
                        const char *separator)
{
	char *text = NULL;
	size_t length;
	FILE *stream = qp_allocated(open_memstream(&text, &length));

	for (size_t i = 0; i < count; i++)
		fprintf(stream, "%s%s", i ? separator : "", items[i]);
	fclose(stream);
	qp_text_table_cell(table, "%s", (char *)qp_allocated(text));
	free(text);
}

/* Counts UTF-8 characters. */
static int text_width(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

void qp_text_table_print(struct qp_text_table *table)
{
	const size_t columns = strlen(table->columns);
	int *widths = qp_allocated(calloc(columns, sizeof *widths));
	int spaces = 0; /* owed until there is text after them */

	for (size_t i = 0; i < table->count; i++)
		if (text_width(table->cells[i]) > widths[i % columns])
			widths[i % columns] = text_width(table->cells[i]);

	for (size_t i = 0; i < table->count; i++) {
		const size_t column = i % columns;
		const int padding = widths[column] - text_width(table->cells[i]);
		const int before = table->columns[column] == 'r' ? padding : 0;

		spaces += before;
		if (*table->cells[i]) {
			printf("%*s%s", spaces, "", table->cells[i]);
			spaces = 0;
		}
		spaces += padding - before + GAP;
		if (column == columns - 1) {
			putchar('\n');
			spaces = 0;
		}
		free(table->cells[i]);
	}
	free(widths);
	free(table->cells);
	*table = (struct qp_text_table){ .columns = table->columns };
}
