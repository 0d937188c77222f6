#include "plugin/pack/support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void qp_out_of_memory(void)
{
	fputs("qplug: out of memory\n", stderr);
	abort();
}

void *qp_allocate(struct qp_arena *memory, size_t count, size_t size)
{
	void *items = qp_arena_array(memory, count, size);

	if (!items)
		qp_out_of_memory();
	return items;
}

void *qp_duplicate(struct qp_arena *memory, const void *data, size_t bytes)
{
	void *copy = qp_allocate(memory, bytes, 1);

	return bytes ? memcpy(copy, data, bytes) : copy;
}

void *qp_grow(struct qp_arena *memory, void *items, size_t count, size_t size)
{
	/* Capacities are the powers of two. */
	if (count & (count - 1))
		return items;
	void *larger = qp_allocate(memory, count ? 2 * count : 1, size);
	return count ? memcpy(larger, items, count * size) : larger;
}

char *qp_vformat(struct qp_arena *memory, const char *format, va_list arguments)
{
	char *text;
	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		qp_out_of_memory();
	char *owned = qp_duplicate(memory, text, (size_t)length + 1);
	free(text);
	return owned;
}

char *qp_format(struct qp_arena *memory, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vformat(memory, format, arguments);
	va_end(arguments);
	return text;
}
