#include "plugin/pack/ops/model/blockers.h"

#include <string.h>

enum {
	MAX_REASONS = 100,
	MAX_NAMES = 40,
	MAX_INDICES = 4
};

struct qp_blocker {
	const char *reason;
	const char *names[MAX_NAMES];
	int indices[MAX_INDICES];
	int name_count, operator_count;
};

static struct qp_blocker *find(struct qp_blockers *blockers, const char *reason)
{
	for (int i = 0; i < blockers->count; i++)
		if (strcmp(blockers->reasons[i].reason, reason) == 0)
			return &blockers->reasons[i];
	if (blockers->count == MAX_REASONS)
		return NULL;
	blockers->reasons = qp_grow(blockers->memory, blockers->reasons, (size_t)blockers->count,
	                            sizeof(*blockers->reasons));
	blockers->reasons[blockers->count].reason = reason;
	return &blockers->reasons[blockers->count++];
}

void qp_blockers_add(struct qp_blockers *blockers, int operator_index, const char *operator_name,
                     const char *reason)
{
	struct qp_blocker *blocker = find(blockers, reason);

	if (!blocker) {
		blockers->left_out++;
		return;
	}
	if (blocker->operator_count < MAX_INDICES)
		blocker->indices[blocker->operator_count] = operator_index;
	blocker->operator_count++;
	for (int i = 0; i < blocker->name_count; i++)
		if (strcmp(blocker->names[i], operator_name) == 0)
			return;
	if (blocker->name_count < MAX_NAMES)
		blocker->names[blocker->name_count++] = operator_name;
}

void qp_blockers_report(const struct qp_blockers *blockers, struct qp_problems *problems)
{
	struct qp_arena *memory = blockers->memory;

	for (int i = 0; i < blockers->count; i++) {
		const struct qp_blocker *blocker = &blockers->reasons[i];
		const char *where = blocker->operator_count == 1 ? "operator" : "operators";
		const char *names = blocker->names[0];

		for (int j = 0; j < blocker->operator_count && j < MAX_INDICES; j++)
			where = qp_format(memory, "%s%s %d", where, j ? "," : "",
			                  blocker->indices[j]);
		if (blocker->operator_count > MAX_INDICES)
			where = qp_format(memory, "%s and %d more", where,
			                  blocker->operator_count - MAX_INDICES);
		for (int j = 1; j < blocker->name_count; j++)
			names = qp_format(memory, "%s, %s", names, blocker->names[j]);
		qp_problem(problems, "%s (%s): %s", where, names, blocker->reason);
	}
	if (blockers->left_out)
		qp_problem(problems, "%d more operators cannot be packed", blockers->left_out);
}
