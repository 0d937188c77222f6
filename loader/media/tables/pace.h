/* Whether the rows of a table come evenly in time. */
#ifndef QP_MEDIA_TABLES_PACE_H
#define QP_MEDIA_TABLES_PACE_H

#include "loader/media/problem.h"
#include "loader/media/tables/cells.h"

enum {
	QP_FIRST_STEPS = 32
};

/* Starts zeroed. */
struct qp_pace {
	uint64_t rows;
	double last;
	double usual; /* step; 0 until the time has moved */
	struct qp_time_step {
		double length;
		uint64_t line;
	} first[QP_FIRST_STEPS];
};

/* False at a gap, which may be at an earlier line while the usual step is still being learnt. */
bool qp_pace_add(struct qp_pace *pace, const struct qp_moment *moment, uint64_t line,
                 struct qplug_error *problem);
/* Judges the first steps now, if they are still too few to have been judged. */
bool qp_pace_check(struct qp_pace *pace, struct qplug_error *problem);

#endif
