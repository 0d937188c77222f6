/* How often each class was taken for each other. Only the mistakes that happen take room. */
#ifndef QP_COMPARE_CONFUSIONS_H
#define QP_COMPARE_CONFUSIONS_H

#include <qplug/base.h>

enum {
	QP_MAX_CONFUSIONS = 12
};

struct qp_confusion {
	size_t truth, answer;
	uint64_t counts[2];
};

/* Starts zeroed. */
struct qp_confusions {
	void *tree;
};

/* Those that either model makes most often, commonest first. */
struct qp_commonest {
	size_t count;
	struct qp_confusion list[QP_MAX_CONFUSIONS];
};

/* False for lack of memory. */
bool qp_confusions_add(struct qp_confusions *confusions, int side, size_t truth, size_t answer);
struct qp_commonest qp_confusions_commonest(const struct qp_confusions *confusions);
void qp_confusions_free(struct qp_confusions *confusions);

#endif
