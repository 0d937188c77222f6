/* The JSON that describes a plugin. */
#ifndef QP_PACK_MANIFEST_H
#define QP_PACK_MANIFEST_H

#include "plugin/pack/pack.h"
#include "plugin/pack/paths.h"
#include "plugin/pack/program.h"

/* The keys that the model and the options settle. NULL if they disagree. */
json_t *qp_manifest_begin(const struct qp_graph *graph, const struct qp_pack_options *options,
                          struct qp_problems *notes, struct qp_problems *problems);

/* Adds what the form made, and the two self-checks. Fails if that makes it too long. */
bool qp_manifest_finish(json_t *manifest, const struct qp_graph *graph,
                        const struct qp_paths *paths, const struct qp_program *program,
                        size_t scratch_bytes, struct qp_problems *problems);

/* New values: a list of sizes, and an object with name, type, shape, scale and zero_point. */
json_t *qp_manifest_shape(const struct qp_tensor *tensor);
json_t *qp_manifest_tensor(const struct qp_tensor *tensor, const char *name);

#endif
