/* From a model to a plugin that has passed its trial. Only for a process with one thread. */
#ifndef QP_CLI_MODELS_BUILD_H
#define QP_CLI_MODELS_BUILD_H

#include "loader/cli/models/options.h"

/* Starts as { 0 }. Release `packed`. */
struct qp_built_plugin {
	struct qp_packed packed;
	/* The trial could not be started, and a note has said so. */
	bool unchecked;
};

/* Prints all lines but the last, which goes to `error`. Each starts with `path`, unless NULL. */
enum qplug_status qp_refuse_model(const char *path, struct qp_problems *problems,
                                  struct qplug_error *error);

/*
 * Packs, and tries the result on each of its paths that this machine has. `announcement`, if any,
 * is printed once the model has proved fit to pack. The notes are left to the caller.
 */
enum qplug_status qp_build_plugin(const struct qp_model_file *model,
                                  const struct qp_model_options *options, const char *announcement,
                                  struct qp_built_plugin *built, struct qplug_error *error);

#endif
