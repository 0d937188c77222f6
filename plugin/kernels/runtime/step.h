/* All that a step sees of the plugin around it. The staged form's stages are called as steps too.
 */
#ifndef QP_RUNTIME_STEP_H
#define QP_RUNTIME_STEP_H

#include <stddef.h>
#include <stdint.h>

/* Of scratch, and of every entry in the constant data. */
#define QP_ALIGNMENT 64

static inline size_t qp_align(size_t bytes)
{
	return (bytes + QP_ALIGNMENT - 1) / QP_ALIGNMENT * QP_ALIGNMENT;
}

/* `infer` runs this many samples at once, in a plugin that has steps for a batch. */
#define QP_BATCH_SAMPLES 16

#define QP_HIDDEN __attribute__((visibility("hidden")))

struct qp_step_io {
	/* One sample: the inputs, then the outputs, at any alignment. */
	uint8_t *const *bindings;
	uint8_t *scratch;
	/* At any alignment, or NULL if the model has none. */
	uint8_t *state;
	/* This call does share `part` of `parts` of the rows. There may be more parts than rows. */
	int part, parts;
	/* A stage's push constants, already checked. */
	const uint32_t *constants;
};

/*
 * A window in the state slides along its buffer, and starts over after `laps` moves, a power of
 * two. The word before the buffer counts them.
 */
static inline uint32_t qp_lap(const uint8_t *buffer, uint32_t laps)
{
	uint32_t lap;

	__builtin_memcpy(&lap, buffer - sizeof(lap), sizeof(lap));
	return lap & (laps - 1);
}

typedef void qp_step_function(const struct qp_step_io *io);

extern QP_HIDDEN _Alignas(QP_ALIGNMENT) const uint8_t qp_constants[];

#endif
