/* Products of two tensors: in panels where rows share their runs, and otherwise one by one. */
#include <string.h>

#include "plugin/kernels/tuned/matmul.h"
#include "plugin/pack/fused/strategies/weights.h"

#define ROW_AXIS (QP_LAST_AXIS - 1)
/* Fewer rows do not repay the packing of a panel. */
#define MIN_PANEL_ROWS 4
/* The most that a vector of weights takes on any path. */
#define MAX_WEIGHT_BYTES 64

static int match_dots(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                      const struct qp_traits *traits)
{
	const struct qp_matmul *p = &layers->matmul;

	(void)graph;
	(void)count;
	(void)traits;
	return layers->kernel == QP_MATMUL && p->out_type == QP_INT8 &&
	       (p->each.type == QP_INT8 || !p->each.b.zero);
}

static int match_panels(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                        const struct qp_traits *traits)
{
	const struct qp_binary *each = &layers->matmul.each;

	return match_dots(graph, layers, count, traits) && each->type == QP_INT8 &&
	       each->shape[ROW_AXIS] >= MIN_PANEL_ROWS && !each->b.strides[ROW_AXIS] &&
	       !each->a.strides[QP_LAST_AXIS] &&
	       qp_divide_up(layers->matmul.depth, 4) <= QP_PANEL_BYTES / MAX_WEIGHT_BYTES;
}

/* The kernel adds the bias, which differs from column to column. */
static struct qp_channel product_channel(const struct qp_layer *layer, int32_t channel)
{
	const struct qp_matmul *p = &layer->matmul;
	const int64_t most =
		p->each.type == QP_INT8 ? (int64_t)p->depth * UINT8_MAX * UINT8_MAX : INT32_MAX;
	int32_t low = 0, high = 0;

	(void)channel;
	for (int32_t i = 0; p->bias && i < p->each.shape[QP_LAST_AXIS]; i++) {
		low = qp_min(low, p->bias[i]);
		high = qp_max(high, p->bias[i]);
	}
	const bool wraps = low - most < INT32_MIN || high + most >= INT32_MAX;

	return (struct qp_channel){ .staircase = { wraps ? INT32_MIN : low - most,
		                                   wraps ? INT32_MAX : high + most, p->each.rescale,
		                                   p->each.out } };
}

static struct qp_factor plan_factor(const struct qp_operand *operand, int32_t element_bytes,
                                    int32_t encoding)
{
	struct qp_factor factor = { .xor_mask = encoding, .zero = operand->zero };

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		factor.strides[axis] = operand->strides[axis] * element_bytes;
	return factor;
}

static void plan_dots(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_matmul *matmul = &step->layer->matmul;
	const int32_t bytes = matmul->each.type == QP_INT16 ? 2 : 1;
	const size_t bias_bytes = matmul->each.shape[QP_LAST_AXIS] * sizeof(*matmul->bias);
	struct qp_tuned_matmul *p = call->parameters;

	*p = (struct qp_tuned_matmul){
		.a = plan_factor(&matmul->each.a, bytes, qp_encoding(step, traits, QP_FIRST)),
		.b = plan_factor(&matmul->each.b, bytes, qp_encoding(step, traits, QP_SECOND)),
		.element_bytes = bytes,
		.run_bytes = matmul->depth * bytes,
		.out = qp_plan_one_scale(step, traits, product_channel, &call->scales),
	};
	memcpy(p->shape, matmul->each.shape, sizeof(p->shape));
	call->weights.bytes = bias_bytes + traits->vector_bytes;
	call->weights.data = qp_allocate(&step->memory, call->weights.bytes, 1);
	if (matmul->bias)
		memcpy(call->weights.data, matmul->bias, bias_bytes);
	call->shares = qp_divide_up(qp_tensor_elements(qp_step_tensor(step, QP_RESULT)),
	                            traits->vector_bytes);
}

static void plan_panels(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_matmul *matmul = &step->layer->matmul;
	const int32_t rows = matmul->each.shape[ROW_AXIS],
		      columns = matmul->each.shape[QP_LAST_AXIS];
	const int32_t vectors = qp_divide_up(columns, traits->vector_bytes / 4);
	const int32_t room =
		QP_PANEL_BYTES / (int32_t)qp_weight_bytes(traits) / qp_divide_up(matmul->depth, 4);
	const int extra = !traits->wide_weights && matmul->each.b.zero;
	const int32_t panels = qp_divide_up(
		vectors,
		qp_min(room, traits->registers / traits->sum_registers > 16 ? QP_UNIT_VECTORS : 2));
	struct qp_tuned_matmul *p = call->parameters;

	plan_dots(step, traits, call);
	p->vectors = qp_divide_up(vectors, panels);
	p->pixels =
		qp_clamp((traits->registers - (p->vectors + extra) * traits->operand_registers) /
	                         ((p->vectors + extra) * traits->sum_registers),
	                 1, qp_min(rows, QP_MAX_TILE_PIXELS));
	call->shares =
		qp_tensor_elements(qp_step_tensor(step, QP_RESULT)) / rows / columns * panels;
}

/* A convolution's tiles need their input in scratch, but no border. */
static struct qp_padding no_padding(const struct qp_step *step)
{
	const struct qp_extent all = { 1, 1, qp_tensor_elements(qp_step_tensor(step, QP_FIRST)) };
	const struct qp_axis point = { 1, 1, 1, 0 };

	return (struct qp_padding){ { 1, all, all, point, point }, 0 };
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_matmul, QP_TUNED_MATMUL_FIELDS);

const struct qp_strategy qp_panels_strategy = {
	.name = "panels",
	.header = "matmul.h",
	.parameters = &parameters,
	.match = match_panels,
	.cycles = qp_vector_cycles,
	.plan = plan_panels,
	.padding = no_padding,
};

const struct qp_strategy qp_dots_strategy = {
	.name = "dots",
	.header = "matmul.h",
	.parameters = &parameters,
	.match = match_dots,
	.cycles = qp_vector_cycles,
	.plan = plan_dots,
};
