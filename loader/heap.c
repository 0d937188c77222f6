#include "loader/heap.h"

#include <stdlib.h>

struct qp_allocation {
	struct qp_allocation *older;
	max_align_t data[];
};

void *qp_heap_array(struct qp_heap *heap, size_t count, size_t size)
{
	struct qp_allocation *allocation;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(bytes, sizeof(*allocation), &bytes))
		return NULL;
	allocation = calloc(1, bytes);
	if (!allocation)
		return NULL;
	allocation->older = heap->newest;
	heap->newest = allocation;
	return allocation->data;
}

void qp_heap_free(struct qp_heap *heap)
{
	while (heap->newest) {
		struct qp_allocation *older = heap->newest->older;

		free(heap->newest);
		heap->newest = older;
	}
}
