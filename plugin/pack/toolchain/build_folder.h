/* A temporary folder and the programs that run in it. Neither outlasts a failure or a signal. */
#ifndef QP_BUILD_FOLDER_H
#define QP_BUILD_FOLDER_H

#include <signal.h>
#include <sys/types.h>

#include "plugin/pack/support/problems.h"

struct qp_compiler_run {
	const char **arguments;
	/* 0 unless it is running. */
	pid_t process;
	/* The file that takes what it prints. */
	const char *log;
};

struct qp_build_folder {
	/* An absolute path. */
	const char *path;
	char **environment;
	sigset_t awaited, former_mask;
	struct qp_arena memory;
};

/* Holds back the signals that end a process, until closing. Close it even if this fails. */
bool qp_build_folder_open(struct qp_build_folder *folder, struct qp_problems *problems);
void qp_build_folder_close(struct qp_build_folder *folder);

/*
 * Runs compilers, in order and at most `width` at once, until all have succeeded, one has failed or
 * a signal has come. `progress` may be NULL.
 */
bool qp_build_folder_run(struct qp_build_folder *folder, struct qp_compiler_run *runs, int count,
                         int width, void (*progress)(int done, int total),
                         struct qp_problems *problems);

#endif
