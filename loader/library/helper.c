#include "loader/library/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loader/base/clock.h"
#include "loader/base/error.h"
#include "loader/elf/file.h"

#define HELPER "qplug-trial"
#define DEFAULT_TIMEOUT_MS 10000

/* Where this code was loaded from. A relative name must be resolved before the host's chdir(). */
static char own_folder[PATH_MAX];

__attribute__((constructor)) static void find_own_folder(void)
{
	struct link_map *self;
	Dl_info unused;

	if (dladdr1(own_folder, &unused, (void **)&self, RTLD_DL_LINKMAP) &&
	    realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", own_folder))
		*strrchr(own_folder, '/') = '\0';
	else
		own_folder[0] = '\0';
}

static bool helper_in(const char *place, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%s" HELPER, own_folder, place) < PATH_MAX &&
	       access(path, X_OK) == 0;
}

/* As installed, as bundled beside the library, and as libtool leaves them in a build tree. */
static bool find_helper(char path[PATH_MAX])
{
	const char *last = strrchr(own_folder, '/');

	return last && (helper_in("qplug/", path) || helper_in("", path) ||
	                (strcmp(last, "/.libs") == 0 && helper_in("../", path)));
}

/* Gives 0 or an errno. Unlike fork(), this is safe while other threads use the dynamic linker. */
static int spawn(const char *const arguments[], int file_fd, int report_fd, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int failure;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, file_fd, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, report_fd, QP_REPORT_FD);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	failure = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments,
	                      environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

enum arrival {
	WHOLE,
	BROKEN,
	LATE
};

static enum arrival receive(int fd, void *data, size_t bytes, uint64_t deadline_ns)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	for (size_t done = 0; done < bytes;) {
		const uint64_t now_ns = qp_now_ns();
		const uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
		const struct timespec left = { (time_t)(left_ns / 1000000000),
			                       (long)(left_ns % 1000000000) };
		ssize_t got = ppoll(&readable, 1, &left, NULL);

		if (got == 0)
			return LATE;
		if (got > 0)
			got = read(fd, (char *)data + done, bytes - done);
		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return BROKEN;
	}
	return WHOLE;
}

static enum arrival receive_report(int fd, unsigned timeout_ms, struct qp_helper_report *report,
                                   struct qp_arena *arena, struct qplug_buffer *payload)
{
	const uint64_t deadline_ns = qp_now_ns() + timeout_ms * UINT64_C(1000000);
	const enum arrival arrival = receive(fd, report, sizeof(*report), deadline_ns);

	if (arrival != WHOLE)
		return arrival;
	if (report->mark != QP_REPORT_MARK || report->payload_bytes > QP_MAX_PAYLOAD_BYTES)
		return BROKEN;
	report->outcome.message[sizeof(report->outcome.message) - 1] = '\0';
	payload->bytes = report->payload_bytes;
	payload->data = qp_arena_array(arena, payload->bytes, 1);
	return payload->data ? receive(fd, payload->data, payload->bytes, deadline_ns) : BROKEN;
}

/* False if the host took the status itself, or ignores SIGCHLD. A dying child keeps its status. */
static bool reap(pid_t child, int *ending)
{
	pid_t reaped = waitpid(child, ending, WNOHANG);

	if (reaped == 0) {
		kill(child, SIGKILL);
		do
			reaped = waitpid(child, ending, 0);
		while (reaped < 0 && errno == EINTR);
	}
	return reaped == child;
}

static enum qplug_status await(pid_t child, int fd, const char *name, unsigned timeout_ms,
                               struct qp_arena *arena, struct qplug_buffer *payload,
                               struct qplug_error *error)
{
	struct qp_helper_report report;
	const enum arrival arrival = receive_report(fd, timeout_ms, &report, arena, payload);
	int ending;
	const bool known = reap(child, &ending);

	if (arrival == WHOLE) {
		if (report.outcome.status && error)
			*error = report.outcome;
		return report.outcome.status;
	}
	if (arrival == LATE)
		return QP_FAIL(error, QPLUG_ERROR_FAILED, name,
		               "hung in its trial: no answer within the deadline of %u ms",
		               timeout_ms);
	if (!known)
		return QP_FAIL(error, QPLUG_ERROR_FAILED, name,
		               "crashed or exited in its trial, without an answer");
	if (WIFSIGNALED(ending))
		return QP_FAIL(error, QPLUG_ERROR_FAILED, name,
		               "crashed in its trial: %s (signal %d)", strsignal(WTERMSIG(ending)),
		               WTERMSIG(ending));
	return QP_FAIL(error, QPLUG_ERROR_FAILED, name,
	               "exited in its trial, with status %d and no answer", WEXITSTATUS(ending));
}

enum qplug_status qp_helper_run(const char *task, const struct qplug_file *file,
                                const struct qplug_options *options, struct qp_arena *arena,
                                struct qplug_buffer *payload, struct qplug_error *error)
{
	const struct qplug_options given = options ? *options : (struct qplug_options){ 0 };
	char found[PATH_MAX];
	char threads[16];
	const char *const arguments[] = {
		given.helper ? given.helper : found, task, file->name, threads, given.isa, NULL
	};
	enum qplug_status status;
	int ends[2];
	pid_t child;

	(void)snprintf(threads, sizeof(threads), "%u", given.threads);
	if (!given.helper && !find_helper(found))
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, file->name,
		               "cannot be tried: the helper " HELPER " is not in %s/qplug",
		               own_folder);
	if (pipe2(ends, O_CLOEXEC) != 0)
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, file->name, "cannot be tried: %m");
	errno = spawn(arguments, file->fd, ends[1], &child);
	if (errno) {
		status = QP_FAIL(error, QPLUG_ERROR_SYSTEM, file->name,
		                 "cannot be tried: the helper %s does not start: %m", arguments[0]);
		close(ends[1]);
	} else {
		close(ends[1]);
		status = await(child, ends[0], file->name,
		               given.timeout_ms ? given.timeout_ms : DEFAULT_TIMEOUT_MS, arena,
		               payload, error);
	}
	close(ends[0]);
	return status;
}

enum qplug_status qplug_file_try(struct qplug_file *file, const struct qplug_options *options,
                                 struct qplug_error *error)
{
	struct qp_arena arena = { 0 };
	struct qplug_buffer payload;
	const enum qplug_status status =
		qp_helper_run("try", file, options, &arena, &payload, error);

	qp_arena_free(&arena);
	return status;
}
