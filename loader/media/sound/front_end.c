/* Cuts sound into frames, and their features into a model's samples. */
#include "loader/media/problem.h"
#include "loader/media/sliding.h"
#include "loader/media/sound/gain.h"
#include "loader/media/sound/spectrum.h"

#include <sys/param.h>

enum {
	DEFAULT_HOP_MS = 200
};

struct qplug_front_end {
	enum qplug_front_end_kind kind;
	enum qplug_type type; /* of the features */
	size_t step;          /* from one frame to the next, in values; at most a frame */
	int16_t pcm[QP_FRAMES_AT_ONCE * QP_FRAME_LENGTH];
	size_t pcm_count;
	uint32_t loudness[QP_FRAMES_AT_ONCE][QPLUG_SOUND_CHANNELS];
	size_t measured, used; /* frames in `loudness` */
	uint32_t noise[QPLUG_SOUND_CHANNELS];
	uint64_t frames;
	struct qp_sliding window;
};

enum qplug_status qplug_front_end_open(const struct qplug_model_info *info, uint32_t hop,
                                       struct qplug_front_end **front_end,
                                       struct qplug_error *error)
{
	const struct qplug_sound *sound = info->sound;
	const size_t frames = info->inputs->elements / QPLUG_SOUND_CHANNELS;

	*front_end = NULL;
	if (!sound)
		return QP_FAIL(
			error, QPLUG_ERROR_ARGUMENT, NULL,
			"%s has no front end for sound; give the model with --sound FILE.json or "
			"--sound micro-speech",
			info->name);

	const bool streams = info->state_bytes || sound->wake_word;

	if (streams && hop && hop != frames)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "%s must hear each frame once; leave out --hop", info->name);
	if (!hop)
		hop = (uint32_t)(streams ? frames : MIN(frames, DEFAULT_HOP_MS / sound->step_ms));

	struct qplug_front_end *front = calloc(1, sizeof *front);

	if (!front || !qp_sliding_open(&front->window,
	                               QPLUG_SOUND_CHANNELS * qplug_type_bytes(info->inputs->type),
	                               frames, hop)) {
		free(front);
		return QP_NO_MEMORY(error, NULL);
	}
	front->kind = sound->front_end;
	front->type = info->inputs->type;
	front->step = (size_t)sound->step_ms * (QPLUG_SOUND_RATE / 1000);
	*front_end = front;
	return QPLUG_OK;
}

void qplug_front_end_close(struct qplug_front_end *front_end)
{
	if (front_end)
		free(front_end->window.data);
	free(front_end);
}

/* Measures as many frames as are whole. False if that is none. */
static bool measure_frames(struct qplug_front_end *front_end, struct qplug_pcm *pcm)
{
	const size_t wanted = QP_FRAME_LENGTH + (QP_FRAMES_AT_ONCE - 1) * front_end->step;
	const size_t taken = MIN(pcm->count, wanted - front_end->pcm_count);

	if (taken == 0)
		return false;
	memcpy(front_end->pcm + front_end->pcm_count, pcm->values, taken * sizeof *front_end->pcm);
	front_end->pcm_count += taken;
	pcm->values += taken;
	pcm->count -= taken;
	if (front_end->pcm_count < QP_FRAME_LENGTH)
		return false;

	qp_measure_channels(front_end->kind, front_end->pcm, front_end->step, front_end->loudness);
	front_end->measured = (front_end->pcm_count - QP_FRAME_LENGTH) / front_end->step + 1;
	front_end->used = 0;
	front_end->pcm_count -= front_end->measured * front_end->step;
	memmove(front_end->pcm, front_end->pcm + front_end->measured * front_end->step,
	        front_end->pcm_count * sizeof *front_end->pcm);
	return true;
}

const void *qplug_front_end_next(struct qplug_front_end *front_end, struct qplug_pcm *pcm)
{
	uint32_t levels[QPLUG_SOUND_CHANNELS];
	union {
		int8_t quantized[QPLUG_SOUND_CHANNELS];
		float real[QPLUG_SOUND_CHANNELS];
	} features;

	while (front_end->used < front_end->measured || measure_frames(front_end, pcm)) {
		qp_level_channels(front_end->loudness[front_end->used++], front_end->noise, levels);
		if (qplug_type_is_float(front_end->type))
			qp_real_features(levels, features.real);
		else
			qp_quantized_features(levels, features.quantized);
		front_end->frames++;
		if (qp_sliding_add(&front_end->window, &features))
			return front_end->window.data;
	}
	return NULL;
}

const void *qplug_front_end_pad(struct qplug_front_end *front_end)
{
	static const int16_t silence[QP_FRAME_LENGTH];
	const void *sample = NULL;

	while (front_end->frames < front_end->window.rows)
		sample = qplug_front_end_next(front_end,
		                              &(struct qplug_pcm){ silence, front_end->step });
	return sample;
}

double qplug_front_end_time(const struct qplug_front_end *front_end)
{
	const uint64_t end =
		front_end->frames ? (front_end->frames - 1) * front_end->step + QP_FRAME_LENGTH : 0;

	return (double)end / QPLUG_SOUND_RATE;
}
