/* A temporary folder and the programs that run in it. Neither outlasts a failure or a signal. */
#ifndef QP_WORKSHOP_H
#define QP_WORKSHOP_H

#include <signal.h>
#include <sys/types.h>

#include "plugin/pack/problems.h"

struct qp_compile_job {
	const char **arguments;
	/* 0 unless it is running. */
	pid_t process;
	/* The file that takes what it prints. */
	const char *log;
};

struct qp_workshop {
	/* An absolute path. */
	const char *folder;
	char **environment;
	sigset_t awaited, former_mask;
	struct qp_memory memory;
};

/* Holds back the signals that end a process, until closing. Close it even if this fails. */
bool qp_workshop_open(struct qp_workshop *workshop, struct qp_problems *problems);
void qp_workshop_close(struct qp_workshop *workshop);

/*
 * Runs compilers, in order and at most `width` at once, until all have succeeded, one has failed or
 * a signal has come. `progress` may be NULL.
 */
bool qp_workshop_run(struct qp_workshop *workshop, struct qp_compile_job *jobs, int count,
                     int width, void (*progress)(int done, int total),
                     struct qp_problems *problems);

#endif
