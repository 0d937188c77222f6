/* The elements that an elementwise step or a copy walks, and where they lie in dense tensors. */
#ifndef QP_FUSED_STRATEGIES_BOX_H
#define QP_FUSED_STRATEGIES_BOX_H

#include "plugin/pack/fused/step.h"

/* Views count bytes. To a copy, every byte is an element. */
struct qp_box {
	int32_t shape[QP_MAX_RANK];
	struct qp_view views[QP_ROLE_COUNT];
	int32_t element_bytes[QP_ROLE_COUNT];
};

struct qp_box qp_step_box(const struct qp_step *step);
bool qp_box_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes);

/* Whether a copy's box can be taken as one of bytes. */
bool qp_copies_bytes(const struct qp_graph *graph, const struct qp_layer *layer);

#endif
