/* The rows of readings in a table, past its titles and header. */
#ifndef QP_MEDIA_TABLES_ROWS_H
#define QP_MEDIA_TABLES_ROWS_H

#include "loader/media/tables/lines.h"
#include "loader/media/tables/pace.h"

enum {
	QP_MAX_OTHER_COLUMNS = 4
};

struct qp_row_time {
	bool is_known;
	double value;
	char text[QP_MAX_CELL_BYTES]; /* if `value` does not say it all */
};

/* Set `lines.file` and `columns`, and zero the rest. */
struct qp_rows {
	struct qp_lines lines;
	size_t columns; /* of readings */
	struct qp_cells cells;
	char *header; /* the widest line before the readings */
	size_t header_width;

	/* Settled by the first row. */
	char delimiter, decimal_mark;
	size_t other_count, others[QP_MAX_OTHER_COLUMNS]; /* dates, times and row numbers */
	size_t time_column;                               /* one of those, if there are any */
	bool time_is_guessed, axes_run_backwards;
	bool passed_numbers; /* A first row of 0, 1, 2 and so on was taken for a header. */

	/* A comma was taken for a decimal mark, and nothing has borne it out. */
	bool may_be_two_columns;
	float last_whole_part;
	/* The first reading is named like a time or an index, and has risen so far. */
	bool first_may_be_time;
	float last_first_reading;
	struct qp_pace pace;
	uint64_t count;
	uint64_t empty_line; /* a gap, if more rows follow */
};

enum qp_progress qp_rows_next(struct qp_rows *rows, bool may_wait, float *readings,
                              struct qp_row_time *time, struct qplug_error *problem);
void qp_rows_free(struct qp_rows *rows);

#endif
