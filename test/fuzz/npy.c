/* A .npy header, and the conversion of a first sample that fits one of a few inputs. */
#include "loader/cli/input/array.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qp_problem problem;
	struct qp_npy npy;

	if (!qp_npy_parse(data, size, &npy, &problem))
		return 0;
	if (npy.data_offset > size)
		abort();

	for (enum qplug_type type = QPLUG_INT8; type <= QPLUG_FLOAT32; type++) {
		const struct qplug_tensor input = { .type = type,
			                            .rank = 3,
			                            .shape = { 1, 2, 3 },
			                            .scale = type < QPLUG_INT64 ? 0.1F : 0,
			                            .elements = 6,
			                            .bytes = 6 * qplug_type_bytes(type) };
		uint8_t *tensor = malloc(input.bytes);
		uint64_t samples;
		bool saturated;

		if (qp_array_fits(&npy, &input, &samples, &problem) &&
		    size - npy.data_offset >= input.elements * npy.item_bytes)
			qp_array_convert(&npy, data + npy.data_offset, &input, tensor, &saturated,
			                 &problem);
		free(tensor);
	}
	return 0;
}
