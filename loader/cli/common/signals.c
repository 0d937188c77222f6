#include "loader/cli/common/common.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
	/* Once a signal has stopped the source, readers get this many checks, a second apart. */
	STALLED_CHECKS = 2,
	/* Outputs are opened early, so they have low numbers. */
	CHECKED_DESCRIPTORS = 256,
};

static pthread_t main_thread;
static struct qplug_source *_Atomic stoppable;
static _Atomic bool first_signal_stops;
static _Atomic int stopping_signal;

static bool has_full_output(void)
{
	for (int fd = STDOUT_FILENO; fd < CHECKED_DESCRIPTORS; fd++) {
		struct pollfd output = { .fd = fd, .events = POLLOUT };

		if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && poll(&output, 1, 0) == 0)
			return true;
	}
	return false;
}

/* A write to a reader that has stalled would never end. The signal then takes its usual course. */
static void on_alarm(int number)
{
	static _Atomic int stalled_checks;
	int saved_errno = errno;

	(void)number;
	stalled_checks = has_full_output() ? stalled_checks + 1 : 0;
	if (stalled_checks >= STALLED_CHECKS)
		pthread_kill(main_thread, stopping_signal);
	alarm(1);
	errno = saved_errno;
}

static void on_signal(int number)
{
	int saved_errno = errno;
	bool can_stop = number == SIGINT || number == SIGTERM || number == SIGHUP;
	bool own_fault = number == SIGSEGV || number == SIGBUS || number == SIGILL ||
	                 number == SIGFPE || number == SIGABRT;

	if (!own_fault && !pthread_equal(pthread_self(), main_thread)) {
		/* The main thread may be changing the list of outputs. */
		pthread_kill(main_thread, number);
	} else if (can_stop && first_signal_stops) {
		first_signal_stops = false;
		stopping_signal = number;
		sigaction(SIGALRM,
		          &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		          NULL);
		alarm(1);
		if (stoppable)
			qplug_source_stop(stoppable);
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
	/* If the parent left it ignored, no child's end would ever be seen. */
	signal(SIGCHLD, SIG_DFL);
	/* A file size limit is then an ordinary write error, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
		struct sigaction before;

		/* Leave what nohup ignores and what a sanitizer handles. */
		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

void qp_stop_on_signal(struct qplug_source *source)
{
	stoppable = source;
	if (source)
		first_signal_stops = true;
}
