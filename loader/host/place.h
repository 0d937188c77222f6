/* Where one stream of samples ends and the next begins. */
#ifndef QP_HOST_PLACE_H
#define QP_HOST_PLACE_H

#include <limits.h>
#include <qplug/source.h>
#include <stdio.h>
#include <string.h>

/* The last sample. Starts zeroed. */
struct qp_stream_place {
	uint64_t number;
	char path[PATH_MAX];
};

/* A file's sample 0 may have been left out as bad. */
static inline bool qp_is_new_stream(const struct qp_stream_place *place,
                                    const struct qplug_sample *sample)
{
	return sample->number <= place->number || strcmp(sample->path, place->path) != 0;
}

/* Moves on, and tells if that began a file. */
static inline bool qp_starts_stream(struct qp_stream_place *place,
                                    const struct qplug_sample *sample)
{
	const bool starts = qp_is_new_stream(place, sample);

	place->number = sample->number;
	if (starts)
		(void)snprintf(place->path, sizeof place->path, "%s", sample->path);
	return starts;
}

#endif
