/* Places buffers in one block, where those that are never in use together may overlap. */
#ifndef QP_SCRATCH_H
#define QP_SCRATCH_H

#include <stddef.h>

struct qp_buffer {
	size_t bytes;
	/* A power of two, at most QP_ALIGNMENT. */
	size_t alignment;
	/* In use from step `first` to step `last`, both included; 0 <= first <= last. */
	int first, last;
	/* The result. */
	size_t offset;
};

/* Sets every offset and returns the size of the block. */
size_t qp_scratch_plan(struct qp_buffer *buffers, size_t count);

#endif
