#include "loader/media/problem.h"

#include <stdarg.h>
#include <stdlib.h>

bool qp_refuse(struct qplug_error *problem, const char *format, ...)
{
	va_list arguments;

	problem->status = QPLUG_ERROR_DAMAGED;
	va_start(arguments, format);
	vsnprintf(problem->message, sizeof problem->message, format, arguments);
	va_end(arguments);
	return false;
}

bool qp_cannot_read(struct qplug_error *problem)
{
	qp_error_set(problem, QPLUG_ERROR_SYSTEM, NULL, "cannot read: %m");
	return false;
}

bool qp_lacks_memory(struct qplug_error *problem)
{
	(void)QP_NO_MEMORY(problem, NULL);
	return false;
}

enum qplug_status qp_pass_on(const struct qplug_error *problem, const char *subject,
                             struct qplug_error *error)
{
	return QP_FAIL(error, problem->status, subject, "%s", problem->message);
}

void qp_log(const struct qplug_log *log, const char *format, ...)
{
	va_list arguments;
	char *line;

	if (!log || !log->write)
		return;
	va_start(arguments, format);
	if (vasprintf(&line, format, arguments) < 0)
		line = NULL;
	va_end(arguments);
	log->write(log->context, line ? line : "out of memory");
	free(line);
}
