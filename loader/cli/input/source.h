/*
 * Samples from INPUT arguments, a batch at a time, in input order and in constant memory:
 *
 *	while (qp_source_read(source)) {
 *		const struct qp_batch *batch = qp_source_prepare(source, models);
 *		... run batch->count samples from batch->inputs[m] through each models[m] ...
 *	}
 *	status = qp_source_status(source);
 *
 * Reading and preparing are apart so that a host can choose its models after it has waited.
 * A bad input is reported by name, counted, and left out for every model. Main thread only.
 */
#ifndef QP_CLI_INPUT_SOURCE_H
#define QP_CLI_INPUT_SOURCE_H

#include "loader/cli/cli.h"

#include <qplug/qplug.h>

enum {
	QP_SOURCE_MAX_MODELS = 2
};

struct qp_source_options {
	char **inputs;
	size_t input_count;
	/* With --pixels, the form of the frames in `.bin` files and `-`. Otherwise all zero. */
	struct qp_frame_format {
		uint32_t width, height, channels;
	} frame;
	unsigned threads;
};

/*
 * A child parser for --pixels and --threads, whose input is a zeroed struct qp_source_options. It
 * takes as INPUTs the arguments that its parent answers with ARGP_ERR_UNKNOWN, and wants at least
 * one.
 */
extern const struct argp qp_source_argp;

struct qp_sample {
	/* The file as the user would name it, or "-". Its folder may give a label. */
	const char *path;
	/* How much of `path` is the INPUT argument: less than all for a file found in a folder. */
	size_t argument_length;
	/* Whether the file is a sequence (.bin, `-`, a batch in .npy), and the place in it from 0.
	 */
	bool numbered;
	uint64_t number;
	/* Whether this came from a picture file, which qp_picture_load() can read again. */
	bool picture;
	/* A --pixels frame, else NULL. */
	const uint8_t *frame;
};

/* Lent until the next qp_source_read(). */
struct qp_batch {
	size_t count; /* 0 if all were bad */
	const struct qp_sample *samples;
	/* For each model and each of its inputs: `count` tensors back to back. */
	const void *const *inputs[QP_SOURCE_MAX_MODELS];
};

struct qp_source;

/*
 * Protects the inputs from being replaced, so open outputs afterwards. The models are read only
 * during the call, and fix the form of raw tensors. With no model, only --pixels frames are
 * taken, and left as they are. Returns NULL after saying why.
 */
struct qp_source *qp_source_open(const struct qp_source_options *options,
                                 const struct qplug_model *const *models, size_t model_count);
/* Takes what is at hand, and waits only when that is nothing. False at the end, or on a stop. */
bool qp_source_read(struct qp_source *source);
/*
 * Turns what was read into each model's tensors, on all threads. A model's tensors never depend on
 * which other model is present. Give as many models as to qp_source_open(); each may have been
 * swapped since for one that reads raw tensors alike or, for pictures and frames, for any other.
 */
const struct qp_batch *qp_source_prepare(struct qp_source *source,
                                         const struct qplug_model *const *models);
/* How many bad inputs were left out. */
uint64_t qp_source_dropped(const struct qp_source *source);
/* After the last read: 0, or EXIT_FAILURE if an input was bad or empty. */
int qp_source_status(const struct qp_source *source);
/* Whether a sample came after a bad input, so that its place no longer tells which it is. */
bool qp_source_has_gap(const struct qp_source *source);
/* Whether the results must not be written, because an input turned out to be an output's target. */
bool qp_source_aborted(const struct qp_source *source);
void qp_source_close(struct qp_source *source);

/* "photo.jpg", or "stream.bin[7]" for a numbered sample. The caller frees it. */
char *qp_sample_name(const struct qp_sample *sample);

#endif
