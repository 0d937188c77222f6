/* Resizing, other than by whole factors. */
#include "plugin/kernels/tuned/resize.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/scales.h"

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_layer *layer = step->layer;
	const struct qp_window w = qp_layer_window(layer);
	const bool floats = layer->kernel == QP_RESIZE_REAL;
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);

	call->weights = qp_resize_taps(step);
	call->shares = w.out.height;
	*(struct qp_tuned_resize *)call->parameters = (struct qp_tuned_resize){
		.images = outer.images,
		.rows = { w.out.height,
		          qp_placement_pitch(step->placements[QP_FIRST],
		                             w.in.width * w.in.channels),
		          outer.rows.out_stride },
		.columns = w.out.width,
		.channels = w.out.channels,
		.mixing = floats                                ? QP_MIX_FLOATS
		          : layer->kernel == QP_RESIZE_BILINEAR ? QP_MIX_INTEGERS
		                                                : QP_MIX_NOTHING,
		.in_xor = qp_encoding(step, traits, QP_FIRST) ^ QP_TO_UNSIGNED,
		.out = qp_plan_output(
			step, traits,
			(struct qp_range){ floats ? INT8_MIN : 0, INT8_MIN, INT8_MAX }),
	};
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	return (layers->kernel == QP_RESIZE_NEAREST || layers->kernel == QP_RESIZE_BILINEAR ||
	        layers->kernel == QP_RESIZE_REAL) &&
	       qp_layer_has_type(graph, layers, QPLUG_INT8);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_resize, QP_TUNED_RESIZE_FIELDS);

const struct qp_strategy qp_resize_strategy = {
	.name = "resize",
	.header = "resize.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_window_allows_gaps,
};
