#include "loader/base/blocks.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* The list only grows, so it can be walked without a lock. */
struct qp_block {
	struct qp_block *older;
	atomic_bool busy;
	alignas(QPLUG_ABI_BINDING_ALIGNMENT) char data[];
};

void *qp_blocks_take(struct qp_blocks *blocks)
{
	struct qp_block *block;

	for (block = atomic_load(&blocks->newest); block; block = block->older)
		if (!atomic_load_explicit(&block->busy, memory_order_relaxed) &&
		    !atomic_exchange_explicit(&block->busy, true, memory_order_acquire))
			return block->data;

	block = aligned_alloc(alignof(struct qp_block), sizeof(*block) + qp_aligned(blocks->bytes));
	if (!block)
		return NULL;
	atomic_init(&block->busy, true);
	block->older = atomic_load(&blocks->newest);
	while (!atomic_compare_exchange_weak(&blocks->newest, &block->older, block))
		;
	return block->data;
}

void qp_blocks_return(void *data)
{
	struct qp_block *block = (void *)((char *)data - offsetof(struct qp_block, data));

	atomic_store_explicit(&block->busy, false, memory_order_release);
}

void qp_blocks_free(struct qp_blocks *blocks)
{
	struct qp_block *block = atomic_exchange(&blocks->newest, NULL);

	while (block) {
		struct qp_block *older = block->older;

		free(block);
		block = older;
	}
}
