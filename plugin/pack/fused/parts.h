/* Lets tensors lie inside the concatenation that takes them, or the tensor that they are cut from.
 */
#ifndef QP_FUSED_PARTS_H
#define QP_FUSED_PARTS_H

#include "plugin/pack/fused/step.h"

/*
 * Gives such a tensor its `whole`, its offset within that and its gaps, where all its steps allow
 * them. Borders are chosen first. Returns for each step whether it is a copy that is now needless.
 */
const bool *qp_find_parts(struct qp_graph *graph, struct qp_placement *placements,
                          const struct qp_step *steps, int count);

#endif
