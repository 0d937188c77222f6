/* Softmax over more than two classes. */
#include "plugin/kernels/tuned/softmax.h"
#include "plugin/pack/fused/scales.h"

/* For fewer elements, the wait for one vector's results is longer than the plain kernel's work. */
#define MIN_ELEMENTS 32

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	return layers->kernel == QP_SOFTMAX && qp_layer_has_type(graph, layers, QPLUG_INT8) &&
	       layers->softmax.depth != 2 &&
	       layers->softmax.rows * layers->softmax.depth >= MIN_ELEMENTS;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_softmax *softmax = &step->layer->softmax;
	const size_t bytes = QP_BYTE_VALUES * sizeof(*softmax->exponentials);
	/* A row by itself costs about as much as four columns. */
	const bool by_columns = softmax->depth <= QP_MAX_SOFTMAX_COLUMNS &&
	                        4 * (int64_t)softmax->rows > softmax->depth + 8;

	*(struct qp_tuned_softmax *)call->parameters = (struct qp_tuned_softmax){
		.rows = softmax->rows,
		.depth = softmax->depth,
		.by_columns = by_columns,
		.in_xor = qp_encoding(step, traits, QP_FIRST) ^ traits->xor_mask,
		.out = qp_plan_output(step, traits,
		                      (struct qp_range){ INT8_MIN, INT8_MIN, INT8_MAX }),
	};
	call->weights = (struct qp_blob){ qp_duplicate(&step->memory, softmax->exponentials, bytes),
		                          bytes };
	call->shares = qp_divide_up(softmax->rows, by_columns ? traits->vector_bytes : 1);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_softmax, QP_TUNED_SOFTMAX_FIELDS);

const struct qp_strategy qp_softmax_strategy = {
	.name = "softmax",
	.header = "softmax.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
};
