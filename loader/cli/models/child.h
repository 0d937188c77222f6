/* Packing in a process of its own, which neither threads nor a lack of memory can trouble. */
#ifndef QP_CLI_MODELS_CHILD_H
#define QP_CLI_MODELS_CHILD_H

#include "loader/cli/models/options.h"

/* As qp_cached_plugin(), from any thread. Gives up once `stop_fd` is readable. */
enum qplug_status qp_pack_in_child(const char *path, const struct qp_model_options *options,
                                   int stop_fd, struct qplug_file **plugin,
                                   struct qplug_error *error);

#endif
