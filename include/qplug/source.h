/*
 * libqplug-data: samples from files, folders and streams, a batch at a time, in input order and in
 * constant memory. A bad input is named in the log, counted, and left out for every model.
 */
#ifndef QPLUG_SOURCE_H
#define QPLUG_SOURCE_H

#include <qplug/media.h>

QPLUG_BEGIN

#define QPLUG_SOURCE_MAX_MODELS 2

struct qplug_source;

struct qplug_source_options {
	/* Files of any medium, folders, or "-". Must outlive the source. */
	const char *const *inputs;
	size_t input_count;
	/* If set, .bin files and "-" hold video frames of this form. Channels are 1 or 3. */
	uint32_t frame_width;
	uint32_t frame_height;
	uint32_t frame_channels;
	unsigned threads; /* for decoding; 0 means 1 */
	struct qplug_log log;
	/* If set, asked of each input file, with the log's context. True fails the read. */
	bool (*is_output)(void *context, uint64_t device, uint64_t inode);
	struct qplug_range range; /* as in qplug_decode_options */
	bool draft;               /* Decodes a large JPEG at a reduced scale, for each model. */
	/* Lets two models take sound at different paces. The reader must then heed `absent`. */
	bool uneven;
	uint32_t hop; /* rows of a table, or frames of sound, between samples; 0 for the default */
	/* Scales each column of a table's window to mean 0 and deviation 1. Refuses other files. */
	bool standardize;
	uint64_t reserved[12];
};

struct qplug_sample {
	const char *path; /* as the user would name the file, or "-" */
	/* How much of `path` is the input as given: less than all for a file found in a folder. */
	size_t input_length;
	bool numbered; /* whether the file is a sequence of samples */
	bool timed;    /* whether it has a `time` */
	/* Bit m is set if model m has no sample at this moment, and must not be run. */
	uint8_t absent;
	uint64_t number; /* the place in the file, from 0 */
	/* For sound, the second at which the sample ends. For a table, its first row's time. */
	double time;
	const char *time_text; /* that cell, if it is a date or the like, and `time` is not it */
	/* Of a picture, upright and at its full size, or of a frame; else 0. */
	uint32_t width, height;
	const uint8_t *frame; /* its pixels, if it is one */
};

struct qplug_source_stats {
	uint64_t samples;
	uint64_t dropped; /* bad inputs */
	bool has_gap;     /* a sample came after a bad input, so its place does not identify it */
	uint64_t broken;  /* those of the bad inputs that had already given samples */
	/* Whether pictures gave that model the real values that they gave the other. */
	bool borrowed[QPLUG_SOURCE_MAX_MODELS];
};

/* Never empty. Lent until the next read. */
struct qplug_batch {
	size_t count;
	const struct qplug_sample *samples;
	/* For each model, a buffer for each of its inputs, which holds `count` tensors. */
	const struct qplug_buffer *inputs[QPLUG_SOURCE_MAX_MODELS];
	const struct qplug_source_stats *stats; /* the source's, for as long as it is open */
};

/*
 * The models must outlive the source. A model's tensors do not depend on which other is present,
 * with one exception. A float or int16 input that states no preparation for pictures takes the real
 * values that the other model is given, if their inputs have one shape.
 */
enum qplug_status qplug_source_open(const struct qplug_source_options *options,
                                    struct qplug_model *const *models, size_t model_count,
                                    struct qplug_source **source, struct qplug_error *error);
void qplug_source_close(struct qplug_source *source);

/* Takes what is at hand, and waits only when that is nothing. The batch is NULL at the end. */
enum qplug_status qplug_source_read(struct qplug_source *source, const struct qplug_batch **batch,
                                    struct qplug_error *error);
/* Ends the input, even while a read waits. Safe on any thread and in a signal handler. */
void qplug_source_stop(struct qplug_source *source);
const struct qplug_source_stats *qplug_source_stats(const struct qplug_source *source);

QPLUG_END

#endif
