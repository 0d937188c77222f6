/* A serial log, in which a line such as "tensor 58" starts each dump. */
#ifndef QP_DIFF_DUMPS_LOG_H
#define QP_DIFF_DUMPS_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed, but for `rest`: the whole log, with only line feeds as line ends. */
struct qp_log_section {
	const char *rest;
	size_t lines_read;

	int64_t index;
	const char *text;
	size_t length, first_line;
};

/* A section runs up to the next one, or to a line that says "end". False after the last. */
bool qp_log_next_section(struct qp_log_section *section);

#endif
