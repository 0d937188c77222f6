/* A pool owns everything that one job allocates. Running out of memory ends the process. */
#ifndef QP_MEMORY_H
#define QP_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* Starts as { 0 }. */
struct qp_memory {
	struct qp_allocation *blocks;
};

/* Zeroed, aligned for any standard type, and never NULL. */
void *qp_allocate(struct qp_memory *memory, size_t count, size_t size);
void *qp_duplicate(struct qp_memory *memory, const void *data, size_t bytes);

/*
 * Returns `items`, or a larger copy, with room for a zeroed items[count]. The array starts as
 * NULL and grows only through this call, one item at a time.
 */
void *qp_grow(struct qp_memory *memory, void *items, size_t count, size_t size);

__attribute__((format(printf, 2, 3))) char *qp_format(struct qp_memory *memory, const char *format,
                                                      ...);
__attribute__((format(printf, 2, 0))) char *qp_vformat(struct qp_memory *memory, const char *format,
                                                       va_list arguments);

/* Frees all that the pool gave out, and leaves it empty. */
void qp_memory_release(struct qp_memory *memory);

_Noreturn void qp_out_of_memory(void);

#endif
