/* The table of input media. A new one is a struct qp_medium, and an entry in table.c. */
#ifndef QP_MEDIA_TABLE_H
#define QP_MEDIA_TABLE_H

#include "loader/media/medium.h"

/* The medium whose mark the head bears, at least that surely, or NULL. */
const struct qp_medium *qp_medium_of(const uint8_t *head, enum qp_match least, const char **format);
/* The medium that a file of this name was meant to be, or NULL. */
const struct qp_medium *qp_medium_named(const char *path,
                                        const struct qplug_source_options *options);

/* What the pipe that is open holds, if it is not frames. */
const struct qp_medium *qp_medium_of_stream(struct qp_reading *reading);

/* False if raw samples that begin so are surely something else. `problem` then says what. */
bool qp_check_unmarked(const uint8_t *head, struct qplug_error *problem);

/* What a .bin file or a pipe holds. */
static inline const struct qp_medium *qp_raw_medium(const struct qplug_source_options *options)
{
	return options->frame_width ? &qp_medium_frames : &qp_medium_tensors;
}

#endif
