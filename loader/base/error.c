#include "loader/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* Leaves room for the finding after the longest path. */
#define MAX_SUBJECT_BYTES 600

void qp_error_set(struct qplug_error *error, enum qplug_status status, const char *subject,
                  const char *format, ...)
{
	const int cause = errno; /* for %m */
	va_list arguments;
	int used = 0;

	if (!error)
		return;
	error->status = status;
	if (subject)
		used = snprintf(error->message, sizeof(error->message), "%.*s: ", MAX_SUBJECT_BYTES,
		                subject);
	errno = cause;
	va_start(arguments, format);
	(void)vsnprintf(error->message + used, sizeof(error->message) - (size_t)used, format,
	                arguments);
	va_end(arguments);
}
