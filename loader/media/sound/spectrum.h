/* The first half of the front end: from frames of sound to the loudness of each mel channel. */
#ifndef QP_MEDIA_SOUND_SPECTRUM_H
#define QP_MEDIA_SOUND_SPECTRUM_H

#include <qplug/manifest.h>

enum {
	QP_FRAME_LENGTH = QPLUG_SOUND_RATE * 30 / 1000,
	QP_FRAMES_AT_ONCE = 8,
};

/* Takes QP_FRAMES_AT_ONCE frames, which start `step` values apart. */
void qp_measure_channels(enum qplug_front_end_kind kind, const int16_t *pcm, size_t step,
                         uint32_t loudness[][QPLUG_SOUND_CHANNELS]);

#endif
