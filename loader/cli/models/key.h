/* The name under which the cache keeps a model's plugin. */
#ifndef QP_CLI_MODELS_KEY_H
#define QP_CLI_MODELS_KEY_H

#include "loader/cli/models/options.h"

#include <internal/sha256.h>

/*
 * A digest of all that decides the plugin. False if an option names a file that cannot be
 * read both for the key and for packing, such as a pipe.
 */
bool qp_cache_key(const struct qp_model_file *model, const struct qp_model_options *options,
                  struct qp_sha256 *key);

#endif
