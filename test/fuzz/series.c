/* A sensor table, or a WAV stream. The first byte says which, and for what model. */
#include "test/media/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;

	const bool is_sound = *data & 0x40;
	const uint32_t columns = is_sound ? QPLUG_SOUND_CHANNELS : 1 + (*data & 3);
	const struct qplug_sound sound = { .step_ms = 1 + *data % QPLUG_MAX_SOUND_STEP_MS };
	const struct qplug_tensor input = { .rank = 2,
		                            .shape = { 2, columns },
		                            .scale = 0.1F,
		                            .elements = 2UL * columns,
		                            .bytes = 2UL * columns };
	const struct qplug_model_info model = { "model", .input_count = 1, .inputs = &input,
		                                .sound = is_sound ? &sound : NULL };
	const struct qplug_source_options options = { .hop = *data >> 2 & 3 };
	const struct qp_reading reading = { &options, { &model }, .model_count = 1 };
	struct qplug_error problem;

	read_all(is_sound ? &qp_medium_pcm : &qp_medium_tables, reading, data + 1, size - 1, NULL,
	         NULL, &problem);
	return 0;
}
