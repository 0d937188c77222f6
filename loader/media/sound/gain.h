/* The second half of the front end: from a frame's loudness to its features. */
#ifndef QP_MEDIA_SOUND_GAIN_H
#define QP_MEDIA_SOUND_GAIN_H

#include <qplug/manifest.h>

/* `noise` starts as zeros, and carries each channel's background from one frame to the next. */
void qp_level_channels(const uint32_t *loudness, uint32_t *noise, int8_t *features);

#endif
