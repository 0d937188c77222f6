/* Results as aligned columns, for people to read. Cells may hold any text. */
#ifndef QP_CLI_COMMON_TABLE_H
#define QP_CLI_COMMON_TABLE_H

#include "loader/cli/common/common.h"

struct qp_text_table {
	/* A letter for each column: 'l' or 'r', the side that it is aligned to. */
	const char *columns;
	struct libscols_table *cells;
	struct libscols_line *row;
	size_t count;
};

/* Cells fill the table row by row. */
void qp_text_table_cell(struct qp_text_table *table, const char *format, ...) QP_PRINTF(2, 3);
/* A row of two cells: a name, and what a format says of it. */
#define QP_FACT(table, name, ...)                                                                  \
	(qp_text_table_cell(table, name), qp_text_table_cell(table, __VA_ARGS__))
/* One row of headings, separated by '|'. */
void qp_text_table_headings(struct qp_text_table *table, const char *headings);
/* A cell such as "1x96x96x3". */
void qp_text_table_shape(struct qp_text_table *table, const uint32_t *shape, uint32_t rank);
void qp_text_table_list(struct qp_text_table *table, const char *const *items, size_t count,
                        const char *separator);
/* Prints the table and empties it. */
void qp_text_table_print(struct qp_text_table *table);

#endif
