#include "loader/media/sound/pcm_stream.h"

#include "loader/media/byte_order.h"

#include <sys/param.h>

enum {
	MAX_CHANNELS = 1024,
	MAX_HEADER_BYTES = 1 << 20,
	/* A recorder that cannot know the length states 0, or about 2 or 4 GiB. */
	UNKNOWN_LENGTH = 0x7ff00000,
	WAV_INTEGERS = 1,
	WAV_FLOATS = 3,
	WAV_EXTENSIBLE = 0xfffe,
};

/* Keeps the first `room` of the next `bytes`. */
static bool take(struct qp_record_file *file, size_t bytes, uint8_t *kept, size_t room,
                 struct qplug_error *problem)
{
	while (bytes > 0) {
		const size_t part = MIN(bytes, QP_AHEAD_BYTES);

		if (!qp_records_look_ahead(file, part, problem))
			return false;
		if (file->ahead_bytes < part)
			return qp_refuse(problem, "the WAV header is cut short");
		memcpy(kept, file->ahead, MIN(part, room));
		qp_records_pass(file, part);
		bytes -= part;
		room = 0;
	}
	return true;
}

static bool read_format(struct qp_pcm_stream *stream, const uint8_t *format,
                        struct qplug_error *problem)
{
	const uint32_t tag = qp_little_endian(
		format + (qp_little_endian(format, 2) == WAV_EXTENSIBLE ? 24 : 0), 2);
	const uint32_t frame_bytes = qp_little_endian(format + 12, 2);

	stream->channels = qp_little_endian(format + 2, 2);
	stream->rate = qp_little_endian(format + 4, 4);
	if (stream->channels < 1 || stream->channels > MAX_CHANNELS)
		return qp_refuse(problem, "the sound has %u channels, and the limits are 1 to %d",
		                 stream->channels, MAX_CHANNELS);
	stream->value_bytes = frame_bytes / stream->channels;
	stream->is_float = tag == WAV_FLOATS;
	/* ALSA's S24_LE has 24 bits at the low end of 32, where WAV would have them at the top. */
	if ((stream->is_float ? stream->value_bytes == 4 : tag == WAV_INTEGERS) &&
	    stream->value_bytes >= 1 && stream->value_bytes <= 4 &&
	    frame_bytes == stream->channels * ((qp_little_endian(format + 14, 2) + 7) / 8))
		return true;
	return qp_refuse(problem, "a WAV stream must hold integers of 8 to 32 bits, or float32; "
	                          "record it as S16_LE, or give it as a file");
}

static bool read_header(struct qp_pcm_stream *stream, struct qplug_error *problem)
{
	uint8_t chunk[8] = { 0 }, format[26] = { 0 };

	qp_records_pass(stream->file, 12);
	for (uint64_t total = 0; take(stream->file, 8, chunk, 8, problem);) {
		const uint64_t bytes = qp_little_endian(chunk + 4, 4);

		if (memcmp(chunk, "data", 4) == 0) {
			if (bytes > 0 && bytes < UNKNOWN_LENGTH)
				stream->remaining_bytes = bytes;
			return read_format(stream, format, problem);
		}
		total += 8 + bytes;
		if (total > MAX_HEADER_BYTES)
			return qp_refuse(problem, "the WAV header passes the limit of %d bytes",
			                 MAX_HEADER_BYTES);
		if (!take(stream->file, bytes + bytes % 2, format,
		          memcmp(chunk, "fmt ", 4) ? 0 : sizeof format, problem))
			break;
	}
	return false;
}

bool qp_pcm_stream_open(struct qp_pcm_stream *stream, struct qp_record_file *file,
                        struct qplug_error *problem)
{
	*stream = (struct qp_pcm_stream){ file, QPLUG_SOUND_RATE, 1, 2, false, UINT64_MAX };
	if (!qp_records_look_ahead(file, 12, problem))
		return false;
	if (file->ahead_bytes < 12 || memcmp(file->ahead + 8, "WAVE", 4))
		return true;
	if (memcmp(file->ahead, "RIFX", 4) == 0)
		return qp_refuse(problem, "this WAV stream is big-endian; give it as a file");
	return read_header(stream, problem);
}

/* Integers are moved to the top of 32 bits. Only those of 8 bits are unsigned. */
static inline void widen(const uint8_t *bytes, size_t value_bytes, float *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t top = 0;

		memcpy(&top, bytes + i * value_bytes, value_bytes);
		top <<= 32 - 8 * value_bytes;
		values[i] = (float)(int32_t)(value_bytes == 1 ? top ^ 1U << 31 : top) * 0x1p-31F;
	}
}

bool qp_pcm_stream_read(struct qp_pcm_stream *stream, float *values, size_t room, size_t *frames,
                        struct qplug_error *problem)
{
	struct qp_record_file *file = stream->file;
	const size_t frame_bytes = (size_t)stream->channels * stream->value_bytes;

	*frames = 0;
	if (stream->remaining_bytes < frame_bytes)
		return true;
	if (!qp_records_look_ahead(file, frame_bytes, problem))
		return false;
	*frames = MIN(room, MIN(file->ahead_bytes, stream->remaining_bytes) / frame_bytes);

	const size_t count = *frames * stream->channels;

	if (stream->is_float)
		memcpy(values, file->ahead, count * sizeof *values);
	else if (stream->value_bytes == 2) /* The usual size gets a loop of its own. */
		widen(file->ahead, 2, values, count);
	else
		widen(file->ahead, stream->value_bytes, values, count);
	qp_records_pass(file, *frames * frame_bytes);
	stream->remaining_bytes -= *frames * frame_bytes;
	return true;
}
