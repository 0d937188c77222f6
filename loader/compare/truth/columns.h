/* Which cells of a table of truth name files, and which their classes. */
#ifndef QP_COMPARE_COLUMNS_H
#define QP_COMPARE_COLUMNS_H

#include "loader/compare/truth/sheet.h"

#include <qplug/tally.h>

struct qp_columns {
	size_t first_row; /* after any title and header */
	size_t file, class;
	bool has_suffixes; /* The files are named as "a.png" is, and not as "a". */
};

enum qplug_status qp_columns_find(struct qp_columns *columns, const struct qp_sheet *sheet,
                                  const char *name, const struct qplug_tally *tally,
                                  struct qplug_error *error);
/* Or QPLUG_NO_CLASS. */
size_t qp_class_in_cell(const struct qplug_tally *tally, const char *cell);
/* The dot of an ending such as ".png" or ".npy[3]", or NULL. */
const char *qp_file_suffix(const char *name);

#endif
