#include "loader/source/buffers.h"

#include <stdlib.h>
#include <sys/param.h>

bool qp_buffers_reserve(struct qp_buffers *buffers, const struct qplug_tensor *tensors,
                        size_t count, size_t samples)
{
	const size_t alignment = _Alignof(max_align_t);
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += roundup(tensors[i].bytes * samples, alignment);
	if (bytes > buffers->storage_bytes) {
		free(buffers->storage);
		buffers->storage = malloc(bytes);
		buffers->storage_bytes = buffers->storage ? bytes : 0;
		if (!buffers->storage)
			return false;
	}

	uint8_t *next = buffers->storage;

	for (size_t i = 0; i < count; i++) {
		buffers->list[i] = (struct qplug_buffer){ next, tensors[i].bytes * samples };
		next += roundup(buffers->list[i].bytes, alignment);
	}
	return true;
}
