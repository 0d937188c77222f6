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

static struct qp_class_row make_row(const struct qplug_tally *tally, size_t index,
                                    struct qplug_tally_class class)
{
	struct qplug_precision of[2];

	if (qplug_tally_precision(tally, index, of))
		return (struct qp_class_row){ index,
			                      class.samples ? 100 * (of[1].ap - of[0].ap) : 0,
			                      { { of[0].ap50, of[1].ap50 },
			                        { of[0].ap, of[1].ap } },
			                      class };
	return (struct qp_class_row){ index,
		                      (double)class.correct[1] - (double)class.correct[0],
		                      { { class.precision[0], class.precision[1] },
		                        { class.recall[0], class.recall[1] } },
		                      class };
}

const char *qp_class_figure(const struct qp_ab_report *report, int which)
{
	static const char *const names[2][2] = { { "precision", "recall" }, { "AP50", "AP" } };

	return names[report->comparison->of_boxes][which];
}

struct qp_phrase qp_say_class_change(const struct qp_ab_report *report,
                                     const struct qp_class_row *row)
{
	return qp_say("%+.*f", report->comparison->of_boxes, row->change);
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
		if (class.samples || (!report->comparison->of_boxes &&
		                      (!isnan(class.precision[0]) || !isnan(class.precision[1]))))
			rows[(*count)++] = make_row(report->comparison->tally, i, class);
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
