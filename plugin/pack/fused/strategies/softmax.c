/* Softmax over more than two classes, LOG_SOFTMAX and L2_NORMALIZATION. */
#include <string.h>

#include "plugin/kernels/tuned/softmax.h"
#include "plugin/pack/fused/scales.h"

/* For fewer elements, the wait for one vector's results is longer than the plain kernel's work. */
#define MIN_ELEMENTS 32
/* Up to here, a row's sum fits 31 bits. */
#define MAX_LOG_DEPTH 4095
#define MAX_L2_DEPTH 32768
/* With an input scale below 8, each element that the reference counts as lost clamps anyway. */
#define MAX_LOG_EXPONENT 29
/* A difference that clamps whatever the logarithm, and cannot overflow with it. */
#define LEAST_DIFFERENCE (-(5 << 28))

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	if (!qp_layer_has_type(graph, layers, QPLUG_INT8) ||
	    graph->tensors[layers->outputs[0]].bytes < MIN_ELEMENTS)
		return 0;
	if (layers->kernel == QP_LOG_SOFTMAX)
		return layers->log_softmax.depth <= MAX_LOG_DEPTH &&
		       layers->log_softmax.rescale.exponent <= MAX_LOG_EXPONENT &&
		       layers->log_softmax.rescale.exponent > 0;
	if (layers->kernel == QP_L2_NORMALIZE)
		return layers->l2_normalize.depth <= MAX_L2_DEPTH;
	return layers->kernel == QP_SOFTMAX && layers->softmax.depth != 2;
}

static struct qp_blob log_tables(struct qp_step *step)
{
	const struct qp_log_softmax *p = &step->layer->log_softmax;
	int32_t *tables = qp_allocate(&step->memory, 2 * QP_BYTE_VALUES, sizeof(*tables));

	memcpy(tables, p->exponentials, QP_BYTE_VALUES * sizeof(*tables));
	for (int32_t below = 0; below < QP_BYTE_VALUES; below++)
		tables[QP_BYTE_VALUES + below] =
			below > p->radius
				? LEAST_DIFFERENCE
				: qp_max(qp_apply_rescale(-below, p->rescale), LEAST_DIFFERENCE);
	return (struct qp_blob){ (uint8_t *)tables, 2 * QP_BYTE_VALUES * sizeof(*tables) };
}

static void plan_normalization(struct qp_step *step, const struct qp_traits *traits,
                               struct qp_call *call)
{
	const struct qp_log_softmax *log = &step->layer->log_softmax;
	const struct qp_l2_normalize *l2 = &step->layer->l2_normalize;
	const bool is_log = step->layer->kernel == QP_LOG_SOFTMAX;
	struct qp_tuned_softmax *p = call->parameters;

	if (is_log) {
		*p = (struct qp_tuned_softmax){ QP_ROWS_LOG_SOFTMAX, .rows = log->rows,
			                        .depth = log->depth };
		call->weights = log_tables(step);
	} else {
		*p = (struct qp_tuned_softmax){ QP_ROWS_L2_NORMALIZE, .rows = l2->rows,
			                        .depth = l2->depth, .in_zero = l2->in_zero,
			                        .early_bits = l2->early_bits };
	}
	p->in_xor = qp_encoding(step, traits, QP_FIRST) ^ traits->xor_mask;
	p->out = qp_plan_output(step, traits,
	                        (struct qp_range){ is_log ? INT8_MAX : 0, INT8_MIN, INT8_MAX });
	call->shares = qp_divide_up(p->rows, traits->vector_bytes / 4);
}

static void plan_softmax(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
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

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	(step->layer->kernel == QP_SOFTMAX ? plan_softmax : plan_normalization)(step, traits, call);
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
