#include "loader/cli/common/table.h"

#include <errno.h>
#include <inttypes.h>
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void check(int result)
{
	if (result)
		qp_allocated(NULL);
}

static struct libscols_table *new_table(const char *columns)
{
	struct libscols_table *cells = qp_allocated(scols_new_table());

	for (const char *side = columns; *side; side++)
		qp_allocated(
			scols_table_new_column(cells, "", 0, *side == 'r' ? SCOLS_FL_RIGHT : 0));
	/* Cells are printable already, and are never cut to fit a terminal. */
	check(scols_table_enable_noencoding(cells, 1) || scols_table_enable_noheadings(cells, 1) ||
	      scols_table_enable_minout(cells, 1) ||
	      scols_table_set_termforce(cells, SCOLS_TERMFORCE_NEVER) ||
	      scols_table_set_column_separator(cells, "  "));
	return cells;
}

void qp_text_table_cell(struct qp_text_table *table, const char *format, ...)
{
	const size_t column = table->count++ % strlen(table->columns);
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vtext(format, arguments);
	va_end(arguments);

	if (!table->cells)
		table->cells = new_table(table->columns);
	if (column == 0)
		table->row = qp_allocated(scols_table_new_line(table->cells, NULL));
	if (*text)
		check(scols_line_refer_data(table->row, column, qp_printable(text)));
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

void qp_text_table_print(struct qp_text_table *table)
{
	/* Widths are those of UTF-8, whatever the user's locale. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t before = uselocale(utf8);

	if (table->cells && scols_print_table(table->cells) == -ENOMEM)
		qp_allocated(NULL);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	scols_unref_table(table->cells);
	*table = (struct qp_text_table){ .columns = table->columns };
}
