/* Wake word models are compared a clip at a time: on all of their scores for a run of sound. */
#ifndef QP_HOST_CLIP_H
#define QP_HOST_CLIP_H

#include <limits.h>
#include <qplug/source.h>

/* Starts zeroed. */
struct qp_clip {
	struct qplug_buffer scores[2];
	size_t room[2];
	uint64_t nanoseconds[2];
};

/* Adds one sample's score. False for lack of memory. */
bool qp_clip_extend(struct qp_clip *clip, int side, const struct qplug_buffer *score,
                    uint64_t nanoseconds);
/* Lends the scores until the clip changes. */
struct qplug_pair qp_clip_pair(const struct qp_clip *clip);
/* Drops all but so many bytes at the end of one side's scores. */
void qp_clip_keep(struct qp_clip *clip, int side, size_t bytes);
void qp_clip_free(struct qp_clip *clip);

/* A stream may never end, so it is cut into clips at places where that changes no event. */
struct qp_live_clip {
	struct qp_clip heard;
	size_t samples;            /* since the last cut */
	struct qplug_sample first; /* of those; its path is the next member */
	char path[PATH_MAX];
	struct qplug_listener listeners[2];
	size_t overlap_bytes[2]; /* what the next clip must start with */
};

/* Adds a reply that has a shadow. False for lack of memory. */
bool qp_live_clip_extend(struct qp_live_clip *clip, const struct qplug_sample *sample,
                         const struct qplug_reply *reply, struct qplug_threshold threshold);
/* Whether it should be cut here, given the model that gave its last score. */
bool qp_live_clip_is_due(const struct qp_live_clip *clip, const struct qplug_model_info *info);
/* Starts the next. `goes_on` is false if that is of another stream, or of other versions. */
void qp_live_clip_cut(struct qp_live_clip *clip, bool goes_on);

#endif
