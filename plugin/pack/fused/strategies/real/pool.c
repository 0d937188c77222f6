/* Pools, reductions and bilinear resizing of float32. */
#include "plugin/kernels/tuned/real/pool.h"
#include "plugin/pack/fused/strategies/real/chain.h"
#include "plugin/pack/passes/window.h"

/* Its axes must follow on, and a mean must divide by their size. */
static bool is_window(const struct qp_reduce *p)
{
	struct qp_lanes lanes;

	return qp_reduction_lanes(p->shape, p->reduced, &lanes) &&
	       (!p->count || p->count == lanes.depth);
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	const enum qp_kernel_id kernel = layers->kernel;

	(void)traits;
	if (!qp_layer_has_type(graph, layers, QPLUG_FLOAT32) ||
	    !(kernel == QP_REAL_AVERAGE_POOL || kernel == QP_REAL_MAX_POOL ||
	      kernel == QP_RESIZE_REAL || (kernel == QP_REDUCE && is_window(&layers->reduce))))
		return 0;
	return qp_match_chain(graph, layers, count);
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_layer *layer = step->layer;
	const struct qp_window w = qp_layer_window(layer);
	const bool reduces = layer->kernel == QP_REDUCE;
	const enum qp_operation operation = reduces ? layer->reduce.operation
	                                    : layer->kernel == QP_REAL_MAX_POOL ? QP_LARGER
	                                                                        : QP_PLUS;
	struct qp_tuned_real_pool *p = call->parameters;

	(void)traits;
	*p = (struct qp_tuned_real_pool){
		.operation = qp_link_of_operation(operation),
		.start = qp_reduction_start(operation),
		.averages =
			reduces ? layer->reduce.count != 0 : layer->kernel == QP_REAL_AVERAGE_POOL,
		.resizes = layer->kernel == QP_RESIZE_REAL,
		.in = w.in,
		.y = w.y,
		.x = w.x,
		.chain = qp_plan_chain(step),
	};

	const int32_t pitch =
		qp_placement_pitch(step->placements[QP_FIRST], w.in.width * p->chain.run_bytes);

	p->chain.strides[QP_IMAGES][0] = w.batch > 1 ? w.in.height * pitch : 0;
	p->chain.strides[QP_ROWS][0] = pitch;
	p->chain.strides[QP_COLUMNS][0] = p->chain.run_bytes;
	if (p->resizes)
		call->weights = qp_resize_taps(step);
	call->shares = w.batch * w.out.height;
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_pool, QP_TUNED_REAL_POOL_FIELDS);

const struct qp_strategy qp_real_pool_strategy = {
	.name = "real_pool",
	.header = "real/pool.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_chain_allows_gaps,
	.extensions = qp_no_extensions,
};
