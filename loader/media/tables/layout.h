/* Where a table's readings begin, and which of its columns are times. */
#ifndef QP_MEDIA_TABLES_LAYOUT_H
#define QP_MEDIA_TABLES_LAYOUT_H

#include "loader/media/tables/rows.h"

/* Looks at the latest line. If that is the first row, sets the delimiter and what goes with it. */
bool qp_find_layout(struct qp_rows *rows, struct qplug_error *problem);

#endif
