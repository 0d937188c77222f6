#include "plugin/pack/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/pack/files.h"

#define MAX_LOG_BYTES (16 << 20)
#define MAX_QUOTED_BYTES 300

/* A compiler's own temporary files go in the folder too, so that a killed one leaves none. */
static char **make_environment(struct qp_workshop *workshop)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **environment = qp_allocate(&workshop->memory, count + 2, sizeof(char *));
	char **next = environment;

	*next++ = qp_format(&workshop->memory, "TMPDIR=%s", workshop->folder);
	for (size_t i = 0; i < count; i++)
		if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")))
			*next++ = environ[i];
	return environment;
}

static void hold_signals(struct qp_workshop *workshop)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	sigemptyset(&workshop->awaited);
	sigaddset(&workshop->awaited, SIGCHLD);
	for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++) {
		struct sigaction action;

		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&workshop->awaited, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &workshop->awaited, &workshop->former_mask);
}

bool qp_workshop_open(struct qp_workshop *workshop, struct qp_problems *problems)
{
	const char *parent = getenv("TMPDIR");

	*workshop = (struct qp_workshop){ 0 };
	hold_signals(workshop);
	if (!parent || !*parent)
		parent = P_tmpdir;

	char *absolute = realpath(parent, NULL);

	if (absolute)
		workshop->folder =
			mkdtemp(qp_format(&workshop->memory, "%s/qplug-XXXXXX", absolute));
	if (workshop->folder)
		workshop->environment = make_environment(workshop);
	else
		qp_problem(problems, "%s: cannot make a temporary folder there: %s; set TMPDIR",
		           parent, strerror(errno));
	free(absolute);
	return workshop->folder != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	remove(path);
	return 0;
}

void qp_workshop_close(struct qp_workshop *workshop)
{
	if (workshop->folder)
		nftw(workshop->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	qp_memory_release(&workshop->memory);
	sigprocmask(SIG_SETMASK, &workshop->former_mask, NULL);
}

/* Each leads a process group, so that the programs that it starts can be stopped with it. */
static bool start(struct qp_workshop *workshop, struct qp_compile_job *job,
                  struct qp_problems *problems)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, job->log,
	                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &workshop->former_mask);

	const int error = posix_spawnp(&job->process, job->arguments[0], &actions, &attributes,
	                               (char **)job->arguments, workshop->environment);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		return true;
	job->process = 0;
	return qp_problem(problems,
	                  "cannot run the C compiler '%s': %s; install gcc or clang, or name one "
	                  "with --cc",
	                  job->arguments[0], strerror(error));
}

static bool report_failure(struct qp_workshop *workshop, const struct qp_compile_job *job,
                           int status, struct qp_problems *problems)
{
	static const char *const clues[] = { "undefined", "error" };
	size_t bytes;
	const char *log = qp_read_whole(job->log, MAX_LOG_BYTES, &bytes, &workshop->memory);
	const char *line = NULL;

	if (WIFSIGNALED(status))
		log = strsignal(WTERMSIG(status));
	else if (!log || !*log)
		log = "it did not say why";
	for (size_t i = 0; !line && i < sizeof(clues) / sizeof(*clues); i++)
		line = strcasestr(log, clues[i]);
	if (!line)
		line = log;
	while (line > log && line[-1] != '\n')
		line--;

	const size_t length = strcspn(line, "\n");

	return qp_problem(problems, "the C compiler '%s' failed: %.*s", job->arguments[0],
	                  length < MAX_QUOTED_BYTES ? (int)length : MAX_QUOTED_BYTES, line);
}

/* Waits for a signal, then adds the jobs that have succeeded to `done`. */
static bool collect(struct qp_workshop *workshop, struct qp_compile_job *jobs, int count, int *done,
                    struct qp_problems *problems)
{
	const int number = sigwaitinfo(&workshop->awaited, NULL);

	if (number > 0 && number != SIGCHLD) {
		/* It stays pending until the workshop closes. */
		raise(number);
		return qp_problem(problems, "interrupted");
	}
	for (struct qp_compile_job *job = jobs; job < jobs + count; job++) {
		int status;

		if (!job->process || waitpid(job->process, &status, WNOHANG) <= 0)
			continue;
		job->process = 0;
		if (status)
			return report_failure(workshop, job, status, problems);
		++*done;
	}
	return true;
}

bool qp_workshop_run(struct qp_workshop *workshop, struct qp_compile_job *jobs, int count,
                     int width, void (*progress)(int done, int total), struct qp_problems *problems)
{
	int started = 0, done = 0;
	bool ok = true;

	while (ok && done < count) {
		if (progress)
			progress(done, count);
		for (; ok && started < count && started - done < width; started++) {
			jobs[started].log = qp_format(&workshop->memory, "%s/%d.log",
			                              workshop->folder, started);
			ok = start(workshop, &jobs[started], problems);
		}
		ok = ok && collect(workshop, jobs, started, &done, problems);
	}
	for (int i = 0; i < started; i++) {
		if (jobs[i].process) {
			kill(-jobs[i].process, SIGKILL);
			waitpid(jobs[i].process, NULL, 0);
		}
	}
	return ok;
}
