/*
 * A read has two halves, so that the live host can choose its models after it has waited:
 * gather.c takes files or records as they are, and prepare.c makes tensors of them.
 */
#ifndef QP_SOURCE_SOURCE_H
#define QP_SOURCE_SOURCE_H

#include "loader/base/threads.h"
#include "loader/source/buffers.h"
#include "loader/source/files.h"
#include "loader/source/twin.h"

#include <inttypes.h>
#include <string.h>

enum {
	QP_MAX_BATCH_SAMPLES = 4096
};

struct qplug_source {
	struct qplug_source_options options;
	struct qplug_model *models[QPLUG_SOURCE_MAX_MODELS];
	struct qp_twin twin;
	struct qplug_source_stats stats;
	struct qplug_error failure; /* ends the source */
	bool ended;
	atomic_bool stopped;
	int stop_event;

	struct qp_input_files files;
	struct qp_input_file file; /* the next one, or the one that is being read; or no path */
	bool file_has_samples;
	struct qp_reading reading;
	size_t tensor_bytes; /* of one sample: all models' inputs and outputs */

	/* What was gathered: either whole files, whose paths are then the samples', or records. */
	const struct qp_medium *medium;
	size_t count;
	struct qplug_sample samples[QP_MAX_BATCH_SAMPLES];

	struct qp_threads threads;
	const struct qplug_model_info *versions[QPLUG_SOURCE_MAX_MODELS];
	struct qp_buffers inputs[QPLUG_SOURCE_MAX_MODELS];
	struct qp_sample_outcome {
		bool good;
		char *message; /* its problem or note, if any */
	} outcomes[QP_MAX_BATCH_SAMPLES];
	bool file_noted, misfit_told, file_misfit_told;
	struct qplug_batch batch;
};

/* With no model, only frames are taken, and they stay in the records as they are. */
enum qplug_status qp_source_open(const struct qplug_source_options *options,
                                 struct qplug_model *const *models, size_t model_count,
                                 struct qplug_source **result, struct qplug_error *error);
/* Takes what is at hand, and waits only when that is nothing. False at the end. */
bool qp_source_gather(struct qplug_source *source);
/* Lets go of what was gathered, and of the open files. */
void qp_source_release(struct qplug_source *source);
/*
 * Fills the batch for these versions of the source's models. Each may read raw tensors alike or,
 * for pictures and frames, be any other. False if no sample is left.
 */
bool qp_source_prepare(struct qplug_source *source, struct qplug_model *const *versions);
/* After the last batch: sums up in the log, and gives any failure. */
enum qplug_status qp_source_finish(struct qplug_source *source, struct qplug_error *error);

static inline const uint8_t *qp_source_record(const struct qplug_source *source, size_t index)
{
	return source->reading.records.buffer + index * source->reading.records.record_bytes;
}

static inline const char *qp_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* "photo.jpg", or "stream.bin[7]". The caller frees it. NULL for lack of memory. */
static inline char *qp_sample_name(const struct qplug_sample *sample)
{
	char *name;

	if (!sample->numbered)
		return strdup(sample->path);
	return asprintf(&name, "%s[%" PRIu64 "]", sample->path, sample->number) < 0 ? NULL : name;
}

#endif
