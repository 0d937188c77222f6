/* Calls on a model with a state of `state_bytes`. NULL stands for a caller that keeps none. */
#ifndef QP_LOADER_MODEL_RUN_H
#define QP_LOADER_MODEL_RUN_H

#include "loader/model/model.h"

enum qplug_status qp_model_reset(struct qplug_model *model, void *state, struct qplug_error *error);
enum qplug_status qp_model_run(struct qplug_model *model, void *state, const struct qplug_io *io,
                               struct qplug_error *error);
enum qplug_status qp_model_trace(struct qplug_model *model, void *state, const struct qplug_io *io,
                                 qplug_observer observer, void *context, struct qplug_error *error);

#endif
