/* Turns an elementwise layer or a copy into the fewest loops over the longest runs. */
#include <string.h>

#include "plugin/kernels/tuned/map.h"
#include "plugin/pack/fused/scales.h"
#include "plugin/pack/fused/strategies/box.h"
#include "plugin/pack/passes/window.h"

struct map_axis {
	int32_t count, strides[QP_ROLE_COUNT];
};

static int32_t distance(const struct qp_step *step, enum qp_role role, int32_t bytes)
{
	return step->placements[role] ? qp_placement_distance(step->placements[role], bytes)
	                              : bytes;
}

static bool follows_on(const struct map_axis *outer, const struct map_axis *inner)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		if (outer->strides[role] != (int64_t)inner->strides[role] * inner->count)
			return false;
	return true;
}

static int join_axes(const struct qp_step *step, const struct qp_box *box, struct map_axis *axes)
{
	int count = 0;

	for (int i = 0; i < QP_MAX_RANK; i++) {
		struct map_axis axis = { .count = box->shape[i] };

		if (axis.count == 1)
			continue;
		for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
			axis.strides[role] = distance(step, role, box->views[role].strides[i]);
		if (count && follows_on(&axes[count - 1], &axis))
			axis.count *= axes[--count].count;
		axes[count++] = axis;
	}
	return count;
}

static bool is_run(const struct qp_box *box, const struct map_axis *axis)
{
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		if (axis->strides[role] && axis->strides[role] != box->element_bytes[role])
			return false;
	return true;
}

/* Whether the last two axes turn a picture stored colour by colour into its pixels. */
static bool interleaves(const struct qp_traits *traits, const struct map_axis *pixels)
{
	const struct map_axis *colours = pixels + 1;

	return colours->count == 3 && colours->strides[QP_RESULT] == 1 &&
	       pixels->strides[QP_RESULT] == 3 && pixels->strides[QP_FIRST] == 1 &&
	       pixels->count >= traits->vector_bytes;
}

static void plan_loops(const struct qp_step *step, const struct qp_traits *traits,
                       struct qp_call *call)
{
	const struct qp_box box = qp_step_box(step);
	struct qp_tuned_map *p = call->parameters;
	struct map_axis axes[QP_MAX_RANK];
	int count = join_axes(step, &box, axes);

	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		call->offsets[role] = distance(step, role, box.views[role].offset);
	p->run = 1;
	if (step->layer->kernel == QP_COPY && count >= 2 && interleaves(traits, &axes[count - 2])) {
		p->operation = QP_MAP_INTERLEAVE;
		p->offset = axes[--count].strides[QP_FIRST];
		p->run = axes[--count].count;
	} else if (count && is_run(&box, &axes[count - 1])) {
		p->run = axes[--count].count;
		p->a.repeats = !axes[count].strides[QP_FIRST];
		p->b.repeats = !axes[count].strides[QP_SECOND];
	}
	for (int loop = 0; loop < QP_MAX_LOOPS; loop++)
		p->counts[loop] = 1;
	/* The kernel's first and last loops are its cheapest. */
	for (int i = 0; i < count; i++) {
		int loop = i ? QP_MAX_LOOPS - count + i : 0;

		p->counts[loop] = axes[i].count;
		p->a.strides[loop] = axes[i].strides[QP_FIRST];
		p->b.strides[loop] = axes[i].strides[QP_SECOND];
		p->out_strides[loop] = axes[i].strides[QP_RESULT];
	}
	call->shares = p->counts[0] > 1 ? p->counts[0] : qp_divide_up(p->run, traits->vector_bytes);
}

/* The table takes on both encodings. If it then only toggles bits, no table is needed. */
static void plan_lookup(struct qp_step *step, const struct qp_traits *traits, const uint8_t *values,
                        struct qp_call *call)
{
	const int32_t in_xor = qp_encoding(step, traits, QP_FIRST),
		      out_xor = qp_encoding(step, traits, QP_RESULT);
	struct qp_tuned_map *p = call->parameters;
	uint8_t *table = qp_allocate(&step->memory, QP_BYTE_VALUES, 1);
	bool only_xors = true;

	for (int i = 0; i < QP_BYTE_VALUES; i++) {
		table[i] = values[i ^ in_xor] ^ out_xor;
		only_xors &= table[i] == (i ^ table[0]);
	}
	p->operation = only_xors ? QP_MAP_MOVE : QP_MAP_LOOKUP;
	p->a.xor_mask = only_xors ? table[0] : 0;
	if (!only_xors)
		call->weights = (struct qp_blob){ table, QP_BYTE_VALUES };
}

static void plan_pairs(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_softmax one = { 1, 2, step->layer->softmax.exponentials };
	const int32_t out_xor = qp_encoding(step, traits, QP_RESULT);
	struct qp_tuned_map *p = call->parameters;
	uint8_t *tables = qp_allocate(&step->memory, 2, QP_BYTE_VALUES);

	for (int distance = 0; distance < QP_BYTE_VALUES; distance++) {
		int8_t in[] = { INT8_MAX, (int8_t)(INT8_MAX - distance) }, out[2];

		qp_plain_softmax(&one, in, out);
		tables[distance] = (uint8_t)(out[0] ^ out_xor);
		tables[QP_BYTE_VALUES + distance] = (uint8_t)(out[1] ^ out_xor);
	}
	p->operation = QP_MAP_PAIRS;
	p->a.xor_mask = qp_encoding(step, traits, QP_FIRST) ^ traits->xor_mask;
	call->weights = (struct qp_blob){ tables, 2 * QP_BYTE_VALUES };
}

static void plan_convert(const struct qp_step *step, const struct qp_traits *traits,
                         struct qp_tuned_map *p)
{
	const struct qp_convert *convert = &step->layer->convert;

	memcpy(&p->scale_bits, &convert->scale, sizeof(p->scale_bits));
	if (step->layer->kernel == QP_QUANTIZE) {
		p->operation = QP_MAP_QUANTIZE;
		p->out = qp_plan_output(step, traits,
		                        (struct qp_range){ convert->zero, INT8_MIN, INT8_MAX });
	} else {
		p->operation = QP_MAP_DEQUANTIZE;
		p->a.xor_mask = qp_encoding(step, traits, QP_FIRST) ^ QP_TO_UNSIGNED;
		p->a.zero = convert->zero + QP_TO_UNSIGNED;
	}
}

static void plan_operand(const struct qp_operand *operand, int32_t encoding,
                         struct qp_map_input *input)
{
	input->xor_mask = encoding ^ QP_TO_UNSIGNED;
	input->zero = operand->zero + QP_TO_UNSIGNED;
	input->rescale = qp_tuned_rescale(operand->rescale);
}

static struct qp_channel binary_channel(const struct qp_layer *layer, int32_t channel)
{
	const int64_t largest =
		layer->kernel == QP_MUL ? UINT8_MAX * UINT8_MAX : UINT8_MAX << QP_ADD_SHIFT;

	(void)channel;
	return (struct qp_channel){ .staircase = { -largest, largest, layer->binary.rescale,
		                                   layer->binary.out } };
}

/* It is proved only for a sum or a difference, and not for all of those. */
static const struct qp_linear_sum *find_linear_sum(struct qp_step *step)
{
	if (!step->linear_sum) {
		struct qp_linear_sum *linear = qp_allocate(&step->memory, 1, sizeof(*linear));

		if (step->layer->kernel == QP_ADD || step->layer->kernel == QP_SUB)
			*linear = qp_prove_linear_sum(step->layer);
		step->linear_sum = linear;
	}
	return step->linear_sum;
}

static void plan_binary(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	static const enum qp_map_operation operations[] = {
		[QP_ADD] = QP_MAP_ADD,
		[QP_SUB] = QP_MAP_SUB,
		[QP_MUL] = QP_MAP_MUL,
		[QP_MAXIMUM] = QP_MAP_MAXIMUM,
		[QP_MINIMUM] = QP_MAP_MINIMUM,
		[QP_PRELU] = QP_MAP_PRELU,
		[QP_SQUARED_DIFFERENCE] = QP_MAP_SQUARED_DIFFERENCE,
	};
	const struct qp_binary *binary = &step->layer->binary;
	struct qp_tuned_map *p = call->parameters;
	const struct qp_linear_sum *linear = find_linear_sum(step);

	p->operation = linear->proved ? QP_MAP_LINEAR : operations[step->layer->kernel];
	plan_operand(&binary->a, qp_encoding(step, traits, QP_FIRST), &p->a);
	plan_operand(&binary->b, qp_encoding(step, traits, QP_SECOND), &p->b);
	p->out = qp_plan_output(step, traits, binary->out);
	switch (p->operation) {
	case QP_MAP_LINEAR:
		p->a.rescale.multiplier = linear->a_multiplier;
		p->b.rescale.multiplier = linear->b_multiplier;
		p->offset = linear->offset;
		p->shift = linear->shift;
		break;
	case QP_MAP_SQUARED_DIFFERENCE:
		p->rescale = qp_tuned_rescale(binary->rescale);
		break;
	case QP_MAP_PRELU:
		p->b.rescale = qp_tuned_rescale(binary->rescale);
		break;
	case QP_MAP_MAXIMUM:
	case QP_MAP_MINIMUM:
		p->out = qp_plan_output(step, traits, (struct qp_range){ 0, INT8_MIN, INT8_MAX });
		break;
	default:
		p->out = qp_plan_one_scale(step, traits, binary_channel, &call->scales);
	}
}

static void plan_halves(const struct qp_layer *layer, struct qp_tuned_map *p)
{
	const struct qp_binary *binary = &layer->binary;

	p->halves = true;
	if (layer->kernel == QP_RAMP) {
		p->operation = QP_MAP_RAMP;
		p->a.zero = layer->ramp.in_zero;
		p->a.rescale = qp_tuned_rescale(layer->ramp.above);
		p->b.rescale = qp_tuned_rescale(layer->ramp.below);
		p->range = layer->ramp.out;
		return;
	}
	p->operation = layer->kernel == QP_ADD   ? QP_MAP_ADD
	               : layer->kernel == QP_SUB ? QP_MAP_SUB
	                                         : QP_MAP_MUL;
	p->a.rescale = binary->a.rescale;
	p->b.rescale = binary->b.rescale;
	p->rescale = qp_tuned_rescale(binary->rescale);
	p->range = binary->out;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const enum qp_kernel_id kernel = step->layer->kernel;
	struct qp_tuned_map *p = call->parameters;

	p->operation = QP_MAP_MOVE;
	p->a.xor_mask = qp_encoding(step, traits, QP_FIRST) ^ qp_encoding(step, traits, QP_RESULT);
	plan_loops(step, traits, call);
	if (kernel == QP_LOOKUP)
		plan_lookup(step, traits, step->layer->lookup.table, call);
	else if (kernel == QP_SOFTMAX)
		plan_pairs(step, traits, call);
	else if (kernel == QP_QUANTIZE || kernel == QP_DEQUANTIZE)
		plan_convert(step, traits, p);
	else if (kernel != QP_COPY && qp_step_tensor(step, QP_RESULT)->type == QPLUG_INT16)
		plan_halves(step->layer, p);
	else if (kernel != QP_COPY)
		plan_binary(step, traits, call);
}

static bool is_binary(const struct qp_graph *graph, const struct qp_layer *layer)
{
	return qp_is_binary(layer) && qp_layer_has_type(graph, layer, QPLUG_INT8);
}

/* Whether a multiplier's sign, if it has one, can move to an int16 with no overflow. */
static bool can_turn(struct qp_rescale rescale)
{
	return rescale.multiplier >= 0 || (rescale.multiplier > INT32_MIN && rescale.exponent < 15);
}

static bool at_most_halves(struct qp_rescale rescale)
{
	return rescale.exponent < 0 || (rescale.exponent == 0 && rescale.multiplier <= 1 << 30);
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)count;
	(void)traits;
	switch (layers->kernel) {
	case QP_COPY:
		return qp_copies_bytes(graph, layers);
	case QP_LOOKUP:
		return qplug_type_bytes(graph->tensors[layers->outputs[0]].type) == 1;
	case QP_SOFTMAX:
		return layers->softmax.depth == 2 && qp_layer_has_type(graph, layers, QPLUG_INT8);
	case QP_QUANTIZE:
		return graph->tensors[layers->outputs[0]].type == QPLUG_INT8;
	case QP_DEQUANTIZE:
		return graph->tensors[layers->inputs[0]].type == QPLUG_INT8;
	case QP_RAMP:
		return qp_layer_has_type(graph, layers, QPLUG_INT16) && !layers->ramp.negates &&
		       can_turn(layers->ramp.below);
	case QP_SQUARED_DIFFERENCE:
		/* The square then fits 32 bits. */
		return qp_layer_has_type(graph, layers, QPLUG_INT8) &&
		       at_most_halves(layers->binary.a.rescale) &&
		       at_most_halves(layers->binary.b.rescale);
	case QP_ADD:
	case QP_SUB:
	case QP_MUL:
		return is_binary(graph, layers) ||
		       (qp_layer_has_type(graph, layers, QPLUG_INT16) && !layers->binary.a.zero &&
		        !layers->binary.b.zero && layers->binary.a.rescale.exponent <= 0 &&
		        layers->binary.b.rescale.exponent <= 0);
	default:
		return is_binary(graph, layers);
	}
}

static unsigned extensions(const struct qp_call *call)
{
	const struct qp_tuned_map *p = call->parameters;

	return call->weights.bytes || p->operation == QP_MAP_INTERLEAVE ? QP_BYTE_PERMUTES : 0;
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_map, QP_TUNED_MAP_FIELDS);

const struct qp_strategy qp_map_strategy = {
	.name = "map",
	.header = "map.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.allows_gaps = qp_box_allows_gaps,
	.extensions = extensions,
};

/* A table, and then a layer that combines each element with its own result: x * LOGISTIC(x). */
static int match_gate(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                      const struct qp_traits *traits)
{
	(void)traits;
	if (count < 2 || layers[0].kernel != QP_LOOKUP || !is_binary(graph, &layers[1]))
		return 0;
	const struct qp_binary *binary = &layers[1].binary;
	const int side = layers[1].inputs[1] == layers[0].outputs[0];

	if (!qp_is_dense(binary->shape, binary->a.strides) ||
	    !qp_is_dense(binary->shape, binary->b.strides))
		return 0;
	return layers[1].inputs[side] == layers[0].outputs[0] &&
	                       layers[1].inputs[!side] == layers[0].inputs[0]
	               ? 2
	               : 0;
}

/* Together they are one table, which the plain kernel works out. */
static void plan_gate(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_layer combine = step->layer[1];
	const int side = combine.inputs[1] == step->layer->outputs[0];
	uint8_t bytes[QP_BYTE_VALUES], table[QP_BYTE_VALUES];
	const void *inputs[] = { bytes, bytes };

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		bytes[i] = (uint8_t)i;
	for (int axis = 0; axis < QP_MAX_RANK; axis++) {
		combine.binary.shape[axis] = axis == QP_LAST_AXIS ? QP_BYTE_VALUES : 1;
		combine.binary.a.strides[axis] = combine.binary.b.strides[axis] = 1;
	}
	inputs[side] = step->layer->lookup.table;
	qp_layer_evaluate(&combine, inputs, (void *[]){ table });
	plan_loops(step, traits, call);
	plan_lookup(step, traits, table, call);
}

const struct qp_strategy qp_gate_strategy = {
	.name = "gate",
	.header = "map.h",
	.parameters = &parameters,
	.match = match_gate,
	.cycles = qp_vector_cycles,
	.plan = plan_gate,
	.allows_gaps = qp_box_allows_gaps,
	.extensions = extensions,
};
