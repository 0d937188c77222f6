#include "plugin/pack/fused/strategies/conv/tail.h"

#include <string.h>

#include "plugin/pack/fused/loops.h"
#include "plugin/pack/passes/window.h"
#include "plugin/pack/program/paths.h"

/* With the convolution. */
#define MAX_LAYERS 8

extern const struct qp_strategy qp_map_strategy;

/* Which of the first `count` layers writes the tensor, or -1. */
static int writer(const struct qp_layer *layers, int count, int tensor)
{
	for (int i = 0; i < count; i++)
		if (layers[i].outputs[0] == tensor)
			return i;
	return -1;
}

static bool is_dense(const struct qp_layer *layer, int side)
{
	const struct qp_binary *binary = &layer->binary;

	return layer->input_count == 1 ||
	       qp_is_dense(binary->shape, (side ? binary->b : binary->a).strides);
}

/* Whether each result of layer `index` depends on the convolution's in its place alone. */
static bool is_function(const struct qp_graph *graph, const struct qp_layer *layers, int index)
{
	const struct qp_layer *layer = &layers[index];

	for (int side = 0; side < layer->input_count; side++)
		if (writer(layers, index, layer->inputs[side]) >= 0
		            ? !is_dense(layer, side)
		            : !qp_is_uniform(&graph->tensors[layer->inputs[side]]))
			return false;
	return true;
}

int qp_match_tail(const struct qp_graph *graph, const struct qp_layer *layers, int count)
{
	const size_t bytes = graph->tensors[layers->outputs[0]].bytes;
	int taken = 1;

	for (; taken < qp_min(count, MAX_LAYERS); taken++) {
		const struct qp_layer *layer = &layers[taken];
		const int last = layer[-1].outputs[0], side = layer->inputs[0] != last;

		if ((layer->kernel != QP_LOOKUP && !qp_is_binary(layer)) ||
		    !qp_layer_has_type(graph, layer, QPLUG_INT8) || side >= layer->input_count ||
		    layer->inputs[side] != last || graph->tensors[layer->outputs[0]].bytes != bytes)
			break;
		if (!is_function(graph, layers, taken))
			return taken + (is_dense(layer, 0) && is_dense(layer, 1));
	}
	return taken;
}

/* The layers that come before any operation with a residual, the convolution among them. */
static int function_count(const struct qp_step *step)
{
	const int last = step->layer_count - 1;

	return last + (!last || is_function(step->graph, step->layer, last));
}

/* The last of the step's inputs, or QP_FIRST if it has no residual. */
static enum qp_role residual_role(const struct qp_step *step)
{
	enum qp_role role = QP_FIRST;

	while (function_count(step) < step->layer_count && step->tensors[role + 1] != QP_NO_TENSOR)
		role++;
	return role;
}

double qp_tail_cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	const int lookup = traits->permutes ? 8 : 40, combination = 40;

	return ((function_count(step) > 1) * lookup + !!residual_role(step) * combination) *
	       traits->operation_cycles;
}

unsigned qp_conv_extensions(const struct qp_tuned_tail *tail, bool permutes_bytes)
{
	return QP_DOT_PRODUCTS | (permutes_bytes || tail->table_offset ? QP_BYTE_PERMUTES : 0);
}

bool qp_tail_parts_rows(const struct qp_step *step)
{
	const struct qp_placement *residual = step->placements[residual_role(step)];

	return residual_role(step) && residual->pitch != residual->row_bytes;
}

/* The plain kernels work out what the first `count` layers make of each byte of the first. */
static void tabulate(const struct qp_step *step, int count, uint8_t (*values)[QP_BYTE_VALUES])
{
	for (int i = 0; i < QP_BYTE_VALUES; i++)
		values[0][i] = (uint8_t)i;
	for (int i = 1; i < count; i++) {
		struct qp_layer layer = step->layer[i];
		const void *inputs[2];

		for (int side = 0; side < layer.input_count; side++) {
			const int from = writer(step->layer, i, layer.inputs[side]);

			inputs[side] = from >= 0 ? values[from]
			                         : step->graph->tensors[layer.inputs[side]].data;
			for (int axis = 0; layer.input_count == 2 && axis < QP_MAX_RANK; axis++) {
				layer.binary.shape[axis] =
					axis == QP_LAST_AXIS ? QP_BYTE_VALUES : 1;
				(side ? &layer.binary.b : &layer.binary.a)->strides[axis] =
					from >= 0;
			}
		}
		if (layer.kernel == QP_LOOKUP)
			layer.lookup.count = QP_BYTE_VALUES;
		qp_layer_evaluate(&layer, inputs, (void *[]){ values[i] });
	}
}

/* Returns where the addition starts. */
static int32_t append(struct qp_step *step, struct qp_blob *blob, struct qp_blob addition)
{
	const size_t start = qp_align(blob->bytes);
	uint8_t *data = qp_allocate(&step->memory, start + addition.bytes, 1);

	memcpy(data, blob->data, blob->bytes);
	memcpy(data + start, addition.data, addition.bytes);
	*blob = (struct qp_blob){ data, start + addition.bytes };
	return (int32_t)start;
}

/* The last layer, as if it were a step of its own that found the unit in the path's encoding. */
static struct qp_call plan_operation(struct qp_step *step, const struct qp_traits *traits,
                                     const struct qp_tuned_tail *tail)
{
	static const struct qp_placement unit = { .binding = -1, .encoded = true };
	struct qp_call call = { .parameters = qp_allocate(&step->memory, 1,
		                                          sizeof(struct qp_tuned_map)) };
	struct qp_step alone;

	qp_step_make(&alone, step->graph, &step->layer[step->layer_count - 1], 1);
	alone.placements[tail->residual_leads] = &unit;
	alone.placements[!tail->residual_leads] = step->placements[tail->residual];
	alone.placements[QP_RESULT] = step->placements[QP_RESULT];
	alone.linear_sum = step->linear_sum;
	alone.memory = step->memory;
	qp_map_strategy.plan(&alone, traits, &call);
	step->linear_sum = alone.linear_sum;
	step->memory = alone.memory;
	return call;
}

static void plan_residual(struct qp_step *step, const struct qp_traits *traits,
                          struct qp_tuned_tail *tail, struct qp_blob *scales)
{
	const struct qp_layer *last = &step->layer[step->layer_count - 1];
	const struct qp_placement *residual = step->placements[tail->residual];
	const struct qp_extent out = step->layer->conv.window.out;
	const struct qp_window_loops loops = qp_plan_window_loops(step, &(struct qp_call){ 0 });

	tail->residual_leads = last->inputs[0] != last[-1].outputs[0];
	tail->overreads = residual->tuned_only;
	tail->rows = loops.rows.count > 1 ? loops.rows : loops.images;
	tail->rows.in_stride =
		tail->rows.count > 1 ? qp_placement_pitch(residual, out.width * out.channels) : 0;
	tail->columns = loops.columns;
	tail->columns.in_stride = tail->columns.count > 1 ? out.channels : 0;

	const struct qp_call call = plan_operation(step, traits, tail);
	const struct qp_tuned_map *map = call.parameters;

	tail->operation = map->operation;
	tail->xor_masks[0] = map->a.xor_mask;
	tail->xor_masks[1] = map->b.xor_mask;
	tail->zeros[0] = map->a.zero;
	tail->zeros[1] = map->b.zero;
	tail->a_rescale = map->a.rescale;
	tail->b_rescale = map->b.rescale;
	tail->offset = map->offset;
	tail->shift = map->shift;
	tail->out = map->out;
	if (call.scales.bytes)
		tail->scales_offset = append(step, scales, call.scales);
}

struct qp_tuned_tail qp_plan_tail(struct qp_step *step, const struct qp_traits *traits,
                                  struct qp_tuned_output *out, struct qp_blob *scales)
{
	const int count = function_count(step);
	struct qp_tuned_tail tail = { .residual = residual_role(step) };

	if (step->layer_count > 1)
		out->xor_mask = 0;
	if (count > 1) {
		const int32_t out_xor =
			tail.residual ? traits->xor_mask : qp_encoding(step, traits, QP_RESULT);
		uint8_t values[MAX_LAYERS][QP_BYTE_VALUES], table[QP_BYTE_VALUES];

		tabulate(step, count, values);
		for (int i = 0; i < QP_BYTE_VALUES; i++)
			table[i] = values[count - 1][i ^ traits->xor_mask] ^ out_xor;
		tail.table_offset = append(step, scales, (struct qp_blob){ table, sizeof(table) });
	}
	if (tail.residual)
		plan_residual(step, traits, &tail, scales);
	return tail;
}

bool qp_conv_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes)
{
	const struct qp_window *w = &step->layer->conv.window;

	if (role == QP_FIRST || role == QP_RESULT)
		return qp_window_allows_gaps(step, role, row_bytes);
	return w->batch == 1 && row_bytes == w->out.width * w->out.channels;
}
