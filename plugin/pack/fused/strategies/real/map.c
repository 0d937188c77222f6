/* Elementwise layers of float32 that follow no convolution or pool. */
#include "plugin/kernels/tuned/real/map.h"
#include "plugin/pack/fused/strategies/real/chain.h"

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)traits;
	return layers->kernel == QP_REAL || layers->kernel == QP_COMBINE
	               ? qp_match_chain(graph, layers, count)
	               : 0;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_real_map *p = call->parameters;
	struct qp_chain *chain = &p->chain;

	p->curve = qp_curve_of(step->layer);
	*chain = qp_plan_chain(step);
	qp_chain_join_rows(chain);
	qp_chain_join_columns(chain);
	call->shares = chain->counts[QP_IMAGES] * chain->counts[QP_ROWS];
	if (call->shares == 1)
		call->shares = chain->counts[QP_COLUMNS];
	if (call->shares == 1)
		call->shares = qp_divide_up(chain->run_bytes, traits->vector_bytes);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_map, QP_TUNED_REAL_MAP_FIELDS);

const struct qp_strategy qp_real_map_strategy = {
	.name = "real_map",
	.header = "real/map.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_chain_allows_gaps,
	.extensions = qp_no_extensions,
};
