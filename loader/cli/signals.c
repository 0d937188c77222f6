#include "loader/cli/cli.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

static pthread_t main_thread;
static _Atomic int stop_event = -1;
static _Atomic bool stop_requested;

static void on_signal(int number)
{
	int saved_errno = errno;
	bool can_stop = number == SIGINT || number == SIGTERM || number == SIGHUP;
	bool own_fault = number == SIGSEGV || number == SIGBUS || number == SIGILL ||
	                 number == SIGFPE || number == SIGABRT;

	if (!own_fault && !pthread_equal(pthread_self(), main_thread)) {
		/* The main thread may be changing the list of outputs. */
		pthread_kill(main_thread, number);
	} else if (can_stop && stop_event >= 0 && !stop_requested) {
		stop_requested = true;
		eventfd_write(stop_event, 1);
	} else {
		qp_remove_unfinished_outputs();
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved_errno;
}

void qp_catch_signals(void)
{
	static const int fatal[] = { SIGINT,  SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU,
		                     SIGSEGV, SIGBUS,  SIGILL, SIGFPE,  SIGABRT };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	main_thread = pthread_self();
	/* A file size limit is then an ordinary write error, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
		struct sigaction before;

		/* Leave what nohup ignores and what a sanitizer handles. */
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

void qp_stop_on_signal(void)
{
	stop_event = eventfd(0, EFD_CLOEXEC);
	if (stop_event < 0)
		exit(qp_fail("cannot wait for signals: %s", strerror(errno)));
}

bool qp_stop_requested(void)
{
	return stop_requested;
}

bool qp_wait_readable(int fd)
{
	struct pollfd events[] = { { .fd = fd, .events = POLLIN },
		                   { .fd = stop_event, .events = POLLIN } };

	while (poll(events, 2, -1) < 0 && errno == EINTR)
		continue;
	return !stop_requested;
}
