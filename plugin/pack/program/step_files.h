/* Spreads steps over C files of bounded size, which compile in parallel and in bounded memory. */
#ifndef QP_PROGRAM_STEP_FILES_H
#define QP_PROGRAM_STEP_FILES_H

#include "plugin/pack/program/program.h"

struct qp_step_files {
	/* The caller sets these: the files' name, and the headers in plugin/kernels/ that they
	 * need. */
	const char *name, *headers[2];
	/* A macro that they define first, or NULL. */
	const char *macro;

	/* For each function that is costly to compile, its file. */
	FILE **files;
	size_t count;
};

/* Notes one more such function, whose number is the former `count`, and lends its file. */
FILE *qp_step_files_add(struct qp_step_files *files, struct qp_program *program);

#endif
