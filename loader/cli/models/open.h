/* A model wherever a plugin goes. */
#ifndef QP_CLI_MODELS_OPEN_H
#define QP_CLI_MODELS_OPEN_H

#include "loader/cli/models/options.h"

/* Whether the file is a .tflite or C source. Its name decides only if its contents cannot. */
bool qp_is_model(const char *path);
/* Says that this build has no packer, and returns the status for that. */
enum qplug_status qp_lacks_packer(const char *path, struct qplug_error *error);

/* A usage error if one of `count` paths is no model or plugin, and one of the inputs is. */
void qp_check_order(const struct argp_state *state, const char *const *paths, size_t count,
                    const struct qplug_source_options *source);
/* A usage error if no path can use the options, or if they look like a set for each path. */
void qp_check_model_options(const struct argp_state *state, const struct qp_model_options *options,
                            const char *const *paths, size_t count);

/*
 * Opens a plugin or, for a model, its plugin for this CPU; either way the file is named `path`.
 * Call it before any thread has started. Of several blockers, it prints all but the last.
 */
enum qplug_status qp_open_plugin(const char *path, const struct qp_model_options *options,
                                 struct qplug_file **file, struct qplug_error *error);
/* The same, then qplug_model_load(). */
enum qplug_status qp_open_model(const char *path, const struct qp_model_options *options,
                                const struct qplug_options *load, struct qplug_model **model,
                                struct qplug_error *error);
/* The same for a host, also from its watchers' threads. `options` must outlive it. */
struct qplug_opener qp_host_opener(struct qp_model_options *options);

#endif
