#include "plugin/pack/toolchain/build_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/pack/support/files.h"

#define MAX_LOG_BYTES (16 << 20)
#define MAX_QUOTED_BYTES 300

/* A compiler's own temporary files go in the folder too, so that a killed one leaves none. */
static char **make_environment(struct qp_build_folder *folder)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **environment = qp_allocate(&folder->memory, count + 2, sizeof(char *));
	char **next = environment;

	*next++ = qp_format(&folder->memory, "TMPDIR=%s", folder->path);
	for (size_t i = 0; i < count; i++)
		if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")))
			*next++ = environ[i];
	return environment;
}

static void hold_signals(struct qp_build_folder *folder)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	sigemptyset(&folder->awaited);
	sigaddset(&folder->awaited, SIGCHLD);
	for (size_t i = 0; i < sizeof(endings) / sizeof(*endings); i++) {
		struct sigaction action;

		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&folder->awaited, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &folder->awaited, &folder->former_mask);
}

bool qp_build_folder_open(struct qp_build_folder *folder, struct qp_problems *problems)
{
	const char *parent = getenv("TMPDIR");

	*folder = (struct qp_build_folder){ 0 };
	hold_signals(folder);
	if (!parent || !*parent)
		parent = P_tmpdir;

	char *absolute = realpath(parent, NULL);

	if (absolute)
		folder->path = mkdtemp(qp_format(&folder->memory, "%s/qplug-XXXXXX", absolute));
	if (folder->path)
		folder->environment = make_environment(folder);
	else
		qp_problem(problems, "%s: cannot make a temporary folder there: %s; set TMPDIR",
		           parent, strerror(errno));
	free(absolute);
	return folder->path != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	remove(path);
	return 0;
}

void qp_build_folder_close(struct qp_build_folder *folder)
{
	if (folder->path)
		nftw(folder->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	qp_arena_free(&folder->memory);
	sigprocmask(SIG_SETMASK, &folder->former_mask, NULL);
}

/* Each leads a process group, so that the programs that it starts can be stopped with it. */
static bool start(struct qp_build_folder *folder, struct qp_compiler_run *run,
                  struct qp_problems *problems)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, run->log,
	                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &folder->former_mask);

	const int error = posix_spawnp(&run->process, run->arguments[0], &actions, &attributes,
	                               (char **)run->arguments, folder->environment);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		return true;
	run->process = 0;
	return qp_problem(problems,
	                  "cannot run the C compiler '%s': %s; install gcc or clang, or name one "
	                  "with --cc",
	                  run->arguments[0], strerror(error));
}

static bool report_failure(struct qp_build_folder *folder, const struct qp_compiler_run *run,
                           int status, struct qp_problems *problems)
{
	static const char *const clues[] = { "undefined", "error" };
	size_t bytes;
	const char *log = qp_read_whole(run->log, MAX_LOG_BYTES, &bytes, &folder->memory);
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

	return qp_problem(problems, "the C compiler '%s' failed: %.*s", run->arguments[0],
	                  length < MAX_QUOTED_BYTES ? (int)length : MAX_QUOTED_BYTES, line);
}

/* Waits for a signal, then adds the runs that have succeeded to `done`. */
static bool collect(struct qp_build_folder *folder, struct qp_compiler_run *runs, int count,
                    int *done, struct qp_problems *problems)
{
	const int number = sigwaitinfo(&folder->awaited, NULL);

	if (number > 0 && number != SIGCHLD) {
		/* It stays pending until the folder closes. */
		raise(number);
		return qp_problem(problems, "interrupted");
	}
	for (struct qp_compiler_run *run = runs; run < runs + count; run++) {
		int status;

		if (!run->process || waitpid(run->process, &status, WNOHANG) <= 0)
			continue;
		run->process = 0;
		if (status)
			return report_failure(folder, run, status, problems);
		++*done;
	}
	return true;
}

bool qp_build_folder_run(struct qp_build_folder *folder, struct qp_compiler_run *runs, int count,
                         int width, void (*progress)(int done, int total),
                         struct qp_problems *problems)
{
	int started = 0, done = 0;
	bool ok = true;

	while (ok && done < count) {
		if (progress)
			progress(done, count);
		for (; ok && started < count && started - done < width; started++) {
			runs[started].log =
				qp_format(&folder->memory, "%s/%d.log", folder->path, started);
			ok = start(folder, &runs[started], problems);
		}
		ok = ok && collect(folder, runs, started, &done, problems);
	}
	for (int i = 0; i < started; i++) {
		if (runs[i].process) {
			kill(-runs[i].process, SIGKILL);
			waitpid(runs[i].process, NULL, 0);
		}
	}
	return ok;
}
