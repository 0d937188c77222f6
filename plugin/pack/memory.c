#include "plugin/pack/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One block for each allocation, so that a sanitizer sees where each ends. */
struct qp_allocation {
	struct qp_allocation *next;
	max_align_t data[];
};

_Noreturn void qp_out_of_memory(void)
{
	fputs("qplug: out of memory\n", stderr);
	abort();
}

void *qp_allocate(struct qp_memory *memory, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    __builtin_add_overflow(bytes, sizeof(struct qp_allocation), &bytes))
		qp_out_of_memory();
	struct qp_allocation *block = calloc(1, bytes);
	if (!block)
		qp_out_of_memory();
	block->next = memory->blocks;
	memory->blocks = block;
	return block->data;
}

void *qp_duplicate(struct qp_memory *memory, const void *data, size_t bytes)
{
	void *copy = qp_allocate(memory, bytes, 1);

	return bytes ? memcpy(copy, data, bytes) : copy;
}

void *qp_grow(struct qp_memory *memory, void *items, size_t count, size_t size)
{
	/* Capacities are the powers of two. */
	if (count & (count - 1))
		return items;
	void *larger = qp_allocate(memory, count ? 2 * count : 1, size);
	return count ? memcpy(larger, items, count * size) : larger;
}

char *qp_vformat(struct qp_memory *memory, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		qp_out_of_memory();
	char *owned = qp_duplicate(memory, text, (size_t)length + 1);
	free(text);
	return owned;
}

char *qp_format(struct qp_memory *memory, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vformat(memory, format, arguments);
	va_end(arguments);
	return text;
}

void qp_memory_release(struct qp_memory *memory)
{
	while (memory->blocks) {
		struct qp_allocation *block = memory->blocks;

		memory->blocks = block->next;
		free(block);
	}
}
