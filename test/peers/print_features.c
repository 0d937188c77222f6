/* print_features micro|signal STEP_MS: from raw PCM on standard input to the front end's features.
 */
#include <qplug/media.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	const struct qplug_sound sound = { strcmp(argv[1], "signal") == 0 ? QPLUG_FRONT_END_SIGNAL
		                                                          : QPLUG_FRONT_END_MICRO,
		                           .step_ms = (uint32_t)strtoul(argv[2], NULL, 10) };
	const struct qplug_tensor input = { .elements = QPLUG_SOUND_CHANNELS };
	const struct qplug_model_info info = { .inputs = &input, .sound = &sound };
	struct qplug_front_end *front_end;
	int16_t values[4000];
	size_t count;

	if (qplug_front_end_open(&info, 1, &front_end, NULL))
		return EXIT_FAILURE;
	while ((count = fread(values, sizeof *values, sizeof values / sizeof *values, stdin))) {
		struct qplug_pcm pcm = { values, count };

		for (const void *frame; (frame = qplug_front_end_next(front_end, &pcm));)
			fwrite(frame, 1, QPLUG_SOUND_CHANNELS, stdout);
	}
	qplug_front_end_close(front_end);
	return EXIT_SUCCESS;
}
