/* From INPUT arguments to the files that hold samples, each known for what it is. */
#ifndef QP_CLI_INPUT_FILES_H
#define QP_CLI_INPUT_FILES_H

#include "loader/cli/input/problem.h"

#include <stddef.h>

struct qp_input_file {
	char *path; /* the caller frees it */
	size_t argument_length;
	enum {
		QP_INPUT_PICTURE,
		QP_INPUT_ARRAY,
		QP_INPUT_RAW,
		QP_INPUT_BAD,
		QP_INPUT_ALSO_OUTPUT,
		QP_INPUT_STRAY, /* never returned */
	} kind;
	struct qp_problem problem; /* for the bad, and for one that is also an output */
};

/* Set the first three, and zero the rest. */
struct qp_input_files {
	char **arguments;
	size_t argument_count;
	size_t raw_sample_bytes;

	size_t next_argument;
	struct qp_walk *walk;
	bool found_in_walk;
};

/* False at the end. */
bool qp_input_files_next(struct qp_input_files *files, struct qp_input_file *file);
void qp_input_files_close(struct qp_input_files *files);

#endif
