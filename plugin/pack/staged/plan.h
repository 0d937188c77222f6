/* Which stages a model has, and where each finds its tensors. */
#ifndef QP_STAGED_PLAN_H
#define QP_STAGED_PLAN_H

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/constants.h"

#define QP_IN_CONSTANTS (-1)

enum qp_stage_role {
	QP_ROLE_PAD,
	QP_ROLE_ACCUMULATE,
	QP_ROLE_ACCUMULATE_DEPTHWISE,
	QP_ROLE_REQUANTIZE,
	QP_ROLE_COLUMN_SUMS,
	QP_ROLE_PRODUCT,
	QP_ROLE_POOL_SUM,
	QP_ROLE_DIVIDE,
	QP_ROLE_MAXIMUM,
	QP_ROLE_EXPONENTIAL_SUM,
	QP_ROLE_NORMALIZE,
	QP_ROLE_WHOLE,
};

struct qp_staged_tensor {
	struct qp_tensor tensor;
	/* Its index in the model, or QP_NO_TENSOR. */
	int index;
	/* A binding or QP_IN_CONSTANTS, and the place in that. */
	int binding;
	size_t offset;
	/* The stages that use it; `last` is -1 if none does. */
	int first, last;
};

/* One call of a kernel. A stage has one, or several if its role is QP_ROLE_WHOLE. */
struct qp_stage_call {
	int stage;
	enum qp_stage_role role;
	const struct qp_layer *layer;
	/* NULL after the last. */
	struct qp_staged_tensor *inputs[QP_MAX_LAYER_OPERANDS], *outputs[QP_MAX_LAYER_OPERANDS];
};

struct qp_stage_plan {
	struct qp_stage_call *calls;
	int call_count;
	/* The state, if there is any, is the next binding. */
	int scratch_binding;
	size_t scratch_bytes, state_bytes;
	/* The model's tensors come first. */
	struct qp_staged_tensor *const *tensors;
};

/* Adds the weights and the constant tensors to `constants`. */
bool qp_stages_plan(const struct qp_graph *graph, struct qp_stage_plan *plan,
                    struct qp_constants *constants, struct qp_arena *memory,
                    struct qp_problems *problems);

#endif
