/* Labels as their file lists them, before they are matched to classes. */
#ifndef QP_LABELS_LIST_H
#define QP_LABELS_LIST_H

#include "plugin/pack/support/problems.h"

#define QP_NO_NUMBER SIZE_MAX

struct qp_label_entry {
	const char *name;
	size_t number; /* or QP_NO_NUMBER */
	/* For one with a number, on a line: that line, and whether the number might be a part of
	 * the label, as in "2 fingers". */
	const char *line;
	bool doubtful;
};

struct qp_label_list {
	const char *file;
	size_t classes;
	struct qp_label_entry *entries;
	size_t count;
	struct qp_arena memory;
	struct qp_problems *problems;
};

static inline void qp_label_add(struct qp_label_list *list, struct qp_label_entry entry)
{
	list->entries = qp_grow(&list->memory, list->entries, list->count, sizeof(entry));
	list->entries[list->count++] = entry;
}

/* QP_NO_NUMBER unless the text is only digits, and few enough for a class. */
static inline size_t qp_label_number(const char *text)
{
	const size_t digits = strspn(text, "0123456789");

	return digits && digits < 10 && !text[digits] ? strtoul(text, NULL, 10) : QP_NO_NUMBER;
}

/* JSON, YAML, or a list or dictionary as Python prints it (tree.c). */
bool qp_labels_are_a_tree(const char *text);
bool qp_labels_read_tree(struct qp_label_list *list, const char *text);
/* Lines, which may be numbered or the rows of a table (lines.c). Changes the text. */
bool qp_labels_read_lines(struct qp_label_list *list, char *text);

#endif
