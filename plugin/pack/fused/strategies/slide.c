/* A window of state that moves in place of its bytes. */
#include "plugin/kernels/tuned/slide.h"
#include "plugin/pack/fused/step.h"
#include "plugin/pack/passes/passes.h"

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	return qp_slide_bytes(graph, layers) > 0;
}

/* The layout counts on this strategy, so no other may be cheaper. */
static double cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	(void)step;
	(void)traits;
	return 0;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const int32_t bytes = qp_slide_bytes(step->graph, step->layer);

	(void)traits;
	*(struct qp_tuned_slide *)call->parameters = (struct qp_tuned_slide){
		.bytes = bytes,
		.kept = (int32_t)qp_step_tensor(step, QP_RESULT)->bytes - bytes,
		.laps = step->placements[QP_RESULT]->laps,
	};
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_slide, QP_TUNED_SLIDE_FIELDS);

const struct qp_strategy qp_slide_strategy = {
	.name = "slide",
	.header = "slide.h",
	.parameters = &parameters,
	.match = match,
	.cycles = cycles,
	.plan = plan,
};
