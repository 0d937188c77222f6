/* Room for a batch of a model's inputs or outputs. */
#ifndef QP_SOURCE_BUFFERS_H
#define QP_SOURCE_BUFFERS_H

#include <qplug/qplug.h>

/* Starts zeroed. Free `storage` at the end. */
struct qp_buffers {
	struct qplug_buffer list[QPLUG_ABI_MAX_BINDINGS];
	uint8_t *storage;
	size_t storage_bytes;
};

/* Gives each tensor a buffer for that many samples. False for lack of memory. */
bool qp_buffers_reserve(struct qp_buffers *buffers, const struct qplug_tensor *tensors,
                        size_t count, size_t samples);

/* Points `one` at a single sample within each buffer of a batch. */
static inline void qp_select_sample(struct qplug_buffer *one, const struct qplug_buffer *batch,
                                    const struct qplug_tensor *tensors, size_t count, size_t sample)
{
	for (size_t i = 0; i < count; i++)
		one[i] = (struct qplug_buffer){ (char *)batch[i].data + sample * tensors[i].bytes,
			                        tensors[i].bytes };
}

#endif
