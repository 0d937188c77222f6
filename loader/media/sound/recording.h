/* A sound file or stream, as the mono 16-bit PCM that the front end takes. */
#ifndef QP_MEDIA_SOUND_RECORDING_H
#define QP_MEDIA_SOUND_RECORDING_H

#include "loader/media/records.h"

struct qp_recording;

/* The name of the format whose mark these 12 bytes bear, or NULL. */
const char *qp_sound_format_of(const uint8_t *head);

/* A stream is WAV or raw PCM. Close the recording even if this fails. */
bool qp_recording_open(struct qp_recording **result, struct qp_record_file *file, bool is_stream,
                       struct qplug_error *problem);
void qp_recording_close(struct qp_recording *recording);
/* Lends what is at hand, and waits only when that is nothing. Gives nothing at the end. */
bool qp_recording_read(struct qp_recording *recording, struct qplug_pcm *pcm,
                       struct qplug_error *problem);

#endif
