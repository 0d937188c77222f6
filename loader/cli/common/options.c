#include "loader/cli/common/common.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void qp_parse_arguments(const struct argp *argp, int argc, char **argv, void *options)
{
	error_t error = argp_parse(argp, argc, argv, 0, NULL, options);

	if (error)
		exit(qp_fail("cannot read the command line: %s", strerror(error)));
}

void qp_usage_error(const struct argp_state *state, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *problem = qp_vtext(format, arguments);
	va_end(arguments);
	qp_note("%s; see '%s --help'", problem, state->name);
	free(problem);
	exit(QP_EXIT_USAGE);
}

uint64_t qp_parse_number(const struct argp_state *state, const char *option, const char *text,
                         uint64_t min, uint64_t max)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		qp_usage_error(state,
		               "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
		               option, min, max, text);
	return value;
}

double qp_parse_real(const struct argp_state *state, const char *option, const char *text,
                     double min, double max)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= min && value <= max))
		qp_usage_error(state, "%s takes a number from %g to %g, not '%s'", option, min, max,
		               text);
	return value;
}

unsigned qp_parse_threads(const struct argp_state *state, const char *text)
{
	uint64_t count = qp_parse_number(state, "--threads", text, 1, UINT32_MAX);

	return count < QPLUG_MAX_THREADS ? (unsigned)count : QPLUG_MAX_THREADS;
}

unsigned qp_processor_count(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (unsigned)CPU_COUNT(&allowed);
}

const char *qp_parse_text(const struct argp_state *state, const char *option, const char *text)
{
	if (!text[strspn(text, " \t")])
		qp_usage_error(state, "%s is empty", option);
	return text;
}
