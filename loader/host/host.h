#ifndef QP_HOST_HOST_H
#define QP_HOST_HOST_H

#include "loader/host/clip.h"
#include "loader/host/place.h"
#include "loader/host/watch.h"
#include "loader/report/report.h"
#include "loader/source/source.h"

#include <qplug/host.h>
#include <qplug/stream.h>

/* A version that runs whole batches. */
struct qp_host_version {
	struct qplug_model *model; /* held apart from the stream, so that the watch can unload it */
	struct qplug_stream *stream;
};

struct qplug_host {
	struct qplug_host_options options;
	struct qplug_slot *slot; /* NULL if A is alone and cannot change */
	struct qp_watch *watches[2];
	struct qplug_model *first; /* A's first version, which fixes the meaning of raw values */
	struct qplug_source *source;
	struct qplug_served served;
	struct qp_stream_place place;
	struct qp_metrics *metrics; /* or NULL */
	uint64_t counted_bad_inputs;

	/* With A alone (alone.c), a whole batch goes to the slot's incumbent. */
	struct qp_host_version serving; /* has no model while that is the first */
	struct qp_host_version warming; /* the incumbent, until it is warm; or nothing */
	size_t cold_samples;            /* those that it has still to run */
	struct qp_buffers warming_inputs, warming_outputs;
	struct qp_buffers outputs;

	/* With a B (paired.c), each sample is a call on one of the slot's streams. */
	struct qplug_slot_stream *stream;
	size_t next_sample; /* in the source's batch */
	struct qplug_pixels frame;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	struct qplug_reply reply;
	struct qplug_comparison *comparison; /* of these two versions, or NULL */
	uint64_t compared_versions[2];
	struct qp_live_clip clip; /* if that is of wake words */
	struct qp_stream_report totals;
};

/* Each fills `served`, whose count is 0 at the end. */
enum qplug_status qp_serve_alone(struct qplug_host *host, struct qplug_error *error);
enum qplug_status qp_serve_paired(struct qplug_host *host, struct qplug_error *error);
/* Stages B, and starts comparing if it is in shadow. */
enum qplug_status qp_add_candidate(struct qplug_host *host, struct qplug_file *file,
                                   struct qplug_error *error);

#endif
