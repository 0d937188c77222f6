#include "loader/media/records.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Four times the usual, so that a fast writer and this reader wake each other less often. */
enum {
	PIPE_BYTES = 256 << 10
};

bool qp_records_open(struct qp_record_file *records, const char *path, int stop_event,
                     struct qplug_error *problem)
{
	struct stat status;

	/* Without O_NONBLOCK, opening a named pipe would wait where no signal can stop it. */
	*records = (struct qp_record_file){
		.fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
		                             : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
		.stop_event = stop_event,
	};
	if (records->fd < 0 || fstat(records->fd, &status))
		return qp_cannot_read(problem);
	if (isatty(records->fd))
		return qp_refuse(problem,
		                 "this is a terminal; pipe raw samples in, or name a file");
	records->live = !S_ISREG(status.st_mode);
	if (S_ISFIFO(status.st_mode) && fcntl(records->fd, F_GETPIPE_SZ) < PIPE_BYTES)
		(void)fcntl(records->fd, F_SETPIPE_SZ, PIPE_BYTES);
	return true;
}

bool qp_records_reserve(struct qp_record_file *records, size_t capacity,
                        struct qplug_error *problem)
{
	records->capacity = capacity < records->expected ? capacity : (size_t)records->expected;
	records->buffer = malloc(records->capacity * records->record_bytes);
	return records->buffer || qp_lacks_memory(problem);
}

/* False if a stop came instead. */
static bool wait_readable(const struct qp_record_file *records)
{
	struct pollfd events[] = { { .fd = records->fd, .events = POLLIN },
		                   { .fd = records->stop_event, .events = POLLIN } };

	while (poll(events, 2, -1) < 0 && errno == EINTR)
		continue;
	return !events[1].revents;
}

/* Adds what is at hand, which may be nothing, to a buffer of `size` bytes. */
static bool fetch(struct qp_record_file *records, uint8_t *buffer, size_t size, size_t *filled,
                  struct qplug_error *problem)
{
	records->stopped = records->live && !wait_readable(records);
	if (records->stopped)
		return true;

	const ssize_t bytes = read(records->fd, buffer + *filled, size - *filled);

	records->ended = bytes == 0;
	*filled += bytes > 0 ? (size_t)bytes : 0;
	return bytes >= 0 || errno == EINTR || errno == EAGAIN || qp_cannot_read(problem);
}

bool qp_records_look_ahead(struct qp_record_file *records, size_t bytes,
                           struct qplug_error *problem)
{
	if (!records->ahead_buffer)
		records->ahead = records->ahead_buffer = malloc(QP_AHEAD_BYTES);
	if (!records->ahead_buffer)
		return qp_lacks_memory(problem);
	while (records->ahead_bytes < bytes && !records->ended && !records->stopped) {
		records->ahead =
			memmove(records->ahead_buffer, records->ahead, records->ahead_bytes);
		if (!fetch(records, records->ahead, QP_AHEAD_BYTES, &records->ahead_bytes, problem))
			return false;
	}
	return true;
}

void qp_records_pass(struct qp_record_file *records, size_t bytes)
{
	records->ahead += bytes;
	records->ahead_bytes -= bytes;
}

bool qp_records_read(struct qp_record_file *records, struct qplug_error *problem)
{
	size_t used_bytes = records->count * records->record_bytes;

	records->filled_bytes -= used_bytes;
	memmove(records->buffer, records->buffer + used_bytes, records->filled_bytes);
	records->first += records->count;
	records->count = 0;

	const size_t size = records->capacity * records->record_bytes;
	const size_t early = MIN(records->ahead_bytes, size - records->filled_bytes);

	if (early) {
		memcpy(records->buffer + records->filled_bytes, records->ahead, early);
		records->filled_bytes += early;
		qp_records_pass(records, early);
	}
	while (!records->ended && !records->stopped &&
	       records->filled_bytes < records->record_bytes)
		if (!fetch(records, records->buffer, size, &records->filled_bytes, problem))
			return false;

	uint64_t remaining = records->expected - records->first;

	records->count = records->filled_bytes / records->record_bytes;
	if (records->count > remaining)
		records->count = (size_t)remaining;
	return true;
}

void qp_records_close(struct qp_record_file *records)
{
	if (records->fd >= 0)
		close(records->fd);
	free(records->buffer);
	free(records->ahead_buffer);
	*records = (struct qp_record_file){ .fd = -1 };
}
