/* The lines of a text file or stream, one at a time. */
#ifndef QP_MEDIA_TABLES_LINES_H
#define QP_MEDIA_TABLES_LINES_H

#include "loader/media/records.h"

enum {
	QP_MAX_LINE_BYTES = 1 << 20
};

/* Set `file`, and zero the rest. Free `text` at the end. */
struct qp_lines {
	struct qp_record_file *file;
	/* The last whole line, without its end. Wide spaces and minus signs have become ASCII. */
	char *text;
	uint64_t number;   /* its number, from 1 */
	size_t length;     /* of the line that is being read */
	bool beyond_ascii; /* the line so far */
	size_t unit_bytes;
	bool big_endian, after_return;
};

enum qp_progress {
	QP_FAILED,
	QP_WOULD_WAIT,
	QP_ENDED,
	QP_GOT_ONE,
};

enum qp_progress qp_lines_next(struct qp_lines *lines, bool may_wait, struct qplug_error *problem);

#endif
