/* One sample, in the form in which it was read, to each model's tensors. Any thread. */
#ifndef QP_CLI_INPUT_PREPARE_H
#define QP_CLI_INPUT_PREPARE_H

#include "loader/cli/input/npy.h"
#include "loader/cli/input/source.h"

/* Where a batch goes for one model. */
struct qp_target {
	const struct qplug_model_info *info;
	uint8_t **tensors; /* for each input, the samples back to back */
	uint8_t *storage;
	size_t storage_bytes;
};

struct qp_outcome {
	bool good;
	struct qp_problem problem;
	/* An input whose range most of the sample's real values miss, or NULL. */
	const struct qplug_tensor *saturated;
};

struct qp_preparation {
	enum qp_sample_form {
		QP_FORM_PICTURE,
		QP_FORM_FRAME,
		QP_FORM_ARRAY,
		QP_FORM_RAW,
	} form;
	struct qp_frame_format frame;
	struct qp_npy npy;
	const uint8_t *records; /* for all forms but pictures */
	size_t record_bytes;

	struct qp_target targets[QP_SOURCE_MAX_MODELS];
	size_t target_count;
	struct qp_sample *samples;
	struct qp_outcome *outcomes;
};

/* Points `tensors` at room for that many samples. */
void qp_target_reserve(struct qp_target *target, size_t samples);
/* The context is a struct qp_preparation. Fills the sample's tensors and its outcome. */
void qp_prepare_sample(void *context, size_t index);
/* Closes the gap that a bad sample left. The two trade places, so that no path is lost. */
void qp_move_sample(struct qp_preparation *preparation, size_t to, size_t from);

#endif
