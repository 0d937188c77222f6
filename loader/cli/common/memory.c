#include "loader/cli/common/common.h"

#include <stdlib.h>

void *qp_allocated(void *memory)
{
	if (!memory) {
		fputs("qplug: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

char *qp_vtext(const char *format, va_list arguments)
{
	char *text;

	return qp_allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *qp_text(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = qp_vtext(format, arguments);
	va_end(arguments);
	return text;
}
