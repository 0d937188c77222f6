/*
 * Raw PCM or WAV from a pipe. libsndfile would wait to fill each read, could not be stopped, and
 * would believe the length that a recorder states before it can know it.
 */
#ifndef QP_MEDIA_SOUND_PCM_STREAM_H
#define QP_MEDIA_SOUND_PCM_STREAM_H

#include "loader/media/records.h"

struct qp_pcm_stream {
	struct qp_record_file *file;
	uint32_t rate, channels, value_bytes;
	bool is_float;
	uint64_t remaining_bytes;
};

bool qp_pcm_stream_open(struct qp_pcm_stream *stream, struct qp_record_file *file,
                        struct qplug_error *problem);
/* Gives at most `room` frames of values from -1 to 1, and none at the end. */
bool qp_pcm_stream_read(struct qp_pcm_stream *stream, float *values, size_t room, size_t *frames,
                        struct qplug_error *problem);

#endif
