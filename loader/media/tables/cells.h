/* The cells of a line, and the numbers and times in them. */
#ifndef QP_MEDIA_TABLES_CELLS_H
#define QP_MEDIA_TABLES_CELLS_H

#include <internal/cells.h>

enum {
	QP_MAX_CELL_BYTES = 64 /* No number or time is as long. */
};

/* Starts zeroed. Free `text` at the end. */
struct qp_cells {
	char *text;   /* each cell and a NUL, back to back */
	size_t count; /* without the empty ones at the end */
	size_t all;   /* with them */
	size_t bytes, room;
};

static inline const char *qp_next_cell(const char *cell)
{
	return cell + strlen(cell) + 1;
}

/* False for lack of memory. */
bool qp_cells_split(struct qp_cells *cells, const char *line, char delimiter);

/* Whether the cell is empty, or says that there is no value. */
bool qp_is_missing(const char *cell);

/* The decimal mark, '.' or ',', that a number shows beyond doubt; or 0. */
char qp_decimal_mark_of(const char *cell);
/* Thousands may be grouped by the other mark, a space or an apostrophe. */
bool qp_parse_reading(const char *cell, char decimal_mark, double *value);

struct qp_moment {
	double seconds;
	double period; /* if the seconds start again after so many, as a clock's do; or 0 */
	bool is_date;  /* alone */
};

/* A date, a time of day, or both. A date that does not start with its year adds no seconds. */
bool qp_parse_moment(const char *cell, struct qp_moment *moment);

#endif
