/* Equal blocks of working memory, one for each call in progress. Taking one never waits. */
#ifndef QP_LOADER_BASE_BLOCKS_H
#define QP_LOADER_BASE_BLOCKS_H

#include <stddef.h>

#include <qplug/abi.h>

struct qp_blocks {
	size_t bytes;
	struct qp_block *_Atomic newest;
};

static inline size_t qp_aligned(size_t bytes)
{
	return (bytes + QPLUG_ABI_BINDING_ALIGNMENT - 1) & -(size_t)QPLUG_ABI_BINDING_ALIGNMENT;
}

/* Aligned like a binding, and holding anything. NULL for lack of memory. */
void *qp_blocks_take(struct qp_blocks *blocks);
void qp_blocks_return(void *data);
void qp_blocks_free(struct qp_blocks *blocks);

#endif
