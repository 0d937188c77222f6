#include "loader/answer/journal.h"

#include "loader/base/hash.h"

#include <stdlib.h>
#include <string.h>

static size_t bytes_of(const uint32_t *entry)
{
	return entry[QP_ENTRY_LENGTH] * sizeof *entry;
}

void qp_journal_open(struct qp_journal *journal)
{
	qp_lock_open(&journal->lock);
}

static void shorten(struct qp_journal *journal, size_t count)
{
	while (journal->count > count)
		free(journal->entries[--journal->count]);
}

void qp_journal_close(struct qp_journal *journal)
{
	shorten(journal, 0);
	free((void *)journal->entries);
	free(journal->digest);
	qp_lock_close(&journal->lock);
}

bool qp_journal_add(struct qp_journal *journal, uint32_t *const *entries, size_t count)
{
	const size_t before = journal->count;
	const bool own = entries == journal->entries;

	if (before + count > journal->capacity) {
		void *grown =
			reallocarray((void *)journal->entries, before + count, 2 * sizeof *entries);

		if (!grown)
			return false;
		journal->entries = (uint32_t **)grown;
		journal->capacity = 2 * (before + count);
	}
	for (size_t i = 0; i < count; i++) {
		const uint32_t *entry = own ? journal->entries[i] : entries[i];
		uint32_t *copy = malloc(bytes_of(entry));

		if (!copy) {
			shorten(journal, before);
			return false;
		}
		journal->entries[journal->count++] = memcpy(copy, entry, bytes_of(entry));
	}
	free(journal->digest);
	journal->digest = NULL;
	journal->sorted = false;
	return true;
}

static int by_order(const void *first, const void *second)
{
	const uint32_t *a = *(const uint32_t *const *)first, *b = *(const uint32_t *const *)second;

	for (size_t i = 1; i < QP_SHORTEST_ENTRY; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;

	/* An order by plain content would put one side's good entries first. */
	const uint64_t hashes[2] = { qp_hash(a, bytes_of(a)), qp_hash(b, bytes_of(b)) };

	if (hashes[0] != hashes[1])
		return hashes[0] < hashes[1] ? -1 : 1;
	return memcmp(a, b, bytes_of(*a < *b ? a : b));
}

void qp_journal_sort(struct qp_journal *journal)
{
	qp_lock(&journal->lock);
	if (!journal->sorted && journal->count)
		qsort((void *)journal->entries, journal->count, sizeof *journal->entries, by_order);
	journal->sorted = true;
	qp_unlock(&journal->lock);
}

const void *qp_journal_digest(struct qp_journal *journal,
                              void *(*work_out)(const struct qp_journal *, const void *context),
                              const void *context)
{
	qp_journal_sort(journal);
	qp_lock(&journal->lock);
	if (!journal->digest)
		journal->digest = work_out(journal, context);

	const void *digest = journal->digest;

	qp_unlock(&journal->lock);
	return digest;
}
