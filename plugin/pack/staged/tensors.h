/* The model's own tensors, and how they depend on each other, for the manifest. */
#ifndef QP_STAGED_TENSORS_H
#define QP_STAGED_TENSORS_H

#include "plugin/pack/graph/graph.h"

/* Sets the `tensors` of `info`, which then live in `memory`. */
void qp_staged_list_tensors(const struct qp_graph *graph, struct qplug_model_info *info,
                            struct qp_arena *memory);

#endif
