#include "plugin/pack/manifest/sound.h"

#include <internal/text_file.h>
#include <jansson.h>
#include <math.h>

#include "plugin/pack/support/files.h"
#include "plugin/pack/support/problems.h"

enum {
	MAX_FILE_BYTES = 1 << 20,
	/* Of micro_speech, and of version 1 of microWakeWord, whose files do not state it. */
	USUAL_STEP_MS = 20,
};

/* The real value of one step of a feature. */
#define FEATURE_SCALE (26.0F / 256)

static bool read_wake_word(struct qplug_sound *sound, size_t frames, json_t *json, const char *path,
                           const struct qp_manifest_source *source)
{
	const json_int_t version = json_integer_value(json_object_get(json, "version"));
	json_int_t step = USUAL_STEP_MS, window = 0;
	const char *word = NULL;
	json_error_t error;
	double cutoff = 0;

	if (version != 1 && version != 2)
		return qp_problem(source->problems,
		                  "%s: not a microWakeWord file, whose `version` is 1 or 2", path);
	if (json_unpack_ex(json, &error, 0, "{s:s, s:{s:F, s:I}}", "wake_word", &word, "micro",
	                   "probability_cutoff", &cutoff,
	                   version == 1 ? "sliding_window_average_size" : "sliding_window_size",
	                   &window) ||
	    (version == 2 &&
	     json_unpack_ex(json, &error, 0, "{s:{s:I}}", "micro", "feature_step_size", &step)))
		return qp_problem(source->problems, "%s: not a whole microWakeWord file: %s", path,
		                  error.text);
	if (cutoff < 0 || cutoff > 1 || step < 1 || step > QPLUG_MAX_SOUND_STEP_MS || window < 1 ||
	    window > QPLUG_MAX_WAKE_WINDOW)
		return qp_problem(source->problems,
		                  "%s: the cutoff must be 0 to 1, the step 1 to %d ms, and the "
		                  "window 1 to %d",
		                  path, QPLUG_MAX_SOUND_STEP_MS, QPLUG_MAX_WAKE_WINDOW);
	if (version == 1 && frames > 1)
		qp_problem(source->notes,
		           "%s is for version 1 of microWakeWord, whose models take one frame at a "
		           "time, but this one takes %zu frames; check that the file is its own",
		           path, frames);
	sound->step_ms = (uint32_t)step;
	sound->wake_word = qp_format(source->memory, "%s", word);
	sound->cutoff = (float)cutoff;
	sound->window = (uint32_t)window;
	return true;
}

static bool read_file(struct qplug_sound *sound, size_t frames, const char *path,
                      const struct qp_manifest_source *source)
{
	size_t bytes;
	const char *data = qp_read_whole(path, MAX_FILE_BYTES, &bytes, source->memory);

	if (!data)
		return qp_problem(
			source->problems,
			"%s: %m; --sound takes micro-speech, or a microWakeWord JSON file "
			"of up to 1 MiB",
			path);

	const struct qp_decoded_text file = qp_text_file_decode(data, bytes);

	if (!file.text)
		return qp_problem(source->problems, "%s: %s", path, file.problem);

	json_error_t error;
	json_t *json = json_loads(file.text, JSON_REJECT_DUPLICATES, &error);
	const bool good = json ? read_wake_word(sound, frames, json, path, source)
	                       : qp_problem(source->problems, "%s: line %d is not JSON: %s", path,
	                                    error.line, error.text);

	json_decref(json);
	free(file.text);
	return good;
}

/* Whole frames, flat or with the channels along the last axis that is longer than 1. */
static bool takes_frames(const struct qplug_tensor *input)
{
	uint32_t axes = 0, last = 1;

	for (uint32_t i = 0; i < input->rank; i++) {
		axes += input->shape[i] > 1;
		last = input->shape[i] > 1 ? input->shape[i] : last;
	}
	return (input->type == QPLUG_INT8 || input->type == QPLUG_FLOAT32) &&
	       (axes == 1 ? last % QPLUG_SOUND_CHANNELS == 0
	                  : axes == 2 && last == QPLUG_SOUND_CHANNELS);
}

bool qp_sound_describe(struct qplug_model_info *info, const char *setting,
                       const struct qp_manifest_source *source)
{
	struct qplug_sound *sound = qp_allocate(source->memory, 1, sizeof(*sound));
	const struct qplug_tensor *input = info->inputs;

	sound->step_ms = USUAL_STEP_MS;
	if (strcmp(setting, "micro-speech") == 0)
		sound->front_end = QPLUG_FRONT_END_SIGNAL;
	else if (!read_file(sound, input->elements / QPLUG_SOUND_CHANNELS, setting, source))
		return false;
	if (info->input_count != 1 || !takes_frames(input))
		return qp_problem(
			source->problems,
			"--sound gives frames of %d int8 or float32 features, and the model's "
			"input is something else; leave out --sound, and give it tensors",
			QPLUG_SOUND_CHANNELS);
	/* A wake word's file vouches for its model, which ESPHome feeds whatever its scale. A float
	 * input shows no range. */
	if (!sound->wake_word && input->type == QPLUG_INT8 &&
	    (input->zero_point != INT8_MIN || fabsf(input->scale / FEATURE_SCALE - 1) > 0.2F))
		return qp_problem(source->problems,
		                  "--sound gives features from 0 to 26, but the input holds "
		                  "%.3g..%.3g, so the model was trained with another front end",
		                  (float)(INT8_MIN - input->zero_point) * input->scale,
		                  (float)(INT8_MAX - input->zero_point) * input->scale);
	if (sound->wake_word && (info->output_count != 1 || info->outputs->elements != 1))
		return qp_problem(source->problems,
		                  "%s describes a wake word, but the model does not give one score",
		                  setting);
	info->sound = sound;
	info->picture = NULL;
	info->no_picture = "it takes sound";
	return true;
}
