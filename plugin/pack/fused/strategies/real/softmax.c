/* Softmax of float32. */
#include "plugin/kernels/tuned/real/softmax.h"
#include "plugin/pack/fused/strategies/real/chain.h"

/* A block of about so many elements stays in the first cache. */
#define BLOCK_ELEMENTS 512

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)graph;
	(void)count;
	(void)traits;
	return layers->kernel == QP_REAL_SOFTMAX;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_real_rows *softmax = &step->layer->real_rows;
	const int32_t block_rows = qp_clamp(BLOCK_ELEMENTS / softmax->depth, 1, softmax->rows);

	(void)traits;
	*(struct qp_tuned_real_softmax *)call->parameters =
		(struct qp_tuned_real_softmax){ softmax->rows, softmax->depth, softmax->beta,
		                                block_rows };
	call->shares = qp_divide_up(softmax->rows, block_rows);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_softmax, QP_TUNED_REAL_SOFTMAX_FIELDS);

const struct qp_strategy qp_real_softmax_strategy = {
	.name = "real_softmax",
	.header = "real/softmax.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.extensions = qp_no_extensions,
};
