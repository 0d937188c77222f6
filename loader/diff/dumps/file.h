/* A file, or a section of a log, that holds one tensor of a model, for one sample or several. */
#ifndef QP_DIFF_DUMPS_FILE_H
#define QP_DIFF_DUMPS_FILE_H

#include "loader/diff/dumps/printed.h"

#include <sys/types.h>

struct qp_dump_file {
	char *path;
	const struct qplug_tensor *tensor;
	/* If it is a section of a log: that text, and the number of its first line. */
	const char *section;
	size_t first_line;
	uint64_t samples;
	/* All the values, in the tensor's type. NULL if the file has them so, from `offset`. */
	char *values;
	off_t offset;
	struct qp_printed printed;
};

/* Needs the path and the tensor. The caller frees the values, even after a failure. */
bool qp_dump_file_open(struct qp_dump_file *file, enum qp_base likely, struct qplug_error *problem);
bool qp_dump_file_read(const struct qp_dump_file *file, uint64_t sample, void *values,
                       struct qplug_error *problem);
/* A whole file in UTF-8. The caller frees it. */
char *qp_dump_text(const char *path, bool is_log, struct qplug_error *problem);

#endif
