/* Allocations that are freed together. */
#ifndef QP_INTERNAL_ARENA_H
#define QP_INTERNAL_ARENA_H

#include <stddef.h>
#include <stdlib.h>

/* One for each allocation, so that a sanitizer sees where each ends. */
struct qp_arena_block {
	struct qp_arena_block *older;
	max_align_t data[];
};

/* Starts as { 0 }. */
struct qp_arena {
	struct qp_arena_block *newest;
};

/* Zeroed, and aligned for any standard type. NULL only for lack of memory, even when count is 0. */
static inline void *qp_arena_array(struct qp_arena *arena, size_t count, size_t size)
{
	struct qp_arena_block *block;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(bytes, sizeof(*block), &bytes))
		return NULL;
	block = calloc(1, bytes);
	if (!block)
		return NULL;
	block->older = arena->newest;
	arena->newest = block;
	return block->data;
}

/* Leaves the arena empty, and ready for use. */
static inline void qp_arena_free(struct qp_arena *arena)
{
	while (arena->newest) {
		struct qp_arena_block *older = arena->newest->older;

		free(arena->newest);
		arena->newest = older;
	}
}

#endif
