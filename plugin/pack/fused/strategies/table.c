#include "plugin/pack/fused/strategies/table.h"

extern const struct qp_strategy qp_slide_strategy;
extern const struct qp_strategy qp_conv_strategy;
extern const struct qp_strategy qp_winograd_strategy;
extern const struct qp_strategy qp_depthwise_strategy;
extern const struct qp_strategy qp_wide_strategy;
extern const struct qp_strategy qp_panels_strategy;
extern const struct qp_strategy qp_dots_strategy;
extern const struct qp_strategy qp_lstm_strategy;
extern const struct qp_strategy qp_reduce_strategy;
extern const struct qp_strategy qp_pool_strategy;
extern const struct qp_strategy qp_resize_strategy;
extern const struct qp_strategy qp_softmax_strategy;
extern const struct qp_strategy qp_transpose_strategy;
extern const struct qp_strategy qp_map_strategy;
extern const struct qp_strategy qp_gate_strategy;
extern const struct qp_strategy qp_real_conv_strategy;
extern const struct qp_strategy qp_real_depthwise_strategy;
extern const struct qp_strategy qp_real_pool_strategy;
extern const struct qp_strategy qp_real_map_strategy;
extern const struct qp_strategy qp_real_softmax_strategy;
extern const struct qp_strategy qp_real_lstm_strategy;

static int match_any(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                     const struct qp_traits *traits)
{
	(void)graph;
	(void)layers;
	(void)count;
	(void)traits;
	return 1;
}

static double scalar_cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	(void)traits;
	return qp_layer_work(step->graph, step->layer);
}

static const struct qp_strategy plain = { .name = "plain",
	                                  .match = match_any,
	                                  .cycles = scalar_cycles };

const struct qp_strategy *const qp_strategies[] = {
	&qp_slide_strategy,
	&qp_conv_strategy,
	&qp_winograd_strategy,
	&qp_depthwise_strategy,
	&qp_wide_strategy,
	&qp_panels_strategy,
	&qp_dots_strategy,
	&qp_lstm_strategy,
	&qp_reduce_strategy,
	&qp_pool_strategy,
	&qp_resize_strategy,
	&qp_softmax_strategy,
	&qp_transpose_strategy,
	&qp_map_strategy,
	&qp_gate_strategy,
	&qp_real_conv_strategy,
	&qp_real_depthwise_strategy,
	&qp_real_pool_strategy,
	&qp_real_map_strategy,
	&qp_real_softmax_strategy,
	&qp_real_lstm_strategy,
	/* Last, since it takes any layer. */
	&plain,
	NULL,
};
