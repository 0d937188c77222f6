/* Whether a program on this machine has written to a file, and not yet closed it. */
#ifndef QP_HOST_WRITER_H
#define QP_HOST_WRITER_H

#include <stdbool.h>

struct qp_writer {
	int events, file; /* inotify's descriptor, and its number for the file; or -1 */
	bool at_work;
};

/* If the kernel has no room for it, no writer is ever seen. */
void qp_writer_open(struct qp_writer *writer, const char *path);
/* Of the file that is now at the path. Writes before a call first found it there are not seen. */
bool qp_writer_is_at_work(struct qp_writer *writer, const char *path);
void qp_writer_close(struct qp_writer *writer);

#endif
