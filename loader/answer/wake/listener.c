/* A wake word fires as in ESPHome's micro_wake_word, which works in levels from 0 to 255. */
#include "loader/answer/scores.h"

enum {
	TOP_LEVEL = 255,
	PAUSE_FRAMES = 100,
};

static uint8_t level_of(const struct qplug_tensor *output, const void *data)
{
	if (output->bytes == 1)
		return (uint8_t)(qplug_integer_load(output->type, data, 0) -
		                 qplug_type_traits(output->type)->least);
	return (uint8_t)lround(TOP_LEVEL * fmin(fmax(qplug_tensor_value(output, data, 0), 0), 1));
}

/* The level of that many samples ago. */
static uint32_t earlier(const struct qplug_listener *listener, uint64_t age)
{
	return age < listener->heard
	               ? listener->levels[(listener->heard - 1 - age) % QPLUG_MAX_WAKE_WINDOW]
	               : 0;
}

bool qplug_listen(struct qplug_listener *listener, const struct qplug_model_info *info,
                  const struct qplug_buffer *outputs)
{
	const struct qplug_sound *sound = info->sound;

	if (!sound || !sound->wake_word)
		return false;

	/* The margin undoes the cutoff's rounding to a float. */
	const double cutoff =
		floor(TOP_LEVEL * qp_threshold_or(listener->threshold, sound->cutoff) + 1e-4);
	const uint32_t frames = (uint32_t)(info->inputs->elements / QPLUG_SOUND_CHANNELS);
	const uint32_t previous = earlier(listener, 0),
		       level = level_of(info->outputs, outputs->data);
	/* The pause runs only while the latest score is low, and a sample's last frame renews that.
	 */
	const uint32_t calm = (previous < cutoff ? frames - 1 : 0) + (level < cutoff);
	uint32_t sum = 0;

	listener->levels[listener->heard++ % QPLUG_MAX_WAKE_WINDOW] = (uint8_t)level;
	listener->pause -= calm < listener->pause ? calm : listener->pause;
	for (uint32_t age = 0; age < sound->window; age++)
		sum += earlier(listener, age);
	listener->score = (double)sum / (TOP_LEVEL * sound->window);
	if (listener->pause || sum <= cutoff * sound->window)
		return false;
	listener->heard = 0;
	listener->pause = PAUSE_FRAMES;
	return true;
}
