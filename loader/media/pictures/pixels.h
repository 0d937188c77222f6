/* Picture files, known by their content, to upright 8-bit grey or RGB pixels. Any thread. */
#ifndef QP_MEDIA_PICTURES_PIXELS_H
#define QP_MEDIA_PICTURES_PIXELS_H

#include "loader/media/pictures/decoder.h"

/* The `side` with which to decode for this input; NULL asks for the full size. */
uint32_t qp_draft_side(const struct qplug_picture *input);
/* Leaves no pixels on failure. */
bool qp_raster_load(const char *path, const struct qplug_decode_options *options,
                    struct qp_raster *raster, struct qplug_error *problem);

#endif
