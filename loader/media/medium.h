/* A medium says how a file's bytes become samples. table.c lists them. */
#ifndef QP_MEDIA_MEDIUM_H
#define QP_MEDIA_MEDIUM_H

#include "loader/media/pictures/format.h"
#include "loader/media/records.h"

#include <qplug/source.h>

/* What a medium reads from, and for whom. */
struct qp_reading {
	const struct qplug_source_options *options;
	/* The models that the source was opened with. They fix the meaning of raw values. */
	const struct qplug_model_info *models[QPLUG_SOURCE_MAX_MODELS];
	size_t model_count;
	struct qp_record_file records; /* the open file */
	void *state;                   /* the medium's own, from start() to the file's end */
};

/* One sample on its way into each model's tensors. */
struct qp_conversion {
	const struct qp_reading *reading;
	struct qplug_sample *sample; /* for what only decoding tells */
	const uint8_t *record;       /* NULL if the whole file is the sample */
	/* For each of the reading's models: the version that will run, and room for its inputs. */
	const struct qplug_model_info *const *models;
	struct qplug_buffer inputs[QPLUG_SOURCE_MAX_MODELS][QPLUG_ABI_MAX_BINDINGS];
	struct qplug_error *note; /* A message left here is logged, once for each file. */
	struct qplug_error *problem;
};

struct qp_medium {
	const char *plural; /* "pictures" */
	/*
	 * Gives the format's name too. `head` is as for a picture format. NULL for a medium whose
	 * files bear no mark, and are known by their names.
	 */
	enum qp_match (*match)(const uint8_t *head, const char **format);
	bool overrides_name; /* A match counts even in a .bin file of whole samples. */
	/* Whether a file of this name was meant to be one, whatever it holds now. */
	bool (*is_named)(const char *path);
	/* If set: whether such a file, found in a folder, is surely not meant for this model. */
	bool (*is_clutter)(const struct qplug_model_info *model);
	/* If set: whether a pipe holds this, and not raw tensors. It may look ahead. */
	bool (*claims_stream)(struct qp_reading *reading);

	/*
	 * Both are NULL if a file is one sample, which convert() loads. Otherwise start() reads any
	 * header and sets the records' size and expected number. read() then sets their count, to 0
	 * at the end.
	 */
	bool (*start)(struct qp_reading *reading, struct qplug_error *problem);
	bool (*read)(struct qp_reading *reading, struct qplug_error *problem);
	void (*describe)(const uint8_t *record, struct qplug_sample *sample); /* sets any time */
	void (*release)(void *state); /* needed if start() leaves any */
	/* Whether each read is so costly that batches should be as long as they may. */
	bool (*wants_long_batches)(const struct qp_reading *reading);

	/* Why this version of model `first` can take none of the samples, or NULL. */
	const char *(*misfit)(const struct qplug_model_info *version,
	                      const struct qplug_model_info *first);
	bool (*convert)(const struct qp_conversion *conversion); /* on any thread */
	bool only_copies; /* convert() is too quick to be worth sharing among threads. */
	bool is_tensors;  /* A record is already a sample's inputs, in order. */
};

extern const struct qp_medium qp_medium_pictures, qp_medium_arrays, qp_medium_tensors,
	qp_medium_frames, qp_medium_sound, qp_medium_pcm, qp_medium_tables;

/* What other media share with the raw ones (medium_raw.c). */
size_t qp_raw_sample_bytes(const struct qp_reading *reading);
struct qplug_pixels qp_frame_pixels(const struct qplug_source_options *options, const void *frame);
bool qp_models_read_alike(const struct qp_reading *reading, struct qplug_error *problem);
const char *qp_misfit_for_tensors(const struct qplug_model_info *version,
                                  const struct qplug_model_info *first);
const char *qp_misfit_for_pixels(const struct qplug_model_info *version,
                                 const struct qplug_model_info *first);

#endif
