/* The model's own tensors, and how they depend on each other, for the manifest. */
#ifndef QP_STAGED_TENSORS_H
#define QP_STAGED_TENSORS_H

#include "plugin/pack/graph/graph.h"

/* Sets the `tensors` of `info`, which then live in `memory`. */
void qp_staged_list_tensors(const struct qp_graph *graph, struct qplug_model_info *info,
                            struct qp_arena *memory);
/*
 * For each of the graph's tensors, its index in the model, or QP_NO_TENSOR. One that lowering added
 * has the index of the first model tensor that is a reshape of it.
 */
const int *qp_staged_indices(const struct qp_graph *graph, struct qp_arena *memory);

#endif
