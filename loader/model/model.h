#ifndef QP_LOADER_MODEL_MODEL_H
#define QP_LOADER_MODEL_MODEL_H

#include "loader/base/blocks.h"
#include "loader/library/library.h"

/* One dispatch of a sample's way through the steps or stages. */
struct qp_pass {
	size_t ordinal;
	const uint32_t *constants;
	size_t constant_count;
	uint32_t workgroups; /* when the threads share the sample */
};

struct qplug_model {
	atomic_uint holds;
	struct qplug_library *library;
	const struct qplug_model_info *info;
	const char *isa;
	struct qp_blocks scratch; /* each enough for all the threads */

	size_t infer; /* its ordinal, if fused */
	size_t reset; /* its ordinal, if there is state */
	struct qp_pass *passes;
	size_t pass_count;
	size_t shared_until;       /* one past the last pass with several workgroups, or 0 */
	size_t least_shared_batch; /* fewer samples are not worth waking threads for */
};

/* One more qplug_model_close() is now needed. */
struct qplug_model *qp_model_hold(struct qplug_model *model);

/* The room for one sample of each tensor, and buffers laid over it. Gives the end of the last. */
size_t qp_sample_bytes(const struct qplug_tensor *tensors, size_t count);
char *qp_sample_buffers(const struct qplug_tensor *tensors, size_t count, char *memory,
                        struct qplug_buffer *buffers);

#endif
