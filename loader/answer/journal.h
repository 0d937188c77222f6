/* An entry for each sample, for a figure that no counts could give. */
#ifndef QP_LOADER_ANSWER_JOURNAL_H
#define QP_LOADER_ANSWER_JOURNAL_H

#include "loader/base/lock.h"

#include <qplug/base.h>

/* An entry is an array of words, of which the first counts them all. The next two order it. */
enum {
	QP_ENTRY_LENGTH = 0,
	QP_SHORTEST_ENTRY = 3,
};

struct qp_journal {
	size_t count, capacity;
	uint32_t **entries;
	/* Readers may come together, and the first does the work for all. */
	struct qp_lock lock;
	bool sorted;
	void *digest;
};

/* Give it zeroed. */
void qp_journal_open(struct qp_journal *journal);
void qp_journal_close(struct qp_journal *journal);
/* Copies all of the entries, or none for lack of memory. */
bool qp_journal_add(struct qp_journal *journal, uint32_t *const *entries, size_t count);
/* Puts the entries in an order that does not depend on how they came. Call it before reading. */
void qp_journal_sort(struct qp_journal *journal);
/* What `work_out` allocates from the sorted journal, or NULL. It is kept until the next entry. */
const void *qp_journal_digest(struct qp_journal *journal,
                              void *(*work_out)(const struct qp_journal *, const void *context),
                              const void *context);

#endif
