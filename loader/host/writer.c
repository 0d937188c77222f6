#include "loader/host/writer.h"

#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

void qp_writer_open(struct qp_writer *writer, const char *path)
{
	*writer = (struct qp_writer){ inotify_init1(IN_CLOEXEC | IN_NONBLOCK), .file = -1 };
	qp_writer_is_at_work(writer, path);
}

bool qp_writer_is_at_work(struct qp_writer *writer, const char *path)
{
	const int file = inotify_add_watch(writer->events, path, IN_MODIFY | IN_CLOSE_WRITE);
	/* With room for a name, in case the path is a folder's. */
	char buffer[sizeof(struct inotify_event) + NAME_MAX + 1];

	if (file != writer->file) {
		inotify_rm_watch(writer->events, writer->file);
		*writer = (struct qp_writer){ writer->events, file, .at_work = false };
	}
	for (ssize_t bytes; (bytes = read(writer->events, buffer, sizeof buffer)) > 0;) {
		struct inotify_event event;

		for (size_t at = 0; at < (size_t)bytes; at += sizeof event + event.len) {
			memcpy(&event, buffer + at, sizeof event);
			if (event.wd == file)
				writer->at_work = event.mask & IN_MODIFY;
		}
	}
	return writer->at_work;
}

void qp_writer_close(struct qp_writer *writer)
{
	if (writer->events >= 0)
		close(writer->events);
}
