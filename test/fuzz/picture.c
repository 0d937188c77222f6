/* Any picture file: the BMP and PNM readers, deep samples, and our use of the libraries for the
 * rest. */
#include <qplug/media.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
const char *__lsan_default_suppressions(void); /* NOLINT: the sanitizer's name */

/* libheif loses a few bytes of dav1d's on some damaged AVIF files. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) /* NOLINT */
{
	return "leak:libdav1d";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct qplug_picture input = { .width = 2, .height = 2 };
	const struct qplug_decode_options options = { .draft_for = &input };
	struct qplug_pixels pixels;

	if (!qplug_pixels_decode("picture", data, size, &options, &pixels, NULL) &&
	    pixels.channels != 1 && pixels.channels != 3)
		abort();
	qplug_pixels_free(&pixels);
	return 0;
}
