/* From a source's inputs to the files that hold samples, each with its medium. */
#ifndef QP_SOURCE_FILES_H
#define QP_SOURCE_FILES_H

#include "loader/media/medium.h"

struct qp_input_file {
	char *path; /* the caller frees it */
	size_t input_length;
	const struct qp_medium *medium; /* NULL if the file is bad */
	struct qplug_error problem;     /* then why */
	bool is_output;
	bool is_stream; /* standard input, a pipe or the like */
};

/* Set the first three, and zero the rest. */
struct qp_input_files {
	const struct qplug_source_options *options;
	size_t raw_sample_bytes;
	const struct qplug_model_info *model; /* may be NULL */

	size_t next_input;
	struct qp_folder_walk *walk;
	bool found_in_walk;
};

/* Leaves no path at the end. False for lack of memory. */
bool qp_input_files_next(struct qp_input_files *files, struct qp_input_file *file);
void qp_input_files_close(struct qp_input_files *files);

#endif
