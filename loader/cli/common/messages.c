#include "loader/base/clock.h"
#include "loader/cli/common/common.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	PROGRESS_DELAY_MS = 1000,
	PROGRESS_INTERVAL_MS = 200,
};

static atomic_bool progress_shown;

/* That no one reads the messages any more is no reason to stop the work. */
static void print_line(const char *line)
{
	sigset_t broken_pipe, before;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
	if (fprintf(stderr, "qplug: %s\n", line) < 0)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

QP_PRINTF(1, 0) static void print_message(const char *format, va_list arguments)
{
	char *text = qp_vtext(format, arguments);
	char *line = qp_printable(text);

	qp_progress_clear();
	print_line(line);
	free(line);
	free(text);
}

int qp_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
	return EXIT_FAILURE;
}

void qp_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
}

enum qplug_status qp_error(struct qplug_error *error, enum qplug_status status, const char *format,
                           ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	return error->status = status;
}

static void note_line(void *context, const char *line)
{
	(void)context;
	qp_note("%s", line);
}

const struct qplug_log qp_notes = { .write = note_line };

void qp_progress(uint64_t samples)
{
	static int64_t start_ms, next_ms;
	int64_t now_ms = (int64_t)(qp_now_ns() / 1000000);

	if (!next_ms) {
		start_ms = now_ms;
		next_ms = isatty(STDERR_FILENO) ? now_ms + PROGRESS_DELAY_MS : INT64_MAX;
	}
	if (now_ms < next_ms)
		return;
	next_ms = now_ms + PROGRESS_INTERVAL_MS;
	fprintf(stderr, "\r%" PRIu64 " samples, %.0f a second\033[K", samples,
	        1000.0 * (double)samples / (double)(now_ms - start_ms));
	progress_shown = true;
}

void qp_progress_clear(void)
{
	if (atomic_exchange(&progress_shown, false))
		fputs("\r\033[K", stderr);
}

int qp_flush_results(void)
{
	static bool lost;

	if (!lost && (fflush(stdout) || ferror(stdout))) {
		lost = true;
		/* A reader that has had enough, such as head, needs no message. */
		if (errno != EPIPE)
			qp_fail("cannot write to standard output: %s", strerror(errno));
	}
	return lost ? EXIT_FAILURE : 0;
}
