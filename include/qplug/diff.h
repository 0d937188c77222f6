/* libqplug-data: a model's tensors, layer by layer, against its quantized twin's or a board's. */
#ifndef QPLUG_DIFF_H
#define QPLUG_DIFF_H

#include <qplug/comparison.h>

QPLUG_BEGIN

/* Twins: what quantization costs, layer by layer */

struct qplug_diff;

enum qplug_diff_inputs {
	QPLUG_INPUTS_OF_BOTH,
	/* The source has that model alone. The other takes the real values of its inputs. */
	QPLUG_INPUTS_OF_A,
	QPLUG_INPUTS_OF_B,
};

struct qplug_diff_options {
	unsigned threads; /* 0 means 1 */
	bool independent; /* resets any state before every sample */
	enum qplug_diff_inputs inputs;
	uint64_t reserved[6];
};

/* Both are staged, and outlive the diff. Fails if too few of their layers pair up. */
enum qplug_status qplug_diff_open(struct qplug_model *const models[2],
                                  const struct qplug_diff_options *options,
                                  struct qplug_diff **diff, struct qplug_error *error);
void qplug_diff_close(struct qplug_diff *diff);
enum qplug_status qplug_diff_add(struct qplug_diff *diff, const struct qplug_batch *batch,
                                 struct qplug_error *error);
/* As qplug_comparison_report(). Also fails if the paired layers compute unrelated things. */
enum qplug_status qplug_diff_report(const struct qplug_diff *diff,
                                    const struct qplug_source *source,
                                    enum qplug_report_format format, FILE *stream,
                                    struct qplug_error *error);

/* Boards: where another implementation first goes wrong */

struct qplug_board;

struct qplug_board_options {
	/* Or NULL: the same model, staged with the `other_arithmetic` of its manifest. */
	struct qplug_model *other;
	bool independent;
	uint64_t reserved[6];
};

/*
 * Reads a serial log, or the files of a folder whose names end in the index of a tensor. The model
 * is staged, and outlives the board. Fails if any dump is bad, or if there are none.
 */
enum qplug_status qplug_board_open(struct qplug_model *model, const char *path,
                                   const struct qplug_board_options *options,
                                   struct qplug_board **board, struct qplug_error *error);
void qplug_board_close(struct qplug_board *board);
enum qplug_status qplug_board_add(struct qplug_board *board, const struct qplug_batch *batch,
                                  struct qplug_error *error);
/* Text or JSON. Fails if the files hold another number of samples than were added. */
enum qplug_status qplug_board_report(const struct qplug_board *board,
                                     enum qplug_report_format format, FILE *stream,
                                     struct qplug_error *error);
/* Whether any tensor differs. Means nothing unless a report has succeeded. */
bool qplug_board_differs(const struct qplug_board *board);

QPLUG_END

#endif
