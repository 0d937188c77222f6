#include "loader/compare/confusions.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int by_classes(const void *first, const void *second)
{
	const struct qp_confusion *a = first, *b = second;

	if (a->truth != b->truth)
		return a->truth < b->truth ? -1 : 1;
	return (a->answer > b->answer) - (a->answer < b->answer);
}

bool qp_confusions_add(struct qp_confusions *confusions, int side, size_t truth, size_t answer)
{
	struct qp_confusion *fresh = malloc(sizeof *fresh);

	if (!fresh)
		return false;
	*fresh = (struct qp_confusion){ .truth = truth, .answer = answer };

	struct qp_confusion **kept = tsearch(fresh, &confusions->tree, by_classes);

	if (kept)
		(*kept)->counts[side]++;
	if (!kept || *kept != fresh)
		free(fresh);
	return kept;
}

static bool is_commoner(const struct qp_confusion *a, const struct qp_confusion *b)
{
	const uint64_t a_most = MAX(a->counts[0], a->counts[1]);
	const uint64_t b_most = MAX(b->counts[0], b->counts[1]);

	return a_most != b_most ? a_most > b_most : a->counts[1] > b->counts[1];
}

static void consider(const void *node, VISIT visit, void *context)
{
	const struct qp_confusion *confusion = *(struct qp_confusion *const *)node;
	struct qp_commonest *commonest = context;
	size_t place = commonest->count;

	while (place && is_commoner(confusion, &commonest->list[place - 1]))
		place--;
	if (place == QP_MAX_CONFUSIONS || (visit != postorder && visit != leaf))
		return;
	commonest->count += commonest->count < QP_MAX_CONFUSIONS;
	memmove(&commonest->list[place + 1], &commonest->list[place],
	        (commonest->count - 1 - place) * sizeof *confusion);
	commonest->list[place] = *confusion;
}

struct qp_commonest qp_confusions_commonest(const struct qp_confusions *confusions)
{
	struct qp_commonest commonest = { 0 };

	twalk_r(confusions->tree, consider, &commonest);
	return commonest;
}

void qp_confusions_free(struct qp_confusions *confusions)
{
	tdestroy(confusions->tree, free);
}
