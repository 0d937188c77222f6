/* SVDF: filters over the features of each sample, and then over their past. */
#include "plugin/pack/ops/parts/recurrent.h"
#include "plugin/pack/ops/parts/weights.h"
#include "plugin/pack/ops/parts/widen.h"

/* An SVDF's inputs. */
enum {
	FEATURE_WEIGHTS = 1,
	TIME_WEIGHTS,
	SVDF_BIAS,
	MEMORY
};
/* Its options. */
enum {
	RANK,
	ACTIVATION
};

static struct qp_rescale svdf_rescale(struct qp_op *op, const struct qp_tensor *input,
                                      const struct qp_tensor *weights,
                                      const struct qp_tensor *output)
{
	return qp_op_changed_ratio(op, input->scale * weights->scale / output->scale,
	                           (double)input->scale * weights->scale / output->scale);
}

/* What each filter makes of this sample, of the memory's type. NULL after a refusal. */
static const struct qp_tensor *emit_features(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *weights = op->in[FEATURE_WEIGHTS],
			       *memory = op->in[MEMORY];
	const int32_t filters = weights->shape[0];
	const struct qp_shape shape = { 2, { input->shape[0], filters } };
	struct qp_layer layer = qp_product_layer(input, input->shape[1], filters);
	struct qp_layer raise = { .kernel = QP_CAST,
		                  .cast = { input->shape[0] * filters, qp_tensor_type(memory),
		                            qp_tensor_type(memory), memory->zero_point } };

	if (input->type == QPLUG_FLOAT32)
		return qp_op_real_weighted(op, &layer, weights, NULL,
		                           qp_activation_bounds(QP_NO_ACTIVATION))
		               ? qp_op_emit_step(op, layer, input, QPLUG_FLOAT32, shape)
		               : NULL;
	layer.conv.out_type = qp_tensor_type(memory);
	layer.conv.out = qp_range_of(layer.conv.out_type, 0);
	layer.conv.weights = weights->data;
	layer.conv.bias = qp_op_table(op, filters, sizeof(int32_t));
	layer.conv.rescales =
		qp_op_repeat_rescale(op, svdf_rescale(op, input, weights, memory), filters);
	if (!layer.conv.bias || !layer.conv.rescales)
		return NULL;

	/* TFLite Micro clamps first, so adding the zero point can wrap. */
	const struct qp_tensor *features = qp_op_emit_step(op, layer, input, memory->type, shape);
	return features && memory->zero_point
	               ? qp_op_emit_step(op, raise, features, memory->type, shape)
	               : features;
}

/* Each filter's memory loses its oldest value, and gains a feature. NULL after a refusal. */
static const struct qp_tensor *slide_memory(struct qp_op *op, const struct qp_tensor *old,
                                            int32_t length)
{
	const int32_t rows = qp_tensor_elements(old) / length;
	const struct qp_tensor *features = emit_features(op);
	struct qp_tensor *memory = features ? qp_op_temporary(op, old, qp_shape_of(old)) : NULL;
	const struct qp_shape kept = { 2, { rows, length - 1 } }, added = { 2, { rows, 1 } };
	const struct qp_view whole = qp_dense_view((struct qp_shape){ 2, { rows, length } });
	struct qp_view newer = whole, last = whole;

	newer.offset = 1;
	last.offset = length - 1;
	if (!memory || (length > 1 && !qp_op_copy(op, kept, old, newer, memory, whole)) ||
	    !qp_op_copy(op, added, features, qp_dense_view(added), memory, last))
		return NULL;
	return qp_op_store_state(op, MEMORY, memory) ? memory : NULL;
}

/* Each element of the result is the dot product of `depth` remembered values and weights. */
static struct qp_layer weigh_memory(const struct qp_tensor *memory, struct qp_shape result,
                                    int32_t depth)
{
	struct qp_matmul p = {
		.each = { .a = { { [QP_LAST_AXIS - 1] = (int32_t)result.size[1] * depth, depth },
		                 .zero = memory->zero_point },
		          .b.strides[QP_LAST_AXIS] = depth,
		          .type = qp_tensor_type(memory) },
		.depth = depth,
	};

	qp_shape_pad(result, p.each.shape);
	return (struct qp_layer){ .kernel = QP_MATMUL, .matmul = p };
}

/* One sum takes all filters of a unit. */
static bool finish_quantized(struct qp_op *op, const struct qp_tensor *memory,
                             struct qp_shape shape, int32_t rank)
{
	const struct qp_tensor *time = op->in[TIME_WEIGHTS];
	struct qp_layer layer = weigh_memory(memory, shape, rank * time->shape[1]);
	int32_t *bias = qp_op_table(op, shape.size[1], sizeof(*bias));

	layer.matmul.each.rescale = svdf_rescale(op, memory, time, op->out[0]);
	layer.matmul.each.out = qp_full_range(op->out[0]);
	layer.matmul.bias = bias;
	return qp_op_bias(op, op->in[SVDF_BIAS], (int32_t)shape.size[1], bias) &&
	       qp_op_emit(op, layer, memory, time, op->out[0]);
}

/* For each unit, its bias and then the sum of each of its filters. NULL after a refusal. */
static const struct qp_tensor *list_terms(struct qp_op *op, const struct qp_tensor *memory,
                                          struct qp_shape shape, int32_t rank)
{
	const int64_t batch = shape.size[0], units = shape.size[1];
	const struct qp_shape filters = { 2, { batch, units * rank } },
			      all = { 3, { batch, units, 1 + rank } };
	const struct qp_shape firsts = { 3, { batch, units, 1 } },
			      others = { 3, { batch, units, rank } }, column = { 2, { units, 1 } };
	const struct qp_tensor *time = qp_op_widened(op, op->in[TIME_WEIGHTS]);
	const struct qp_tensor *bias =
		time ? qp_op_real_constant(
			       op, column,
			       qp_op_real_values(op, op->in[SVDF_BIAS], "bias", (int32_t)units))
		     : NULL;
	struct qp_tensor *sums = bias ? qp_op_temporary(op, op->out[0], filters) : NULL;
	struct qp_tensor *terms = sums ? qp_op_temporary(op, op->out[0], all) : NULL;

	if (!terms)
		return NULL;

	struct qp_layer layer = weigh_memory(memory, filters, time->shape[1]);
	struct qp_view after_bias = qp_dense_view(all);

	layer.matmul.out_type = QP_FLOAT32;
	after_bias.offset = 1;
	return qp_op_emit(op, layer, memory, time, sums) &&
	                       qp_op_copy(op, firsts, bias, qp_broadcast_view(column), terms,
	                                  qp_dense_view(all)) &&
	                       qp_op_copy(op, others, sums, qp_dense_view(others), terms,
	                                  after_bias)
	               ? terms
	               : NULL;
}

static bool finish_real(struct qp_op *op, const struct qp_tensor *memory, struct qp_shape shape,
                        int32_t rank)
{
	const struct qp_tensor *terms = list_terms(op, memory, shape, rank);
	struct qp_layer add = { .kernel = QP_REDUCE,
		                .reduce = { .reduced = 1 << QP_LAST_AXIS, QP_FLOAT32, QP_PLUS } };
	struct qp_bounds bounds;

	if (!terms || !qp_op_bounds(op, ACTIVATION, &bounds))
		return false;
	qp_shape_pad(qp_shape_of(terms), add.reduce.shape);
	if (!qp_option_byte(op, ACTIVATION))
		return qp_op_emit(op, add, terms, NULL, op->out[0]);

	const struct qp_tensor *sums = qp_op_emit_step(op, add, terms, QPLUG_FLOAT32, shape);
	const struct qp_real clamp = { qp_tensor_elements(op->out[0]), QP_CLAMP, 0, bounds.min,
		                       bounds.max };

	return sums && qp_op_emit(op, (struct qp_layer){ .kernel = QP_REAL, .real = clamp }, sums,
	                          NULL, op->out[0]);
}

static bool check_types(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *time = op->in[TIME_WEIGHTS];

	if (input->type == QPLUG_FLOAT32)
		return qp_op_real(op, input);
	return qp_op_int8(op, input) &&
	       qp_op_quantized(op, time, time->type == QPLUG_INT16 ? QPLUG_INT16 : QPLUG_INT8);
}

static bool lower_svdf(struct qp_op *op)
{
	const struct qp_tensor *input = op->in[0], *time = op->in[TIME_WEIGHTS];
	const bool real = input->type == QPLUG_FLOAT32;
	const int32_t rank = qp_option_word(op, RANK), filters = time->shape[0],
		      length = time->shape[1];

	if (!check_types(op) || !qp_op_rank(op, input, 2) || !qp_op_rank(op, time, 2) ||
	    !qp_op_matrix(op, op->in[FEATURE_WEIGHTS], filters, input->shape[1]))
		return false;
	if (rank < 1 || filters % rank || !op->in[MEMORY])
		return qp_refuse(op, "it needs a state, and a rank that divides its %d filters",
		                 filters);

	const struct qp_shape shape = { 2, { input->shape[0], filters / rank } };
	const struct qp_tensor *old =
		qp_op_load_state(op, MEMORY, real ? QPLUG_FLOAT32 : time->type,
	                         (int64_t)input->shape[0] * filters * length);
	const struct qp_tensor *memory = old ? slide_memory(op, old, length) : NULL;

	return memory && qp_op_result(op, op->out[0], shape) &&
	       (real ? finish_real : finish_quantized)(op, memory, shape, rank);
}

const struct qp_operator_kind qp_svdf_operators[] = {
	{ "SVDF", { 3, 5 }, .lower = lower_svdf, .options_type = 6, .state_inputs = 1 << MEMORY },
	{ 0 },
};
