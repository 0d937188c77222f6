#include "loader/cli/input/records.h"

#include "loader/cli/cli.h"
#include "loader/cli/input/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUT_ARRAY "the array is cut short; save it again"
#define LONG_ARRAY "more data follows the array; save one array to a file"

/* Four times the usual, so that a fast writer and this reader wake each other less often. */
enum {
	PIPE_BYTES = 256 << 10
};

static bool cannot_read(struct qp_problem *problem)
{
	return qp_refuse(problem, "cannot read: %s", strerror(errno));
}

bool qp_records_open(struct qp_records *records, const char *path, struct qp_problem *problem)
{
	struct stat status;

	/* Without O_NONBLOCK, opening a named pipe would wait where no signal can stop it. */
	*records = (struct qp_records){
		.fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
		                             : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
	};
	if (records->fd < 0 || fstat(records->fd, &status))
		return cannot_read(problem);
	if (isatty(records->fd))
		return qp_refuse(problem,
		                 "this is a terminal; pipe raw samples in, or name a file");
	records->live = !S_ISREG(status.st_mode);
	if (S_ISFIFO(status.st_mode) && fcntl(records->fd, F_GETPIPE_SZ) < PIPE_BYTES)
		(void)fcntl(records->fd, F_SETPIPE_SZ, PIPE_BYTES);
	return true;
}

bool qp_records_read_npy(struct qp_records *records, struct qp_problem *problem)
{
	struct qp_npy *npy = &records->npy;
	uint8_t head[QP_NPY_MAX_HEADER_BYTES];
	ssize_t bytes = read(records->fd, head, sizeof head);

	if (bytes < 0)
		return cannot_read(problem);
	if (!qp_npy_parse(head, (size_t)bytes, npy, problem))
		return false;
	return lseek(records->fd, (off_t)npy->data_offset, SEEK_SET) >= 0 || cannot_read(problem);
}

void qp_records_start(struct qp_records *records, size_t record_bytes, size_t capacity,
                      uint64_t expected)
{
	records->record_bytes = record_bytes;
	records->capacity = capacity < expected ? capacity : (size_t)expected;
	records->expected = expected;
	records->buffer = qp_allocated(malloc(records->capacity * record_bytes));
}

static bool check_end(const struct qp_records *records, struct qp_problem *problem)
{
	if (records->expected != QP_RECORDS_UNTIL_END)
		return records->first == records->expected ||
		       qp_refuse(problem,
		                 "the array is cut short after %" PRIu64 " of its %" PRIu64
		                 " samples; save it again",
		                 records->first, records->expected);
	if (records->filled_bytes == 0)
		return records->first > 0 || qp_refuse(problem, "it is empty");
	if (records->first == 0)
		return qp_refuse(problem, "it is %zu bytes, expected %zu for each sample",
		                 records->filled_bytes, records->record_bytes);
	return qp_refuse(problem,
	                 "it ends inside a sample: after %" PRIu64
	                 " whole, %zu bytes of %zu are left",
	                 records->first, records->filled_bytes, records->record_bytes);
}

/*
 * A picture piped in would otherwise pass for samples. The signatures of PNM and TIFF are too
 * likely in real samples to count, and JPEG's counts with its JFIF or Exif mark.
 */
static bool check_start(const struct qp_records *records, struct qp_problem *problem)
{
	enum qp_format format = qp_format_of(records->buffer, records->filled_bytes);
	bool marked = records->filled_bytes >= 10 && (memcmp(records->buffer + 6, "JFIF", 4) == 0 ||
	                                              memcmp(records->buffer + 6, "Exif", 4) == 0);

	if (format == QP_FORMAT_UNKNOWN || format == QP_FORMAT_PNM || format == QP_FORMAT_TIFF ||
	    (format == QP_FORMAT_JPEG && !marked))
		return true;
	return qp_refuse(problem,
	                 "this is %s data, expected raw samples; give it as a file, without .bin",
	                 qp_format_name(format));
}

/* `stored` holds `count` samples with the first axis running fastest, and the samples faster still.
 */
static void transpose(struct qp_records *records, const uint8_t *stored, size_t count)
{
	const struct qp_npy *npy = &records->npy;
	uint32_t first_axis = records->expected > 1;

	for (size_t element = 0; element < records->record_bytes / npy->item_bytes; element++) {
		size_t place = 0, rest = element;

		for (uint32_t axis = first_axis; axis < npy->rank; axis++) {
			place = place * npy->shape[axis] + rest % npy->shape[axis];
			rest /= npy->shape[axis];
		}
		for (size_t sample = 0; sample < count; sample++, stored += npy->item_bytes)
			memcpy(records->buffer + sample * records->record_bytes +
			               place * npy->item_bytes,
			       stored, npy->item_bytes);
	}
}

/* Every sample reaches the end of such a file, so a cut one has none that is whole. */
static bool check_fortran_size(const struct qp_records *records, struct qp_problem *problem)
{
	struct stat status;

	if (fstat(records->fd, &status))
		return cannot_read(problem);

	uint64_t bytes = (uint64_t)status.st_size - records->npy.data_offset;

	if (bytes / records->record_bytes < records->expected)
		return qp_refuse(problem, CUT_ARRAY);
	return bytes == records->expected * records->record_bytes || qp_refuse(problem, LONG_ARRAY);
}

static bool read_fortran_order(struct qp_records *records, struct qp_problem *problem)
{
	records->first += records->count;
	records->count = 0;

	uint64_t remaining = records->expected - records->first;
	size_t count = remaining < records->capacity ? (size_t)remaining : records->capacity;

	if (count == 0)
		return true;
	if (!check_fortran_size(records, problem))
		return false;

	/* Some of the samples have a run of bytes for each element; all of them are one run. */
	size_t item_bytes = records->npy.item_bytes;
	size_t runs = count == records->expected ? 1 : records->record_bytes / item_bytes;
	size_t run_bytes = count * records->record_bytes / runs;
	uint8_t *stored = qp_allocated(malloc(runs * run_bytes));
	ssize_t bytes = (ssize_t)run_bytes;

	for (size_t run = 0; run < runs && bytes == (ssize_t)run_bytes; run++)
		bytes = pread(records->fd, stored + run * run_bytes, run_bytes,
		              (off_t)(records->npy.data_offset +
		                      (run * records->expected + records->first) * item_bytes));
	if (bytes == (ssize_t)run_bytes) {
		transpose(records, stored, count);
		records->count = count;
	}
	free(stored);
	return records->count > 0 ||
	       (bytes < 0 ? cannot_read(problem) : qp_refuse(problem, CUT_ARRAY));
}

bool qp_records_read(struct qp_records *records, struct qp_problem *problem)
{
	if (records->npy.fortran_order)
		return read_fortran_order(records, problem);

	size_t used_bytes = records->count * records->record_bytes;
	bool ended = false;

	records->filled_bytes -= used_bytes;
	memmove(records->buffer, records->buffer + used_bytes, records->filled_bytes);
	records->first += records->count;
	records->count = 0;

	while (!ended && records->filled_bytes < records->record_bytes) {
		if (records->live && !qp_wait_readable(records->fd))
			return true;
		ssize_t bytes =
			read(records->fd, records->buffer + records->filled_bytes,
		             records->capacity * records->record_bytes - records->filled_bytes);
		if (bytes < 0 && errno != EINTR && errno != EAGAIN)
			return cannot_read(problem);
		ended = bytes == 0;
		records->filled_bytes += bytes > 0 ? (size_t)bytes : 0;
	}

	uint64_t remaining = records->expected - records->first;
	if (remaining == 0 && records->filled_bytes > 0)
		return qp_refuse(problem, LONG_ARRAY);
	if (remaining == QP_RECORDS_UNTIL_END && !check_start(records, problem))
		return false;
	if (ended)
		return check_end(records, problem);
	records->count = records->filled_bytes / records->record_bytes;
	if (records->count > remaining)
		records->count = (size_t)remaining;
	return true;
}

void qp_records_close(struct qp_records *records)
{
	if (records->fd >= 0)
		close(records->fd);
	free(records->buffer);
	*records = (struct qp_records){ .fd = -1 };
}
