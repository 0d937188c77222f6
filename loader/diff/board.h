/* What is gathered about a board's tensors. */
#ifndef QP_DIFF_BOARD_H
#define QP_DIFF_BOARD_H

#include "loader/diff/dumps/file.h"
#include "loader/diff/nodes.h"
#include "loader/host/place.h"

#include <qplug/diff.h>

/* Where a value differs, in raw terms. */
struct qp_mismatch {
	uint64_t sample;
	size_t element;
	double expected, found;
};

struct qp_tensor_outcome {
	uint64_t compared, differing;
	uint64_t by_128; /* those that differ only in the sign bit */
	struct qp_mismatch first, largest;
	double largest_rounding; /* of the differences that printing explains */
};

/* The model's own, and the one that might explain a difference. */
enum qp_arithmetic {
	QP_OWN,
	QP_OTHER
};

struct qp_board_tensor {
	struct qp_dump_file file;             /* has no path if there is none */
	struct qp_tensor_outcome outcomes[2]; /* by arithmetic */
};

struct qplug_board {
	struct qp_nodes nodes[2]; /* by arithmetic, like the next */
	struct qp_run runs[2];
	int arithmetic_count;
	bool carries_state;
	struct qp_board_tensor *tensors; /* for each node */
	size_t file_count;
	/* For each index: whether a file names it, though no tensor that can be seen has it. */
	bool *skipped;
	size_t skipped_count;
	uint64_t samples;

	enum qp_arithmetic running;
	void *values; /* room for any tensor */
	struct qplug_error failure;
	struct qp_stream_place place;
	struct qp_arena memory;
};

/* After a stream, a board's memory holds only the last sample. */
static inline bool qp_holds_last_sample(const struct qplug_board *board,
                                        const struct qp_dump_file *file)
{
	return board->carries_state && file->samples == 1;
}

/* board_dumps.c. Fills in `tensors` and `skipped`. */
enum qplug_status qp_board_read_dumps(struct qplug_board *board, const char *path,
                                      struct qplug_error *error);
/* Passes on a problem with node n's dump. */
enum qplug_status qp_board_fail(const struct qplug_board *board, size_t n,
                                const struct qplug_error *problem, struct qplug_error *error);

/* The node whose difference comes first, or QP_NO_NODE. */
size_t qp_first_difference(const struct qplug_board *board, enum qp_arithmetic arithmetic);
/* Fails unless each file was used up. */
enum qplug_status qp_board_check_samples(const struct qplug_board *board,
                                         struct qplug_error *error);

#endif
