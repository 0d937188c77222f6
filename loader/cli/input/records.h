/* Records of one size from a file or a pipe, as many at a time as are at hand. */
#ifndef QP_CLI_INPUT_RECORDS_H
#define QP_CLI_INPUT_RECORDS_H

#include "loader/cli/input/npy.h"

#define QP_RECORDS_UNTIL_END UINT64_MAX

struct qp_records {
	int fd;
	bool live; /* a pipe or the like, where a read may have to wait */
	size_t record_bytes;
	size_t capacity; /* in records */
	uint64_t expected;
	struct qp_npy npy; /* the header, if the file has one */
	uint8_t *buffer;
	size_t filled_bytes;
	uint64_t first; /* the number of the record at the start of the buffer */
	size_t count;   /* how many whole ones the last read gave */
};

/* "-" is standard input. Close it even if this fails. */
bool qp_records_open(struct qp_records *records, const char *path, struct qp_problem *problem);
/* Sets `npy`. The records are then the array's samples, each in C order. */
bool qp_records_read_npy(struct qp_records *records, struct qp_problem *problem);
void qp_records_start(struct qp_records *records, size_t record_bytes, size_t capacity,
                      uint64_t expected);
/* Sets `count`: 0 at the end or on a stop. Fails, after all whole records, if the end is amiss. */
bool qp_records_read(struct qp_records *records, struct qp_problem *problem);
void qp_records_close(struct qp_records *records);

#endif
