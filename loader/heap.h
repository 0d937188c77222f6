/* Allocations that are freed together. */
#ifndef QP_LOADER_HEAP_H
#define QP_LOADER_HEAP_H

#include <stddef.h>

struct qp_heap {
	struct qp_allocation *newest;
};

/* Zeroed. NULL only for lack of memory, even when count is 0. */
void *qp_heap_array(struct qp_heap *heap, size_t count, size_t size);
void qp_heap_free(struct qp_heap *heap);

#endif
