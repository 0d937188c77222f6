/* Records of one size from a file or a pipe, as many at a time as are at hand. */
#ifndef QP_MEDIA_RECORDS_H
#define QP_MEDIA_RECORDS_H

#include "loader/media/problem.h"

#define QP_RECORDS_UNTIL_END UINT64_MAX

enum {
	QP_AHEAD_BYTES = 32 << 10
};

struct qp_record_file {
	int fd;
	int stop_event; /* ends a wait when it can be read */
	bool live;      /* a pipe or the like, where a read may have to wait */
	bool ended;     /* the file has, with `filled_bytes` left over */
	bool stopped;   /* a stop ended a wait */
	/* Bytes that were read from the file, and not yet used. They lie in `ahead_buffer`. */
	uint8_t *ahead, *ahead_buffer;
	size_t ahead_bytes;
	size_t record_bytes;
	uint64_t expected;
	size_t capacity; /* in records */
	uint8_t *buffer;
	size_t filled_bytes;
	uint64_t first; /* the number of the record at the start of the buffer */
	size_t count;   /* how many whole ones the last read gave */
};

/* "-" is standard input. Close it even if this fails. */
bool qp_records_open(struct qp_record_file *records, const char *path, int stop_event,
                     struct qplug_error *problem);
/* Once `record_bytes` and `expected` are set. */
bool qp_records_reserve(struct qp_record_file *records, size_t capacity,
                        struct qplug_error *problem);
/* Sets `count`: 0 at the end, on a stop, or if data follows the expected records. */
bool qp_records_read(struct qp_record_file *records, struct qplug_error *problem);
/* Has at least that many bytes in `ahead`, up to QP_AHEAD_BYTES, unless the end or a stop comes. */
bool qp_records_look_ahead(struct qp_record_file *records, size_t bytes,
                           struct qplug_error *problem);
void qp_records_pass(struct qp_record_file *records, size_t bytes);
void qp_records_close(struct qp_record_file *records);

#endif
