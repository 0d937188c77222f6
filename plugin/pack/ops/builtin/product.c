/* Products of matrices. */
#include <math.h>

#include "plugin/pack/ops/parts/elementwise.h"
#include "plugin/pack/ops/parts/moves.h"
#include "plugin/pack/ops/parts/weights.h"
#include "plugin/pack/ops/parts/widen.h"

enum {
	ACTIVATION = 0,
	WEIGHTS_FORMAT = 1,
	KEEP_RANK = 2,
	BIAS_TYPE = 4
};

/* The bias is added as it is, so it must be on the scale of the sum. */
static bool check_bias_scale(struct qp_op *op)
{
	const struct qp_tensor *bias = op->in[2];
	const struct qp_tensor *const scaled[] = { op->in[0], op->in[1], op->out[0], bias };
	double expected = (double)op->in[0]->scale * op->in[1]->scale;

	if (!bias || qp_op_details(op, op->in[1])->scales.count != 1 ||
	    fabs(expected - bias->scale) <= 0.02 * op->out[0]->scale)
		return true;
	for (int i = 0; i < 4; i++)
		if (scaled[i]->scale != 0 && !isnormal(scaled[i]->scale))
			return qp_refuse(op,
			                 "tensor '%s' has the scale %g, which is %s; calibrate the "
			                 "model with finite data that varies",
			                 scaled[i]->name, (double)scaled[i]->scale,
			                 isfinite(scaled[i]->scale) ? "denormal" : "not finite");
	return qp_refuse(op,
	                 "the bias has the scale %.9g, expected %.12g to within 2%% of the "
	                 "output's scale, %g; convert the model again",
	                 (double)bias->scale, expected, (double)op->out[0]->scale);
}

/* Both inputs are stacks of rows of `depth`, and the result has their dot products. */
static struct qp_layer matmul_layer(struct qp_op *op, struct qp_shape a, struct qp_shape b,
                                    struct qp_shape result)
{
	const struct qp_view from_a = qp_broadcast_view(a), from_b = qp_broadcast_view(b);
	struct qp_matmul p = {
		.each = { .a.zero = op->in[0]->zero_point,
		          .b.zero = op->in[1]->zero_point,
		          .type = qp_tensor_type(op->in[0]) },
		.depth = (int32_t)a.size[a.rank - 1],
		.out_type = qp_tensor_type(op->out[0]),
	};

	if (p.out_type != QP_FLOAT32) {
		p.each.rescale = qp_op_product_rescale(op, op->in[0]->scale, op->in[1]->scale,
		                                       op->out[0]->scale);
		p.each.out = qp_full_range(op->out[0]);
	}
	qp_shape_pad(result, p.each.shape);
	for (int axis = 0; axis < QP_LAST_AXIS; axis++) {
		p.each.a.strides[axis] = from_a.strides[axis];
		p.each.b.strides[axis + (axis == QP_LAST_AXIS - 1)] = from_b.strides[axis];
	}
	return (struct qp_layer){ .kernel = QP_MATMUL, .matmul = p };
}

/* The bias, which may be computed too, is added by a second layer. */
static bool emit_computed_reals(struct qp_op *op, struct qp_shape rows, struct qp_shape result)
{
	const struct qp_shape row = { 1, { result.size[1] } };
	const struct qp_tensor *weights = qp_op_widened(op, op->in[1]), *bias = op->in[2];
	struct qp_tensor *sums = weights ? qp_op_temporary(op, op->out[0], result) : NULL;
	struct qp_bounds bounds;

	if (!sums || !qp_op_finite_bounds(op, ACTIVATION, &bounds))
		return false;
	if (!bias)
		bias = qp_op_real_constant(op, row, qp_op_table(op, row.size[0], sizeof(float)));
	if (!bias || !qp_op_type(op, bias, QPLUG_FLOAT32))
		return false;
	if (qp_tensor_elements(bias) != row.size[0])
		return qp_refuse(op, "the bias has %d values, expected %d",
		                 qp_tensor_elements(bias), (int)row.size[0]);
	return qp_op_emit(op, matmul_layer(op, rows, qp_shape_of(weights), result), op->in[0],
	                  weights, sums) &&
	       qp_op_emit(op, qp_real_combine_layer(QP_PLUS, result, row, bounds), sums, bias,
	                  op->out[0]);
}

static bool emit_computed(struct qp_op *op, struct qp_shape rows, struct qp_shape result)
{
	int32_t *bias = qp_op_table(op, result.size[1], sizeof(*bias));
	struct qp_range range;

	if (!qp_op_int8(op, op->in[0]) || !qp_op_int8(op, op->in[1]) ||
	    !qp_op_bias(op, op->in[2], (int32_t)result.size[1], bias) ||
	    !qp_op_activation(op, ACTIVATION, &range))
		return false;

	struct qp_layer layer = matmul_layer(op, rows, qp_shape_of(op->in[1]), result);
	layer.matmul.bias = bias;
	layer.matmul.each.out = range;
	return qp_op_emit(op, layer, op->in[0], op->in[1], op->out[0]);
}

/* LiteRT scales these sums in double, so a first layer leaves them whole. */
static bool emit_legacy(struct qp_op *op, struct qp_layer layer)
{
	const struct qp_layer scaling = {
		.kernel = QP_SCALE_SUMS,
		.scale_sums = { qp_tensor_elements(op->out[0]), op->in[0]->scale, op->in[1]->scale,
		                op->out[0]->scale, layer.conv.out },
	};

	layer.conv.out_type = QP_INT32;
	layer.conv.out = (struct qp_range){ 0, INT32_MIN, INT32_MAX };
	layer.conv.rescales =
		qp_op_repeat_rescale(op, qp_rescale_of(1), layer.conv.window.out.channels);

	const struct qp_tensor *sums = layer.conv.rescales
	                                       ? qp_op_emit_step(op, layer, op->in[0], QPLUG_INT32,
	                                                         qp_shape_of(op->out[0]))
	                                       : NULL;
	return sums && qp_op_emit(op, scaling, sums, NULL, op->out[0]);
}

static bool lower_fully_connected(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *weights = op->in[1];
	const bool real = input->type == QPLUG_FLOAT32;
	const bool computed = (!weights->data && !qp_op_is_legacy(op, input)) ||
	                      (real && op->in[2] && !op->in[2]->data);

	if (!qp_op_quantized_or_real(op, input) ||
	    !(computed && !weights->data ? qp_op_rank(op, weights, 2)
	                                 : qp_op_weights(op, weights, 2)) ||
	    !(real || check_bias_scale(op)))
		return false;
	if (qp_option_byte(op, WEIGHTS_FORMAT))
		return qp_refuse(op, "shuffled weights are not supported; convert with the default "
		                     "weights format");

	int32_t channels = weights->shape[0], depth = weights->shape[1];
	const struct qp_shape rows = { 2, { qp_tensor_elements(input) / depth, depth } };
	const struct qp_shape result = { 2, { rows.size[0], channels } };
	struct qp_shape shape = result;
	struct qp_layer layer = qp_product_layer(input, depth, channels);

	if (qp_tensor_elements(input) % depth)
		return qp_refuse_weights(op, input);
	if (input->rank && input->shape[input->rank - 1] == depth &&
	    (qp_option_byte(op, KEEP_RANK) || op->out[0]->rank == input->rank)) {
		shape = qp_shape_of(input);
		shape.size[shape.rank - 1] = channels;
	}
	if (!qp_op_result(op, op->out[0], shape))
		return false;
	if (computed)
		return (real ? emit_computed_reals : emit_computed)(op, rows, result);
	if (!qp_op_weighted(op, &layer, input, op->in[2],
	                    (struct qp_weighted_fields){ ACTIVATION, BIAS_TYPE }))
		return false;
	return qp_op_is_legacy(op, input) ? emit_legacy(op, layer)
	                                  : qp_op_emit(op, layer, input, NULL, op->out[0]);
}

/* Swaps the last two axes, if asked to. NULL after a refusal. */
static const struct qp_tensor *as_rows(struct qp_op *op, const struct qp_tensor *matrix, bool swap)
{
	const int last = matrix->rank - 1;
	struct qp_shape shape = qp_shape_of(matrix);
	int order[QP_MAX_RANK] = { 0, 1, 2, 3, 4, 5 };

	if (!swap)
		return matrix;
	order[last] = last - 1;
	order[last - 1] = last;
	shape.size[last] = matrix->shape[last - 1];
	shape.size[last - 1] = matrix->shape[last];
	return qp_op_emit_step(op, qp_permutation_layer(matrix, qp_shape_of(matrix), order), matrix,
	                       matrix->type, shape);
}

/* One constant matrix is the weights of a fully connected layer. */
static bool emit_as_fully_connected(struct qp_op *op, const struct qp_matmul *p,
                                    const struct qp_tensor *a, const struct qp_tensor *b)
{
	const int32_t channels = p->each.shape[QP_LAST_AXIS];
	struct qp_layer layer = qp_product_layer(a, p->depth, channels);

	if (a->type == QPLUG_FLOAT32)
		return qp_op_real_weighted(op, &layer, b, NULL,
		                           qp_activation_bounds(QP_NO_ACTIVATION)) &&
		       qp_op_emit(op, layer, a, NULL, op->out[0]);
	layer.conv.out = p->each.out;
	layer.conv.weights = b->data;
	layer.conv.bias = qp_op_table(op, channels, sizeof(int32_t));
	layer.conv.rescales = qp_op_repeat_rescale(op, p->each.rescale, channels);
	return layer.conv.bias && layer.conv.rescales && qp_op_emit(op, layer, a, NULL, op->out[0]);
}

static bool lower_batch_matmul(struct qp_op *op)
{
	enum {
		SWAP_A,
		SWAP_B
	};

	if (!qp_op_quantized_or_real(op, op->in[0]))
		return false;
	if (op->in[0]->type == QPLUG_FLOAT32) {
		op->lowering->graph->dynamic_range |= qp_is_quantized(op->in[1]);
		op->in[1] = qp_op_widened(op, op->in[1]);
	}
	if (!op->in[1] || !qp_op_quantized_or_real(op, op->in[1]))
		return false;
	if (op->in[0]->rank < 2 || op->in[1]->rank < 2)
		return qp_refuse_weights(op, op->in[0]);

	const struct qp_tensor *a = as_rows(op, op->in[0], qp_option_byte(op, SWAP_A));
	const struct qp_tensor *b = a ? as_rows(op, op->in[1], !qp_option_byte(op, SWAP_B)) : NULL;
	if (!b)
		return false;

	struct qp_shape shape = qp_shape_of(a), other = qp_shape_of(b);
	const int32_t depth = a->shape[a->rank - 1], columns = b->shape[b->rank - 2];

	other.size[other.rank - 2] = 1;
	if (b->shape[b->rank - 1] != depth || !qp_shape_broadcast(&shape, other))
		return qp_refuse_weights(op, op->in[0]);
	shape.size[shape.rank - 1] = columns;
	if (!qp_op_result(op, op->out[0], shape))
		return false;

	const struct qp_layer layer = matmul_layer(op, qp_shape_of(a), qp_shape_of(b), shape);
	if (b->data && b->type != QPLUG_INT16 && !b->zero_point &&
	    qp_tensor_elements(b) == columns * depth)
		return emit_as_fully_connected(op, &layer.matmul, a, b);
	return qp_op_emit(op, layer, a, b, op->out[0]);
}

const struct qp_operator_kind qp_product_operators[] = {
	{ "BATCH_MATMUL", { 2, 2 }, .lower = lower_batch_matmul, .options_type = 101 },
	{ "FULLY_CONNECTED", { 2, 3 }, .lower = lower_fully_connected, .options_type = 8 },
	{ 0 },
};
