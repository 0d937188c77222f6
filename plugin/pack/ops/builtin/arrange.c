/* Operators that rearrange, repeat, surround or join whole tensors. */
#include "plugin/pack/ops/parts/elementwise.h"
#include "plugin/pack/ops/parts/moves.h"
#include "plugin/pack/ops/quantization.h"

static bool lower_transpose(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape = { .rank = input->rank };
	int order[QP_MAX_RANK];
	uint32_t seen = 0;

	if (!qp_op_rank(op, input, -1) ||
	    !qp_op_integers(op, op->in[1], "permutation", input->rank))
		return false;
	for (int i = 0, axis; i < input->rank; i++) {
		if (!qp_op_axis(op, qp_integer_at(op->in[1], i), input->rank, &axis))
			return false;
		if (seen >> axis & 1)
			return qp_refuse(op, "the permutation names axis %d twice", axis);
		seen |= 1U << axis;
		shape.size[i] = input->shape[axis];
		order[i] = axis;
	}

	const struct qp_view from =
		qp_permutation_layer(input, qp_shape_of(input), order).copy.from;
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_copy(op, shape, input, from, op->out[0], qp_dense_view(shape));
}

/* One layer for each axis that repeats, the innermost first. */
static bool lower_tile(struct qp_op *op)
{
	const struct qp_tensor *source = op->in[0];
	struct qp_shape done = qp_shape_of(source), shape = done;

	if (!qp_op_integers(op, op->in[1], "list of multiples", shape.rank))
		return false;
	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] *= qp_integer_at(op->in[1], axis);
	if (!qp_op_result(op, op->out[0], shape))
		return false;
	for (int axis = shape.rank - 1; axis >= 0; axis--) {
		int32_t times = qp_integer_at(op->in[1], axis),
			run = qp_shape_product(done, axis, done.rank);
		struct qp_shape box = { 3, { qp_shape_product(done, 0, axis), times, run } };
		struct qp_view from = { .strides = { [QP_MAX_RANK - 3] = run, 0, 1 } };

		if (times == 1)
			continue;
		done.size[axis] *= times;
		struct qp_tensor *target = qp_shapes_equal(done, shape)
		                                   ? op->out[0]
		                                   : qp_op_temporary(op, source, done);
		if (!target || !qp_op_copy(op, box, source, from, target, qp_dense_view(box)))
			return false;
		source = target;
	}
	return source == op->out[0] || qp_op_alias(op, source, op->out[0]);
}

static bool lower_fill(struct qp_op *op)
{
	if (!qp_op_integers(op, op->in[0], "shape", -1))
		return false;
	if (qp_tensor_elements(op->in[1]) != 1)
		return qp_refuse(op, "it has %d values to fill with, expected 1",
		                 qp_tensor_elements(op->in[1]));

	struct qp_shape shape = qp_shape_from(op->in[0]);
	return qp_op_result(op, op->out[0], shape) &&
	       qp_op_copy(op, shape, op->in[1], (struct qp_view){ 0 }, op->out[0],
	                  qp_dense_view(shape));
}

static bool lower_broadcast_to(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0];

	if (!qp_op_integers(op, op->in[1], "shape", -1) || !qp_op_rank(op, input, -1))
		return false;

	struct qp_shape shape = qp_shape_from(op->in[1]);
	return qp_op_broadcast_shape(op, &shape, input) && qp_op_result(op, op->out[0], shape) &&
	       qp_op_copy(op, shape, input, qp_broadcast_view(qp_shape_of(input)), op->out[0],
	                  qp_dense_view(shape));
}

static bool lower_reverse(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *axes = op->in[1];
	const struct qp_shape shape = qp_shape_of(input);
	struct qp_view from = qp_dense_view(shape);

	if (!qp_op_integers(op, axes, "axis list", -1) || !qp_op_result(op, op->out[0], shape))
		return false;
	for (int i = 0, axis; i < qp_tensor_elements(axes); i++) {
		if (!qp_op_axis(op, qp_integer_at(axes, i), input->rank, &axis))
			return false;
		int32_t *stride = &from.strides[QP_MAX_RANK - input->rank + axis];

		if (*stride > 0) {
			from.offset += (input->shape[axis] - 1) * *stride;
			*stride = -*stride;
		}
	}
	return qp_op_copy(op, shape, input, from, op->out[0], qp_dense_view(shape));
}

/* Reads the amounts before and after each axis, and gives the result its shape. */
static bool start_padding(struct qp_op *op, int32_t amounts[2 * QP_MAX_RANK])
{
	const struct qp_tensor *input = op->in[0];
	struct qp_shape shape;

	if (!qp_op_integers(op, op->in[1], "padding", 2 * input->rank))
		return false;
	for (int i = 0; i < 2 * input->rank; i++)
		amounts[i] = qp_integer_at(op->in[1], i);
	return qp_op_padded_shape(op, input, amounts, &shape) &&
	       qp_op_result(op, op->out[0], shape);
}

static bool lower_pad(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *value = op->in[2];
	int32_t amounts[2 * QP_MAX_RANK];

	if (qp_is_quantized(input) && !qp_op_quantized(op, op->out[0], input->type))
		return false;
	if (value && (value->type != input->type || qp_tensor_elements(value) != 1 || !value->data))
		return qp_refuse(op, "the value to pad with must be one constant %s",
		                 qp_stored_type_name(qp_op_details(op, input)->stored_type));
	return (!value || qp_op_same_quantization(op, value, 0)) && start_padding(op, amounts) &&
	       qp_op_pad(op, input, amounts, value, op->out[0]);
}

static bool lower_mirror_pad(struct qp_op *op)
{
	enum {
		REPEATS_EDGE
	};
	const int32_t repeat = qp_option_byte(op, REPEATS_EDGE) != 0;
	const struct qp_tensor *source = op->in[0];
	int32_t amounts[2 * QP_MAX_RANK];

	if (!start_padding(op, amounts))
		return false;
	for (int axis = source->rank - 1; source && axis >= 0; axis--) {
		const int32_t size = source->shape[axis], before = amounts[2 * axis],
			      after = amounts[2 * axis + 1];

		if (before >= size + repeat || after >= size + repeat)
			return qp_refuse(
				op, "it pads axis %d with more than the axis has to mirror", axis);
		if (!before && !after)
			continue;
		int32_t *indices = qp_op_table(op, before + size + after, sizeof(*indices));

		for (int32_t i = -before; indices && i < size + after; i++)
			indices[before + i] = i < 0      ? -i - repeat
			                      : i < size ? i
			                                 : 2 * (size - 1) + repeat - i;
		source = qp_op_pick(op, source, axis, indices, before + size + after);
	}
	return source && qp_op_alias(op, source, op->out[0]);
}

/* Lays the inputs, which have these shapes, side by side along an axis. */
static bool join(struct qp_op *op, const struct qp_shape *parts, int axis)
{
	struct qp_shape shape = parts[0];

	shape.size[axis] = 0;
	for (int i = 0; i < op->in_count; i++) {
		if (parts[i].rank != shape.rank ||
		    !qp_shapes_equal(qp_shape_without(parts[i], axis),
		                     qp_shape_without(shape, axis)))
			return qp_refuse(op, "the shapes %s and %s cannot be joined along axis %d",
			                 qp_shape_text(op->memory, op->in[0]),
			                 qp_shape_text(op->memory, op->in[i]), axis);
		shape.size[axis] += parts[i].size[axis];
	}
	if (!qp_op_result(op, op->out[0], shape))
		return false;

	struct qp_view to = qp_dense_view(shape);
	for (int i = 0; i < op->in_count; i++) {
		if (op->in[i]->bytes &&
		    !qp_op_copy(op, parts[i], op->in[i], qp_dense_view(parts[i]), op->out[0], to))
			return false;
		to.offset += qp_shape_product(parts[i], axis, shape.rank);
	}
	return true;
}

/* The input on the output's scale, by LiteRT's formula for uint8. NULL after a refusal. */
static const struct qp_tensor *rescale_part(struct qp_op *op, const struct qp_tensor *input)
{
	const struct qp_tensor *out = op->out[0];

	if (!qp_is_quantized(out) || !input->bytes || qp_op_same_quantization(op, input, 0))
		return input;
	if (out->type != QPLUG_INT8 || !qp_op_int8(op, input))
		return NULL;
	op->refusal = NULL;
	op->authority = QP_BY_LITERT;

	const float ratio = input->scale * (1 / out->scale),
		    bias = (float)(INT8_MIN - input->zero_point) * ratio;
	uint8_t *table = qp_allocate(op->memory, QP_BYTE_VALUES, 1);
	const struct qp_layer layer = { .kernel = QP_LOOKUP,
		                        .lookup = { qp_tensor_elements(input), table } };

	for (int32_t x = 0; x < QP_BYTE_VALUES; x++)
		table[x ^ 0x80] =
			(uint8_t)qp_clamp(out->zero_point + qp_round_steps((float)x * ratio + bias),
		                          INT8_MIN, INT8_MAX);

	struct qp_tensor *part = qp_op_emit_step(op, layer, input, QPLUG_INT8, qp_shape_of(input));
	if (part) {
		part->scale = out->scale;
		part->zero_point = out->zero_point;
	}
	return part;
}

static bool lower_concatenation(struct qp_op *op)
{
	enum {
		AXIS,
		ACTIVATION
	};
	struct qp_shape *parts = qp_allocate(op->memory, (size_t)op->in_count, sizeof(*parts));
	int axis;

	if (!qp_op_no_activation(op, ACTIVATION))
		return false;
	for (int i = 0; i < op->in_count; i++) {
		parts[i] = qp_shape_of(op->in[i]);
		op->in[i] = rescale_part(op, op->in[i]);
		if (!op->in[i])
			return false;
	}
	return qp_op_axis(op, qp_option_word(op, AXIS), parts[0].rank, &axis) &&
	       join(op, parts, axis);
}

static bool lower_pack(struct qp_op *op)
{
	enum {
		COUNT,
		AXIS
	};
	struct qp_shape *parts = qp_allocate(op->memory, (size_t)op->in_count, sizeof(*parts));
	int axis;

	if (qp_option_word(op, COUNT) != op->in_count)
		return qp_refuse(op, "values_count is %d, but it has %d inputs",
		                 qp_option_word(op, COUNT), op->in_count);
	if (!qp_op_axis(op, qp_option_word(op, AXIS), op->in[0]->rank + 1, &axis))
		return false;
	for (int i = 0; i < op->in_count; i++) {
		parts[i] = qp_shape_of(op->in[i]);
		if (!qp_op_rank(op, op->in[i], op->in[0]->rank) ||
		    !qp_shape_insert(op, &parts[i], axis, 1))
			return false;
	}
	return join(op, parts, axis);
}

const struct qp_operator_kind qp_arrange_operators[] = {
	{ "BROADCAST_TO", { 2, 2 }, .lower = lower_broadcast_to },
	{ "CONCATENATION", { 1, QP_ANY_NUMBER }, .lower = lower_concatenation, .options_type = 10 },
	{ "FILL", { 2, 2 }, .lower = lower_fill },
	{ "MIRROR_PAD", { 2, 2 }, .lower = lower_mirror_pad, .options_type = 77 },
	{ "PACK", { 1, QP_ANY_NUMBER }, .lower = lower_pack, .options_type = 59 },
	{ "PAD", { 2, 3 }, .lower = lower_pad },
	{ "PADV2", { 2, 3 }, .lower = lower_pad },
	{ "REVERSE_V2", { 2, 2 }, .lower = lower_reverse },
	{ "TILE", { 2, 2 }, .lower = lower_tile },
	{ "TRANSPOSE", { 2, 2 }, .lower = lower_transpose },
	{ 0 },
};
