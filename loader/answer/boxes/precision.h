/* Average precision, as COCO's evaluation defines it. */
#ifndef QP_LOADER_ANSWER_PRECISION_H
#define QP_LOADER_ANSWER_PRECISION_H

#include "loader/answer/kind.h"

enum {
	QP_OVERLAPS = 10 /* from 0.5 to 0.95 */
};

/* Positions in a picture's entry in the journal. */
enum {
	QP_PICTURE_ID = QP_ENTRY_LENGTH + 1, /* the high word, then the low one */
	QP_FIRST_MARK = QP_PICTURE_ID + 2,   /* A's boxes, B's and the true ones, each a qp_mark */
};

enum {
	QP_TRUE_SIDE = 2
};

struct qp_mark {
	uint32_t class;
	float score;
	/* A bit for each overlap at which it matches a true box, or else lies in a crowd. */
	uint32_t hits : QP_OVERLAPS, ignored : QP_OVERLAPS, side : 32 - 2 * QP_OVERLAPS;
};

enum {
	QP_MARK_WORDS = sizeof(struct qp_mark) / sizeof(uint32_t)
};

/* Marks one side's objects, which come best first, against the truth. */
void qp_mark_objects(const struct qplug_object *objects, size_t count,
                     const struct qplug_pair *sample, struct qp_mark *marks);
/* Whether an entry that was loaded is sound. */
bool qp_is_marked_picture(const struct qp_output_pair *pair, const uint32_t *entry);
void qp_precision_judge(const struct qp_output_pair *pair, const uint64_t *counts,
                        struct qplug_tally_summary *summary);
/* False for lack of memory. */
bool qp_precision_of_class(const struct qp_output_pair *pair, size_t class,
                           struct qplug_precision result[2]);

#endif
