/* The cells of a CSV file, as a spreadsheet or a script saves it. */
#ifndef QP_COMPARE_SHEET_H
#define QP_COMPARE_SHEET_H

#include <qplug/base.h>

enum {
	QP_SHEET_MAX_BYTES = 128 << 20,
	QP_SHEET_COLUMNS = 64, /* Further ones are left out. */
};

struct qp_row {
	uint32_t line;  /* where it ends, from 1 */
	uint32_t start; /* in `cells` */
	uint32_t cell_count;
};

/* Rows with nothing in them are left out. */
struct qp_sheet {
	char *cells; /* Trimmed, in UTF-8, each ending in a NUL. */
	size_t row_count;
	struct qp_row *rows;
};

/* Free it whatever the result. */
enum qplug_status qp_sheet_read(struct qp_sheet *sheet, const char *name, const void *bytes,
                                size_t size, struct qplug_error *error);
void qp_sheet_free(struct qp_sheet *sheet);
/* "" past the end of the row. */
const char *qp_cell(const struct qp_sheet *sheet, size_t row, size_t column);

#endif
