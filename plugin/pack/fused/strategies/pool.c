/* Pooling layers and means. */
#include "plugin/kernels/tuned/pool.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/scales.h"

/* The kernel sums the bytes as x + 128. */
static struct qp_channel mean_channel(const struct qp_layer *layer, int32_t channel)
{
	const struct qp_mean *p = &layer->mean;
	const int64_t count = qp_layer_window(layer).in.width;
	const int64_t low = count * (INT8_MIN - p->in_zero);

	(void)channel;
	return (struct qp_channel){
		.bias = (uint32_t)low,
		.staircase = { low,
		               low + count * UINT8_MAX,
		               p->rescale,
		               { p->out_zero, INT8_MIN, INT8_MAX } },
	};
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_layer *layer = step->layer;
	const struct qp_window w = qp_layer_window(layer);
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);
	struct qp_tuned_pool *p = call->parameters;

	/* The kernel cuts each window to the input, so it needs no border. */
	call->offsets[QP_FIRST] = 0;
	call->shares = w.out.height;
	*p = (struct qp_tuned_pool){
		.images = outer.images,
		.rows = { w.out.height,
		          qp_placement_pitch(step->placements[QP_FIRST],
		                             w.in.width * w.in.channels),
		          outer.rows.out_stride },
		.columns = { w.out.width, w.in.channels, w.out.channels },
		.in = w.in,
		.y = w.y,
		.x = w.x,
		.in_xor = qp_encoding(step, traits, QP_FIRST) ^ QP_TO_UNSIGNED,
	};
	if (layer->kernel == QP_MEAN) {
		p->operation = QP_POOL_MEAN;
		p->out = qp_plan_one_scale(step, traits, mean_channel, &call->scales);
	} else {
		p->operation = layer->kernel == QP_MAX_POOL ? QP_POOL_MAXIMUM : QP_POOL_AVERAGE;
		p->out = qp_plan_output(
			step, traits,
			(struct qp_range){ 0, layer->pool.out.min, layer->pool.out.max });
	}
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	if (!qp_layer_has_type(graph, layers, QPLUG_INT8))
		return 0;
	if (layers->kernel == QP_AVERAGE_POOL)
		return (int64_t)layers->pool.window.y.kernel * layers->pool.window.x.kernel <=
		       QP_MAX_DIVISOR;
	return layers->kernel == QP_MAX_POOL || layers->kernel == QP_MEAN;
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_pool, QP_TUNED_POOL_FIELDS);

const struct qp_strategy qp_pool_strategy = {
	.name = "pool",
	.header = "pool.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_window_allows_gaps,
};
