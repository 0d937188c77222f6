#include "loader/host/clip.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	SHORTEST_MS = 10 * 1000,
	/* Only a model whose score stays high is never at rest. */
	LONGEST_MS = 10 * 60 * 1000,
};

bool qp_clip_extend(struct qp_clip *clip, int side, const struct qplug_buffer *score,
                    uint64_t nanoseconds)
{
	struct qplug_buffer *scores = &clip->scores[side];

	if (scores->bytes + score->bytes > clip->room[side]) {
		void *grown = reallocarray(scores->data, scores->bytes + score->bytes, 2);

		if (!grown)
			return false;
		scores->data = grown;
		clip->room[side] = 2 * (scores->bytes + score->bytes);
	}
	memcpy((char *)scores->data + scores->bytes, score->data, score->bytes);
	scores->bytes += score->bytes;
	clip->nanoseconds[side] += nanoseconds;
	return true;
}

struct qplug_pair qp_clip_pair(const struct qp_clip *clip)
{
	return (struct qplug_pair){ { &clip->scores[0], &clip->scores[1] },
		                    .nanoseconds = { clip->nanoseconds[0], clip->nanoseconds[1] } };
}

void qp_clip_keep(struct qp_clip *clip, int side, size_t bytes)
{
	struct qplug_buffer *scores = &clip->scores[side];
	const size_t kept = MIN(bytes, scores->bytes);

	if (kept)
		memmove(scores->data, (char *)scores->data + scores->bytes - kept, kept);
	scores->bytes = kept;
	clip->nanoseconds[side] = 0;
}

void qp_clip_free(struct qp_clip *clip)
{
	free(clip->scores[0].data);
	free(clip->scores[1].data);
}

bool qp_live_clip_extend(struct qp_live_clip *clip, const struct qplug_sample *sample,
                         const struct qplug_reply *reply, struct qplug_threshold threshold)
{
	if (!clip->samples++) {
		(void)snprintf(clip->path, sizeof clip->path, "%s", sample->path);
		clip->first = (struct qplug_sample){ clip->path, .numbered = sample->numbered,
			                             .number = sample->number };
	}
	for (int side = 0; side < 2; side++) {
		const struct qplug_answer *answer = side ? &reply->shadow : &reply->answer;
		const struct qplug_model_info *info = qplug_model_info(answer->model);

		clip->listeners[side].threshold = threshold;
		qplug_listen(&clip->listeners[side], info, answer->outputs);
		clip->overlap_bytes[side] = (info->sound->window - 1) * answer->outputs->bytes;
		if (!qp_clip_extend(&clip->heard, side, answer->outputs, answer->nanoseconds))
			return false;
	}
	return true;
}

/*
 * Once the pause after an event is over, it is too late for the other model to match that event,
 * and a listener remembers only its window. The next clip starts with that.
 */
bool qp_live_clip_is_due(const struct qp_live_clip *clip, const struct qplug_model_info *info)
{
	const uint64_t length_ms = clip->samples * (info->inputs->elements / QPLUG_SOUND_CHANNELS) *
	                           info->sound->step_ms;
	const bool at_rest = !clip->listeners[0].pause && !clip->listeners[1].pause;

	return length_ms >= (at_rest ? SHORTEST_MS : LONGEST_MS);
}

void qp_live_clip_cut(struct qp_live_clip *clip, bool goes_on)
{
	clip->samples = 0;
	for (int side = 0; side < 2; side++) {
		qp_clip_keep(&clip->heard, side, goes_on ? clip->overlap_bytes[side] : 0);
		if (!goes_on)
			clip->listeners[side] = (struct qplug_listener){ 0 };
	}
}
