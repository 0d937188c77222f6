#include "loader/media/sound/recording.h"

#include "loader/media/late_library.h"
#include "loader/media/sound/pcm_stream.h"

#include <fcntl.h>
#include <math.h>
#include <sndfile.h>
#include <soxr.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	MIN_RATE = 1000,
	MAX_RATE = 768000,
	CHUNK = 16384, /* values */
};

/* clang-format off */
#define SNDFILE_FUNCTIONS(X) \
	X(sf_open_fd) \
	X(sf_readf_float) \
	X(sf_error) \
	X(sf_strerror) \
	X(sf_close)
#define SOXR_FUNCTIONS(X) \
	X(soxr_create) \
	X(soxr_process) \
	X(soxr_delete)
/* clang-format on */

struct qp_recording {
	struct sndfile_library {
		SNDFILE_FUNCTIONS(QP_POINTER_TO)
	} sndfile;
	struct soxr_library {
		SOXR_FUNCTIONS(QP_POINTER_TO)
	} soxr;
	SNDFILE *file; /* or else `stream` */
	struct qp_pcm_stream stream;
	soxr_t resampler; /* if the rate is another */
	uint32_t rate, channels;
	int64_t frames, promised_frames;
	bool ended;
	float decoded[CHUNK], resampled[CHUNK];
	int16_t pcm[CHUNK];
};

const char *qp_sound_format_of(const uint8_t *head)
{
	if ((memcmp(head, "RIF", 3) == 0 || memcmp(head, "RF64", 4) == 0) &&
	    memcmp(head + 8, "WAVE", 4) == 0)
		return "WAV";
	if (memcmp(head, "fLaC", 4) == 0 && memcmp(head + 5, "\0\0\x22", 3) == 0)
		return "FLAC";
	return memcmp(head, "OggS\0\2\0\0", 8) == 0 ? "Ogg" : NULL;
}

static bool cannot_decode(const struct qp_recording *recording, struct qplug_error *problem)
{
	return qp_refuse(problem, "cannot decode the sound: %s",
	                 recording->sndfile.sf_strerror(recording->file));
}

static bool open_file(struct qp_recording *recording, int fd, struct qplug_error *problem)
{
	static const char *const names[] = { SNDFILE_FUNCTIONS(QP_NAME_OF) NULL };
	SF_INFO info = { 0 };

	if (!qp_load_library("libsndfile.so.1", names, &recording->sndfile, "pipe WAV in", problem))
		return false;

	/* libsndfile closes a descriptor that it fails to open, even if told not to. */
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return qp_cannot_read(problem);
	recording->file = recording->sndfile.sf_open_fd(copy, SFM_READ, &info, SF_TRUE);
	recording->rate = (uint32_t)info.samplerate;
	recording->channels = (uint32_t)info.channels;
	recording->promised_frames = info.frames == SF_COUNT_MAX ? 0 : info.frames;
	return recording->file || cannot_decode(recording, problem);
}

static bool open_stream(struct qp_recording *recording, struct qp_record_file *file,
                        struct qplug_error *problem)
{
	const bool opened = qp_pcm_stream_open(&recording->stream, file, problem);

	recording->rate = recording->stream.rate;
	recording->channels = recording->stream.channels;
	return opened;
}

static bool open_resampler(struct qp_recording *recording, struct qplug_error *problem)
{
	static const char *const names[] = { SOXR_FUNCTIONS(QP_NAME_OF) NULL };

	if (recording->rate < MIN_RATE || recording->rate > MAX_RATE)
		return qp_refuse(problem, "the sound's rate is %u Hz, and the limits are %d to %d",
		                 recording->rate, MIN_RATE, MAX_RATE);
	if (!qp_load_library("libsoxr.so.0", names, &recording->soxr, "give sound at 16 kHz",
	                     problem))
		return false;
	recording->resampler = recording->soxr.soxr_create(recording->rate, QPLUG_SOUND_RATE, 1,
	                                                   NULL, NULL, NULL, NULL);
	return recording->resampler || qp_lacks_memory(problem);
}

bool qp_recording_open(struct qp_recording **result, struct qp_record_file *file, bool is_stream,
                       struct qplug_error *problem)
{
	struct qp_recording *recording = *result = calloc(1, sizeof *recording);

	if (!recording)
		return qp_lacks_memory(problem);
	return (is_stream ? open_stream(recording, file, problem)
	                  : open_file(recording, file->fd, problem)) &&
	       (recording->rate == QPLUG_SOUND_RATE || open_resampler(recording, problem));
}

void qp_recording_close(struct qp_recording *recording)
{
	if (recording && recording->file)
		recording->sndfile.sf_close(recording->file);
	if (recording && recording->resampler)
		recording->soxr.soxr_delete(recording->resampler);
	free(recording);
}

/* Leaves `count` values in `decoded`: the mean of the channels. */
static bool decode(struct qp_recording *recording, size_t *count, struct qplug_error *problem)
{
	const size_t channels = recording->channels;
	/* At most half a chunk comes out for each that goes in, so the resampler never falls
	 * behind. */
	const size_t room =
		MIN(CHUNK / channels, (size_t)recording->rate * (CHUNK / 2) / QPLUG_SOUND_RATE);
	float *values = recording->decoded;

	if (recording->file) {
		*count = (size_t)recording->sndfile.sf_readf_float(recording->file, values,
		                                                   (sf_count_t)room);
		if (*count == 0 && recording->sndfile.sf_error(recording->file))
			return cannot_decode(recording, problem);
	} else if (!qp_pcm_stream_read(&recording->stream, values, room, count, problem)) {
		return false;
	}
	recording->frames += (int64_t)*count;
	recording->ended = *count == 0;
	if (recording->ended && recording->frames < recording->promised_frames)
		return qp_refuse(problem, "the sound is cut short; copy or save it again");

	for (size_t i = 0; channels > 1 && i < *count; i++) {
		double sum = 0;

		for (size_t c = 0; c < channels; c++)
			sum += values[i * channels + c];
		values[i] = (float)(sum / (double)channels);
	}
	return true;
}

/* Rounds and clips. False if a value is no number. */
static bool round_values(const float *restrict values, int16_t *restrict pcm, size_t count)
{
	int bad = 0;

	for (size_t i = 0; i < count; i++) {
		const float raised = values[i] * 32768 + 32768.5F;
		const float above = raised > 0 ? raised : 0;

		bad |= isnan(raised);
		pcm[i] = (int16_t)((int32_t)(above < UINT16_MAX ? above : UINT16_MAX) - 32768);
	}
	return !bad;
}

bool qp_recording_read(struct qp_recording *recording, struct qplug_pcm *pcm,
                       struct qplug_error *problem)
{
	size_t count;

	do {
		count = 0;
		if (!recording->ended && !decode(recording, &count, problem))
			return false;
		if (recording->resampler &&
		    recording->soxr.soxr_process(recording->resampler,
		                                 recording->ended ? NULL : recording->decoded,
		                                 count, NULL, recording->resampled, CHUNK, &count))
			return qp_lacks_memory(problem);
	} while (count == 0 && !recording->ended);

	*pcm = (struct qplug_pcm){ recording->pcm, count };
	return round_values(recording->resampler ? recording->resampled : recording->decoded,
	                    recording->pcm, count) ||
	       qp_refuse(problem, "the sound holds NaN; save it again");
}
