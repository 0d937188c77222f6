/* The second half of the front end: from a frame's loudness to its features. */
#ifndef QP_MEDIA_SOUND_GAIN_H
#define QP_MEDIA_SOUND_GAIN_H

#include <qplug/manifest.h>

/* `noise` starts as zeros, and carries each channel's background from one frame to the next. */
void qp_level_channels(const uint32_t *loudness, uint32_t *noise, uint32_t *levels);
/* The features of those levels, as an int8 model takes them and as a float model does. */
void qp_quantized_features(const uint32_t *levels, int8_t *features);
void qp_real_features(const uint32_t *levels, float *features);

#endif
