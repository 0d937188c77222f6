/* A .npy file, and its conversion to a few inputs. */
#include <qplug/media.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qplug_array array;

	if (qplug_array_decode("array", data, size, &array, NULL))
		return 0;
	if ((const uint8_t *)array.data + array.bytes != data + size)
		abort();

	for (unsigned type = 0; qplug_type_traits(type); type++) {
		const struct qplug_tensor input = { .type = type,
			                            .rank = 3,
			                            .shape = { 1, 2, 3 },
			                            .scale = type < QPLUG_INT64 ? 0.1F : 0,
			                            .elements = 6,
			                            .bytes = 6 * qplug_type_bytes(type) };
		uint64_t samples;

		if (qplug_array_samples(&array, &input, &samples, NULL))
			continue;

		/* More samples than bytes must be refused before any is written. */
		uint8_t *tensors = malloc(samples <= size ? samples * input.bytes : 0);

		qplug_array_convert(&array, &input, tensors, NULL, NULL);
		free(tensors);
	}
	return 0;
}
