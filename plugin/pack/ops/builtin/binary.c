/* Elementwise operators with two or three inputs, which broadcast as NumPy's do. */
#include <math.h>
#include <string.h>

#include "plugin/pack/ops/parts/elementwise.h"
#include "plugin/pack/ops/quantization.h"

enum {
	ACTIVATION
};

static bool start(struct qp_op *op, struct qp_binary *p)
{
	p->type = qp_tensor_type(op->in[0]);
	return qp_op_int8_or_16(op, op->in[0]) && qp_op_int8_or_16(op, op->in[1]) &&
	       qp_op_broadcast(op, p->shape, &p->a, &p->b) &&
	       qp_op_activation(op, ACTIVATION, &p->out);
}

/* With one side fixed, the layer is a function of the other alone. */
static bool emit(struct qp_op *op, struct qp_layer layer)
{
	struct qp_layer on_all_bytes = layer;

	for (int varying = 1; varying >= 0; varying--) {
		if (!op->in[!varying]->data || qp_tensor_elements(op->in[!varying]) != 1)
			continue;
		qp_shape_pad((struct qp_shape){ 1, { QP_BYTE_VALUES } }, on_all_bytes.binary.shape);
		(varying ? &on_all_bytes.binary.b : &on_all_bytes.binary.a)->strides[QP_LAST_AXIS] =
			1;
		return qp_op_emit_bytewise(op, layer, on_all_bytes, varying);
	}
	return qp_op_emit(op, layer, op->in[0], op->in[1], op->out[0]);
}

/* Brings both inputs to twice the larger scale, which it returns. */
static double share_scale(const struct qp_op *op, struct qp_binary *p)
{
	const double a = op->in[0]->scale, b = op->in[1]->scale, common = 2 * fmax(a, b);

	p->a.rescale = qp_rescale_of(a / common);
	p->b.rescale = qp_rescale_of(b / common);
	return common;
}

static bool lower_sum(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = op->variant == QP_PLUS ? QP_ADD : QP_SUB };
	struct qp_binary *p = &layer.binary;

	if (!start(op, p))
		return false;

	const float a = op->in[0]->scale, b = op->in[1]->scale, out = op->out[0]->scale;
	const float gain = (float)(1 << qp_add_shift(p->type)), rounded = 2 * fmaxf(a, b);
	const double common = share_scale(op, p), ratio = common / (gain * (double)out);

	p->rescale = qp_rescale_of(ratio);
	/* The older TFLite Micro rounds every step of SUB to float. */
	if (layer.kernel == QP_SUB) {
		p->a.rescale = qp_op_changed_ratio(op, a / rounded, a / common);
		p->b.rescale = qp_op_changed_ratio(op, b / rounded, b / common);
		p->rescale = qp_op_changed_ratio(op, rounded / (gain * out), ratio);
	}
	return emit(op, layer);
}

static bool lower_squared_difference(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_SQUARED_DIFFERENCE };

	if (!start(op, &layer.binary))
		return false;

	const double common = share_scale(op, &layer.binary);
	const float gain = (float)(1 << 2 * qp_squared_difference_shift(layer.binary.type));

	layer.binary.rescale = qp_rescale_of(common * common / (gain * op->out[0]->scale));
	return emit(op, layer);
}

static struct qp_rescale product_rescale(const struct qp_op *op, float factor)
{
	return qp_rescale_of((double)op->in[0]->scale * factor / op->out[0]->scale);
}

static bool lower_mul(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_MUL };

	if (!start(op, &layer.binary))
		return false;
	layer.binary.rescale = product_rescale(op, op->in[1]->scale);
	return emit(op, layer);
}

static bool lower_div(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_DIV };

	if (!qp_op_int8(op, op->in[0]) || !start(op, &layer.binary))
		return false;

	const float a = op->in[0]->scale, b = op->in[1]->scale, out = op->out[0]->scale;
	layer.binary.rescale = qp_op_changed_ratio(op, a / (b * out), a / ((double)b * out));
	return emit(op, layer);
}

/* With int16, the slopes are int8, and are widened first. */
static bool lower_prelu(struct qp_op *op)
{
	const struct qp_tensor *slopes = op->in[1];
	struct qp_layer layer = { .kernel = QP_PRELU };
	struct qp_binary *p = &layer.binary;

	if (!qp_op_int8_or_16(op, op->in[0]) || !qp_op_quantized(op, slopes, QPLUG_INT8) ||
	    !qp_op_broadcast(op, p->shape, &p->a, &p->b))
		return false;
	p->type = qp_tensor_type(op->in[0]);
	p->out = qp_full_range(op->out[0]);
	p->a.rescale = product_rescale(op, 1);
	p->rescale = product_rescale(op, slopes->scale);
	if (p->type == QP_INT16) {
		const struct qp_cast widen = { qp_tensor_elements(slopes), .out_type = QP_INT16 };

		op->in[1] =
			qp_op_emit_step(op, (struct qp_layer){ .kernel = QP_CAST, .cast = widen },
		                        slopes, QPLUG_INT16, qp_shape_of(slopes));
	}
	return op->in[1] && emit(op, layer);
}

static bool lower_extreme(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = op->variant == QP_LARGER ? QP_MAXIMUM : QP_MINIMUM };

	return start(op, &layer.binary) && emit(op, layer);
}

/* The first four operations have a fused activation. */
static bool read_bounds(struct qp_op *op, struct qp_combine *p)
{
	struct qp_bounds bounds = qp_activation_bounds(QP_NO_ACTIVATION);
	/* TFLite Micro's ADD of int32 ignores it. */
	const bool ignored = p->type == QP_INT32 && p->operation == QP_PLUS;

	if (p->operation <= QP_QUOTIENT && !ignored &&
	    !qp_op_finite_bounds(op, ACTIVATION, &bounds))
		return false;
	p->min = bounds.min;
	p->max = bounds.max;
	return true;
}

/* The variant is an enum qp_operation. */
static bool emit_combined(struct qp_op *op)
{
	const struct qp_tensor *a = op->in[0], *b = op->in[1];
	struct qp_combine p = { .type = qp_tensor_type(a), .operation = op->variant };

	if (!qp_op_type(op, b, a->type) ||
	    !qp_op_type(op, op->out[0], p.operation >= QP_EQUAL ? QPLUG_BOOL : a->type) ||
	    !read_bounds(op, &p) || !qp_op_broadcast(op, p.shape, &p.a, &p.b))
		return false;
	if (p.type == QP_INT8) {
		p.a.rescale = qp_rescale_of(a->scale);
		p.b.rescale = qp_rescale_of(b->scale);
	}
	return qp_op_emit(op, (struct qp_layer){ .kernel = QP_COMBINE, .combine = p }, a, b,
	                  op->out[0]);
}

static bool arithmetic(struct qp_op *op)
{
	return op->in[0]->type == QPLUG_BOOL ? qp_refuse_type(op, op->in[0]) : emit_combined(op);
}

static bool real_arithmetic(struct qp_op *op)
{
	return qp_op_real(op, op->in[0]) && emit_combined(op);
}

static bool compare_quantized(struct qp_op *op)
{
	return qp_op_quantized(op, op->in[0], QPLUG_INT8) &&
	       qp_op_quantized(op, op->in[1], QPLUG_INT8) && emit_combined(op);
}

/* NOT compares its one input with false. */
static bool lower_logical(struct qp_op *op)
{
	static const uint8_t no = 0;

	if (!qp_op_type(op, op->in[0], QPLUG_BOOL))
		return false;
	if (!op->in[1])
		op->in[1] = qp_op_constant(op, op->in[0], (struct qp_shape){ 0 }, &no);
	return op->in[1] && emit_combined(op);
}

/* The variant says whether a condition of rank 1 goes along the first axis, as in SELECT. */
static bool lower_select(struct qp_op *op)
{
	struct qp_shape condition = qp_shape_of(op->in[0]), shape = { 0 };
	struct qp_layer layer = { .kernel = QP_SELECT, .input_count = 3, .output_count = 1 };
	struct qp_select *p = &layer.select;
	struct qp_tensor *out = op->out[0];

	if (!qp_op_type(op, op->in[0], QPLUG_BOOL) || !qp_op_type(op, op->in[1], out->type) ||
	    !qp_op_type(op, op->in[2], out->type) || !qp_op_rank(op, op->in[0], -1) ||
	    !qp_op_broadcast_shape(op, &shape, op->in[1]) ||
	    !qp_op_broadcast_shape(op, &shape, op->in[2]))
		return false;
	if (op->variant && condition.rank == 1)
		while (condition.rank < shape.rank)
			condition.size[condition.rank++] = 1;
	if (!qp_shape_broadcast(&shape, condition))
		return qp_refuse(op, "its condition of shape %s does not broadcast",
		                 qp_shape_text(op->memory, op->in[0]));

	const struct qp_view views[] = { qp_broadcast_view(condition),
		                         qp_broadcast_view(qp_shape_of(op->in[1])),
		                         qp_broadcast_view(qp_shape_of(op->in[2])) };
	qp_shape_pad(shape, p->shape);
	memcpy(p->condition, views[0].strides, sizeof(p->condition));
	memcpy(p->yes, views[1].strides, sizeof(p->yes));
	memcpy(p->no, views[2].strides, sizeof(p->no));
	p->element_bytes = (int32_t)qplug_type_bytes(out->type);
	return qp_op_result(op, out, shape) && qp_op_emit_many(op, layer, op->in, op->out);
}

const struct qp_operator_kind qp_binary_operators[] = {
	{ "ADD", { 2, 2 }, lower_sum, arithmetic, .variant = QP_PLUS, .options_type = 11 },
	{ "DIV", { 2, 2 }, lower_div, arithmetic, .variant = QP_QUOTIENT, .options_type = 29 },
	{ "EQUAL", { 2, 2 }, compare_quantized, emit_combined, .variant = QP_EQUAL },
	{ "FLOOR_DIV", { 2, 2 }, NULL, arithmetic, .variant = QP_FLOORED_QUOTIENT },
	{ "FLOOR_MOD", { 2, 2 }, NULL, arithmetic, .variant = QP_REMAINDER },
	{ "GREATER", { 2, 2 }, compare_quantized, emit_combined, .variant = QP_GREATER },
	{ "GREATER_EQUAL",
	  { 2, 2 },
	  compare_quantized,
	  emit_combined,
	  .variant = QP_GREATER_EQUAL },
	{ "LESS", { 2, 2 }, compare_quantized, emit_combined, .variant = QP_LESS },
	{ "LESS_EQUAL", { 2, 2 }, compare_quantized, emit_combined, .variant = QP_LESS_EQUAL },
	{ "LOGICAL_AND", { 2, 2 }, lower_logical, .variant = QP_SMALLER },
	{ "LOGICAL_NOT", { 1, 1 }, lower_logical, .variant = QP_EQUAL },
	{ "LOGICAL_OR", { 2, 2 }, lower_logical, .variant = QP_LARGER },
	{ "MAXIMUM", { 2, 2 }, lower_extreme, arithmetic, .variant = QP_LARGER },
	{ "MINIMUM", { 2, 2 }, lower_extreme, arithmetic, .variant = QP_SMALLER },
	{ "MUL", { 2, 2 }, lower_mul, arithmetic, .variant = QP_TIMES, .options_type = 21 },
	{ "NOT_EQUAL", { 2, 2 }, compare_quantized, emit_combined, .variant = QP_NOT_EQUAL },
	{ "POW", { 2, 2 }, real_arithmetic, .variant = QP_POWER },
	{ "PRELU", { 2, 2 }, lower_prelu, real_arithmetic, .variant = QP_LEAK },
	{ "SELECT", { 3, 3 }, lower_select, .variant = true },
	{ "SELECT_V2", { 3, 3 }, .lower = lower_select },
	{ "SQUARED_DIFFERENCE",
	  { 2, 2 },
	  lower_squared_difference,
	  arithmetic,
	  .variant = QP_SQUARED_DISTANCE },
	{ "SUB", { 2, 2 }, lower_sum, arithmetic, .variant = QP_MINUS, .options_type = 28 },
	{ 0 },
};
