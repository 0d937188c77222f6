/* What describes a plugin. include/internal/manifest_keys.h turns it into JSON. */
#ifndef QP_MANIFEST_MANIFEST_H
#define QP_MANIFEST_MANIFEST_H

#include <internal/manifest_writer.h>

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/paths.h"
#include "plugin/pack/program/program.h"

/* Sets what the model and the options settle, and fails if they disagree. */
bool qp_manifest_begin(struct qp_manifest *manifest, const struct qp_graph *graph,
                       const struct qp_pack_options *options, struct qp_arena *memory,
                       struct qp_problems *notes, struct qp_problems *problems);

/* Adds what the form made, and the two self-checks. Returns new JSON, or NULL if it is too long. */
json_t *qp_manifest_finish(struct qp_manifest manifest, const struct qp_graph *graph,
                           const struct qp_paths *paths, const struct qp_program *program,
                           struct qp_problems *problems);

#endif
