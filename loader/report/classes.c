/* The classes, in the order in which reports list them. */
#include "loader/report/report.h"

#include <math.h>
#include <stdlib.h>

static int by_change(const void *first, const void *second)
{
	const struct qp_class_row *a = first, *b = second;

	if (!a->class.samples != !b->class.samples)
		return a->class.samples ? -1 : 1;
	if (a->change != b->change)
		return a->change < b->change ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

struct qp_class_row *qp_classes_by_change(struct qp_ab_report *report, size_t *count)
{
	struct qp_class_row *rows = calloc(report->summary.class_count + 1, sizeof *rows);
	struct qplug_tally_class class;

	*count = 0;
	report->lacked_memory |= !rows;
	if (!rows)
		return NULL;
	for (size_t i = 0; qplug_tally_class(report->comparison->tally, i, &class); i++)
		if (class.samples || !isnan(class.precision[0]) || !isnan(class.precision[1]))
			rows[(*count)++] = (struct qp_class_row){ i,
				                                  (int64_t)class.correct[1] -
				                                          (int64_t)class.correct[0],
				                                  class };
	qsort(rows, *count, sizeof *rows, by_change);
	return rows;
}

const char *qp_class_name(const struct qplug_tally *tally, size_t class, struct qp_phrase *room)
{
	struct qplug_tally_class found;

	if (qplug_tally_class(tally, class, &found) && found.label)
		return found.label;
	*room = qp_say("class %zu", class);
	return room->text;
}
