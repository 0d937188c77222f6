/* A model's plugin for this CPU, packed only if the cache lacks it. */
#ifndef QP_CLI_MODELS_CACHED_H
#define QP_CLI_MODELS_CACHED_H

#include "loader/cli/models/options.h"

/* Only for a process with one thread. The path may be a pipe's. Prints the packer's notes. */
enum qplug_status qp_cached_plugin(const char *path, const struct qp_model_options *options,
                                   struct qplug_file **plugin, struct qplug_error *error);

#endif
