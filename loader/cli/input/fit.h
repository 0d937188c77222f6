/* Whether raw samples, or an array, suit all the models of a source. */
#ifndef QP_CLI_INPUT_FIT_H
#define QP_CLI_INPUT_FIT_H

#include "loader/cli/input/npy.h"

#include <qplug/qplug.h>

/* A copy of a model's inputs, without their names, that outlives the model. */
struct qp_signature {
	struct qplug_tensor *inputs; /* the caller frees them */
	size_t input_count;
};

struct qp_signature qp_signature_of(const struct qplug_model_info *info);
bool qp_reads_alike(const struct qp_signature *signature, const struct qplug_tensor *inputs,
                    size_t input_count);
bool qp_all_take_raw(const struct qp_signature *models, size_t count, struct qp_problem *problem);
/* Gives the number of samples in the array. */
bool qp_all_take_array(const struct qp_signature *models, size_t count, const struct qp_npy *npy,
                       uint64_t *samples, struct qp_problem *problem);

#endif
