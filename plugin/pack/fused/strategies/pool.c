/* Pooling layers, means, maxima and ARG_MAX. */
#include "plugin/kernels/tuned/pool.h"
#include "plugin/kernels/tuned/reduce.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/scales.h"
#include "plugin/pack/passes/passes.h"

/* With fewer results, most of every vector would be empty. */
#define MIN_ARG_MAX_LANES 4
/* Parting a vector's sums by channel costs about as much as summing so many pixels. */
#define MIN_SUMMED_PER_CHANNEL 32
#define MIN_NARROW_PIXELS 128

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
		const bool is_unsigned = layer->kernel == QP_UNSIGNED_AVERAGE_POOL;

		p->operation = layer->kernel == QP_MAX_POOL ? QP_POOL_MAXIMUM
		               : is_unsigned                ? QP_POOL_UNSIGNED_AVERAGE
		                                            : QP_POOL_AVERAGE;
		p->out = qp_plan_output(step, traits,
		                        (struct qp_range){ is_unsigned ? INT8_MIN : 0,
		                                           layer->pool.out.min,
		                                           layer->pool.out.max });
	}
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	if (!qp_layer_has_type(graph, layers, QPLUG_INT8))
		return 0;
	if (layers->kernel == QP_AVERAGE_POOL || layers->kernel == QP_UNSIGNED_AVERAGE_POOL)
		return (int64_t)layers->pool.window.y.kernel * layers->pool.window.x.kernel <=
		       QP_MAX_DIVISOR;
	return layers->kernel == QP_MAX_POOL || layers->kernel == QP_MEAN;
}

QP_DEFINE_PARAMETER_TYPE(pool_parameters, qp_tuned_pool, QP_TUNED_POOL_FIELDS);

const struct qp_strategy qp_pool_strategy = {
	.name = "pool",
	.header = "pool.h",
	.parameters = &pool_parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_window_allows_gaps,
};

/* Whether it is a pool of few channels whose windows are the whole rows. */
static bool takes_row_maxima(const struct qp_layer *layer, const struct qp_traits *traits)
{
	const struct qp_window *w = &layer->pool.window;

	return layer->kernel == QP_MAX_POOL &&
	       (w->in.channels == 1 ||
	        (w->in.channels <= traits->vector_bytes / 2 && w->in.width >= MIN_NARROW_PIXELS)) &&
	       w->out.width == 1 && w->x.kernel == w->in.width && !w->x.pad && w->y.kernel == 1 &&
	       w->y.stride == 1 && !w->y.pad && w->out.height == w->in.height;
}

static int match_reduce(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                        const struct qp_traits *traits)
{
	const struct qp_lanes lanes = layers->arg_max.lanes;
	const int32_t summed = layers->mean.shape[4], channels = layers->mean.shape[5];

	(void)count;
	if (graph->tensors[layers->inputs[0]].type != QPLUG_INT8)
		return 0;
	/* The kernel loads whole vectors from each run. */
	if (layers->kernel == QP_MEAN)
		return summed * channels >= traits->vector_bytes &&
		       (qp_mean_is_narrow(summed, channels) ||
		        (2 * channels <= traits->vector_bytes &&
		         summed >= MIN_SUMMED_PER_CHANNEL * channels));
	if (layers->kernel == QP_ARG_MAX)
		return lanes.inner > 1 || lanes.outer >= MIN_ARG_MAX_LANES;
	return takes_row_maxima(layers, traits);
}

static void plan_reduce(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const int32_t *shape = step->layer->mean.shape + 3,
		      encoding = qp_encoding(step, traits, QP_FIRST);
	const struct qp_arg_max *arg_max = &step->layer->arg_max;
	const struct qp_pool *pool = &step->layer->pool;
	struct qp_tuned_reduce *p = call->parameters;

	if (step->layer->kernel == QP_MEAN)
		*p = (struct qp_tuned_reduce){ QP_REDUCE_MEAN,
			                       shape[0],
			                       shape[1],
			                       shape[2],
			                       encoding ^ QP_TO_UNSIGNED,
			                       .out = qp_plan_one_scale(step, traits, mean_channel,
			                                                &call->scales) };
	else if (step->layer->kernel == QP_MAX_POOL)
		*p = (struct qp_tuned_reduce){
			QP_REDUCE_MAXIMUM,
			pool->window.batch * pool->window.in.height,
			pool->window.in.width,
			pool->window.in.channels,
			encoding ^ traits->xor_mask,
			.out = qp_plan_output(step, traits,
			                      (struct qp_range){ 0, pool->out.min, pool->out.max })
		};
	else
		*p = (struct qp_tuned_reduce){ QP_REDUCE_ARG_MAX,
			                       arg_max->lanes.outer,
			                       arg_max->lanes.depth,
			                       arg_max->lanes.inner,
			                       encoding ^ traits->xor_mask ^
			                               (arg_max->smallest ? UINT8_MAX : 0),
			                       .index_bytes = (int32_t)qplug_type_bytes(
						       qp_step_tensor(step, QP_RESULT)->type) };
	call->shares = qp_divide_up(p->outer * p->inner, traits->vector_bytes);
}

/* Where a pool could do the same, at least half of each of its vectors would be empty. */
static double reduce_cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	return qp_vector_cycles(step, traits) / 2;
}

QP_DEFINE_PARAMETER_TYPE(reduce_parameters, qp_tuned_reduce, QP_TUNED_REDUCE_FIELDS);

const struct qp_strategy qp_reduce_strategy = {
	.name = "reduce",
	.header = "reduce.h",
	.parameters = &reduce_parameters,
	.match = match_reduce,
	.cycles = reduce_cycles,
	.plan = plan_reduce,
};
