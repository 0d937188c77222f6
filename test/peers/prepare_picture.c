/*
 * Prepares pictures for test_preparation.py. Each comes on standard input as seven 32-bit words
 * (its width, height and channels, the result's, and how to resize) and its pixels.
 */
#include <qplug/qplug.h>
#include <stdio.h>
#include <stdlib.h>

static bool prepare(const uint32_t words[7])
{
	const struct qplug_picture picture = { words[3], words[4], words[5], .resize = words[6] };
	const struct qplug_tensor input = { .type = QPLUG_UINT8 };
	const struct qplug_model_info info = { .inputs = &input, .picture = &picture };
	size_t in_bytes = (size_t)words[0] * words[1] * words[2];
	size_t out_bytes = (size_t)words[3] * words[4] * words[5];
	uint8_t *in = malloc(in_bytes);
	uint8_t *out = malloc(out_bytes);
	const struct qplug_pixels pixels = { in, words[0], words[1], words[2], 0 };
	bool ok = in && out && fread(in, in_bytes, 1, stdin) &&
	          !qplug_picture_prepare(&info, &pixels, out, NULL) &&
	          fwrite(out, out_bytes, 1, stdout);

	free(in);
	free(out);
	return ok;
}

int main(void)
{
	uint32_t words[7];

	while (fread(words, sizeof words, 1, stdin))
		if (!prepare(words) || fflush(stdout))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
