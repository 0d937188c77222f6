/* Allocating from an arena, where running out of memory ends the process. */
#ifndef QP_MEMORY_H
#define QP_MEMORY_H

#include <internal/arena.h>
#include <stdarg.h>
#include <stddef.h>

/* Zeroed, aligned for any standard type, and never NULL. */
void *qp_allocate(struct qp_arena *memory, size_t count, size_t size);
void *qp_duplicate(struct qp_arena *memory, const void *data, size_t bytes);

/*
 * Returns `items`, or a larger copy, with room for a zeroed items[count]. The array starts as
 * NULL and grows only through this call, one item at a time.
 */
void *qp_grow(struct qp_arena *memory, void *items, size_t count, size_t size);

__attribute__((format(printf, 2, 3))) char *qp_format(struct qp_arena *memory, const char *format,
                                                      ...);
__attribute__((format(printf, 2, 0))) char *qp_vformat(struct qp_arena *memory, const char *format,
                                                       va_list arguments);

_Noreturn void qp_out_of_memory(void);

#endif
