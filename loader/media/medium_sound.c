/*
 * Each model hears a recording through its own front end. A record is a moment at which at least
 * one of them has a sample: a struct sound_record, and then each model's input.
 */
#include "loader/media/medium.h"
#include "loader/media/sound/recording.h"
#include "loader/media/suffix.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

struct sound_record {
	double time;
	uint8_t absent;
};

struct sound_file {
	struct qp_recording *recording;
	bool heard, ended;
	struct listener {
		struct qplug_front_end *front_end;
		struct qplug_pcm unheard;
		const void *sample; /* the next, if it is known */
	} listeners[QPLUG_SOURCE_MAX_MODELS];
};

static enum qp_match match(const uint8_t *head, const char **format)
{
	*format = qp_sound_format_of(head);
	return *format ? QP_MATCH_STRONG : QP_MATCH_NONE;
}

static bool is_named(const char *path)
{
	return qp_has_suffix(path, ".wav") || qp_has_suffix(path, ".flac") ||
	       qp_has_suffix(path, ".ogg") || qp_has_suffix(path, ".opus");
}

static bool is_clutter(const struct qplug_model_info *model)
{
	return model->picture;
}

static bool hear_alike(const struct qplug_model_info *one, const struct qplug_model_info *other)
{
	return one->sound && other->sound && one->sound->front_end == other->sound->front_end &&
	       one->sound->step_ms == other->sound->step_ms &&
	       one->inputs->elements == other->inputs->elements &&
	       !(one->state_bytes || one->sound->wake_word) ==
	               !(other->state_bytes || other->sound->wake_word);
}

static const char *misfit(const struct qplug_model_info *version,
                          const struct qplug_model_info *first)
{
	return hear_alike(version, first) && version->inputs->type == first->inputs->type
	               ? NULL
	               : "the plugin was swapped for one with another front end";
}

static bool start_listening(struct qp_reading *reading, bool is_stream, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;
	struct sound_file *file = reading->state = calloc(1, sizeof *file);

	if (!file)
		return qp_lacks_memory(problem);
	records->expected = QP_RECORDS_UNTIL_END;
	records->record_bytes = sizeof(struct sound_record);
	for (size_t m = 0; m < reading->model_count; m++) {
		if (qplug_front_end_open(reading->models[m], reading->options->hop,
		                         &file->listeners[m].front_end, problem))
			return false;
		if (!reading->options->uneven &&
		    !hear_alike(reading->models[m], reading->models[0]))
			return qp_refuse(problem, "the plugins take sound at different paces, so "
			                          "their samples do not pair up");
		records->record_bytes += reading->models[m]->inputs->bytes;
	}
	return qp_recording_open(&file->recording, records, is_stream, problem);
}

static bool start_file(struct qp_reading *reading, struct qplug_error *problem)
{
	return start_listening(reading, false, problem);
}

static void release(void *state)
{
	struct sound_file *file = state;

	for (size_t m = 0; m < QPLUG_SOURCE_MAX_MODELS; m++)
		qplug_front_end_close(file->listeners[m].front_end);
	qp_recording_close(file->recording);
	free(file);
}

/* When the earliest sample ends, among those that the sound at hand completes; or infinity. */
static double next_moment(struct sound_file *file, size_t model_count)
{
	double time = INFINITY;

	for (struct listener *each = file->listeners; each < file->listeners + model_count;
	     each++) {
		if (!each->sample)
			each->sample =
				file->ended ? qplug_front_end_pad(each->front_end)
					    : qplug_front_end_next(each->front_end, &each->unheard);
		if (each->sample)
			time = MIN(time, qplug_front_end_time(each->front_end));
	}
	return time;
}

static void write_record(const struct qp_reading *reading, double time, uint8_t *record)
{
	struct sound_file *file = reading->state;
	struct sound_record head = { .time = time };
	uint8_t *input = record + sizeof head;

	for (size_t m = 0; m < reading->model_count; m++) {
		struct listener *listener = &file->listeners[m];
		const size_t bytes = reading->models[m]->inputs->bytes;

		if (listener->sample && qplug_front_end_time(listener->front_end) == time) {
			memcpy(input, listener->sample, bytes);
			listener->sample = NULL;
		} else {
			memset(input, 0, bytes);
			head.absent |= 1U << m;
		}
		input += bytes;
	}
	memcpy(record, &head, sizeof head);
}

static bool read_more(struct sound_file *file, const struct qp_record_file *records,
                      struct qplug_error *problem)
{
	struct qplug_pcm pcm;

	if (!qp_recording_read(file->recording, &pcm, problem))
		return false;
	for (size_t m = 0; m < QPLUG_SOURCE_MAX_MODELS; m++)
		file->listeners[m].unheard = pcm;
	file->ended = pcm.count == 0;
	file->heard |= pcm.count > 0;
	return file->heard || records->stopped || qp_refuse(problem, "it holds no sound");
}

static bool read_samples(struct qp_reading *reading, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;
	struct sound_file *file = reading->state;

	records->first += records->count;
	records->count = 0;
	while (records->count < records->capacity && !records->stopped) {
		const double time = next_moment(file, reading->model_count);

		if (isfinite(time))
			write_record(reading, time,
			             records->buffer + records->count++ * records->record_bytes);
		else if (file->ended || (records->live && records->count > 0))
			break;
		else if (!read_more(file, records, problem))
			return false;
	}
	return true;
}

static void describe(const uint8_t *record, struct qplug_sample *sample)
{
	struct sound_record head;

	memcpy(&head, record, sizeof head);
	sample->timed = true;
	sample->time = head.time;
	sample->absent = head.absent;
}

static bool convert(const struct qp_conversion *conversion)
{
	const uint8_t *next = conversion->record + sizeof(struct sound_record);

	for (size_t m = 0; m < conversion->reading->model_count; m++) {
		memcpy(conversion->inputs[m][0].data, next, conversion->inputs[m][0].bytes);
		next += conversion->inputs[m][0].bytes;
	}
	return true;
}

/* Files and streams differ only in how they are known and opened. */
#define AS_SOUND                                                                                   \
	.plural = "sound", .read = read_samples, .describe = describe, .release = release,         \
	.misfit = misfit, .convert = convert, .only_copies = true

const struct qp_medium qp_medium_sound = {
	.match = match,
	.is_named = is_named,
	.is_clutter = is_clutter,
	.start = start_file,
	AS_SOUND,
};

static bool is_named_pcm(const char *path)
{
	return qp_has_suffix(path, ".pcm") || qp_has_suffix(path, ".raw");
}

static bool has_no_front_end(const struct qplug_model_info *model)
{
	return !model->sound;
}

static bool claims_stream(struct qp_reading *reading)
{
	return reading->models[0]->sound || reading->models[reading->model_count - 1]->sound;
}

static bool start_stream(struct qp_reading *reading, struct qplug_error *problem)
{
	const struct qp_record_file *records = &reading->records;

	if (!qp_records_look_ahead(&reading->records, QP_HEAD_BYTES, problem))
		return false;

	const char *format =
		records->ahead_bytes < QP_HEAD_BYTES ? NULL : qp_sound_format_of(records->ahead);

	if (format && strcmp(format, "WAV"))
		return qp_refuse(problem,
		                 "this is %s data, expected WAV or raw PCM; give it as a file",
		                 format);
	return start_listening(reading, true, problem);
}

const struct qp_medium qp_medium_pcm = {
	.is_named = is_named_pcm,
	.is_clutter = has_no_front_end,
	.claims_stream = claims_stream,
	.start = start_stream,
	AS_SOUND,
};
