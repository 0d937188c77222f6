#include "loader/cli/common/common.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

static pthread_t main_thread;
static struct qplug_source *_Atomic stoppable;
static _Atomic bool first_signal_stops;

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
