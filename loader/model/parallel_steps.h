/* Several threads taking one sample through a model's steps. */
#ifndef QP_LOADER_MODEL_PARALLEL_STEPS_H
#define QP_LOADER_MODEL_PARALLEL_STEPS_H

#include "loader/model/model.h"

/* `bindings` is a dispatch with all but its grid. The pool's threads sleep again afterwards. */
enum qplug_status qp_run_steps_in_parallel(const struct qplug_model *model, struct qp_threads *pool,
                                           const struct qplug_abi_dispatch *bindings,
                                           struct qplug_error *error);

#endif
