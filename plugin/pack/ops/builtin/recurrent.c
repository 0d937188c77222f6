/* LSTM and SVDF. Each copies its state out, works on the copy, and copies the result back. */
#include <math.h>
#include <string.h>

#include "plugin/pack/ops/parts/curves.h"
#include "plugin/pack/ops/parts/weights.h"
#include "plugin/pack/ops/quantization.h"
#include "plugin/pack/support/model_limits.h"

/* An LSTM's inputs. Weights and biases come in the order of enum qp_gate. */
enum {
	INPUT_WEIGHTS = 1,
	HIDDEN_WEIGHTS = 5,
	PEEPHOLES = 9,
	BIASES = 12,
	PROJECTION = 16,
	HIDDEN = 18,
	CELL = 19,
	NORMALIZATION = 20
};
/* Its options. */
enum {
	ACTIVATION = 0,
	CELL_CLIP = 1,
	TIME_MAJOR = 3,
	DIAGONAL = 5
};
enum {
	ACTIVATION_TANH = 4
};

/* The scales of a gate before and after its sigmoid. */
#define PRODUCT_SCALE 0x1p-12f
#define GATE_SCALE 0x1p-15

static struct qp_tensor *state_of(const struct qp_op *op, int input)
{
	return &op->lowering->graph->tensors[op->in[input]->storage];
}

/* A copy of the variable tensor, which holds `count` elements. NULL after a refusal. */
static struct qp_tensor *load_state(struct qp_op *op, int input, enum qplug_type type,
                                    int64_t count)
{
	struct qp_tensor *state = state_of(op, input), *copy;
	const struct qp_tensor_details *details = qp_op_details(op, op->in[input]);

	if (!details->variable || !details->known_type || qp_tensor_elements(state) != count) {
		qp_record_refusal(op, "input %d must be a variable tensor of %lld values", input,
		                  (long long)count);
		return NULL;
	}
	op->folds = false;
	if (!qp_op_quantized(op, state, type) || (!state->is_state && !qp_op_make_state(op, state)))
		return NULL;
	copy = qp_op_temporary(op, state, qp_shape_of(state));
	return copy && qp_op_copy_whole(op, state, copy) ? copy : NULL;
}

static bool check_matrix(struct qp_op *op, const struct qp_tensor *weights, int32_t rows,
                         int32_t depth)
{
	if (!qp_op_weights(op, weights, 2) || !qp_op_quantized(op, weights, QPLUG_INT8))
		return false;
	return (weights->shape[0] == rows && weights->shape[1] == depth && !weights->zero_point) ||
	       qp_refuse(op, "tensor '%s' must be symmetric weights of shape [%d, %d]",
	                 weights->name, rows, depth);
}

static bool check_plain_lstm(struct qp_op *op)
{
	bool plain = !qp_option_byte(op, DIAGONAL);

	for (int i = 0; i < QP_FIXED_INPUTS; i++)
		plain &= !op->in[i] == ((i >= PEEPHOLES && i < BIASES) ||
		                        (i >= PROJECTION && i < HIDDEN) || i >= NORMALIZATION);
	if (!plain)
		return qp_refuse(op, "only a plain LSTM is supported, without peepholes, "
		                     "projection, coupled gates or layer normalization");
	if (qp_option_byte(op, ACTIVATION) != ACTIVATION_TANH)
		return qp_refuse(op, "its activation must be TANH");
	return qp_op_int8_or_16(op, op->in[0]) && qp_op_rank(op, op->in[0], 3) &&
	       qp_op_weights(op, op->in[INPUT_WEIGHTS], 2);
}

/* The biases of all four gates, as wide as the layer's sums. The hidden state's product has none.
 */
static bool join_biases(struct qp_op *op, struct qp_conv *conv, bool present)
{
	const int32_t units = conv->window.out.channels / QP_GATE_COUNT;
	const enum qplug_type type = qplug_type_traits(conv->in_type)->accumulator;
	uint8_t *values = qp_op_table(op, conv->window.out.channels, qplug_type_bytes(type));

	if (type == QPLUG_INT64)
		conv->wide_bias = (const void *)values;
	else
		conv->bias = (const void *)values;
	for (int gate = 0; values && present && gate < QP_GATE_COUNT; gate++) {
		const struct qp_tensor *bias = op->in[BIASES + gate];

		if (!qp_op_type(op, bias, type) || !qp_op_integers(op, bias, "bias", units))
			return false;
		memcpy(values + (size_t)gate * bias->bytes, bias->data, bias->bytes);
	}
	return values != NULL;
}

/* One fully connected layer, to int16, for all four gates. */
static bool join_gates(struct qp_op *op, const struct qp_tensor *input, int32_t depth, int first,
                       struct qp_layer *layer)
{
	const int32_t units = op->in[INPUT_WEIGHTS]->shape[0];
	int8_t *weights = qp_op_table(op, (int64_t)QP_GATE_COUNT * units * depth, 1);
	struct qp_rescale *rescales =
		qp_op_table(op, (int64_t)QP_GATE_COUNT * units, sizeof(*rescales));

	if (!weights || !rescales)
		return false;
	*layer = qp_product_layer(input, depth, QP_GATE_COUNT * units);
	layer->conv.out_type = QP_INT16;
	layer->conv.out = qp_range_of(QP_INT16, 0);
	layer->conv.weights = weights;
	layer->conv.rescales = rescales;
	for (int gate = 0; gate < QP_GATE_COUNT; gate++) {
		const struct qp_tensor *matrix = op->in[first + gate];

		if (!check_matrix(op, matrix, units, depth))
			return false;
		weights = mempcpy(weights, matrix->data, matrix->bytes);
		for (int32_t unit = 0; unit < units; unit++)
			*rescales++ = qp_op_product_rescale(op, input->scale, matrix->scale,
			                                    PRODUCT_SCALE);
	}
	return join_biases(op, &layer->conv, first == INPUT_WEIGHTS);
}

static struct qp_tensor *emit_gates(struct qp_op *op, struct qp_layer layer,
                                    const struct qp_tensor *input)
{
	const struct qp_extent out = layer.conv.window.out;
	struct qp_tensor *gates = qp_op_emit_step(
		op, layer, input, QPLUG_INT16, (struct qp_shape){ 2, { out.width, out.channels } });

	if (gates) {
		gates->name = "gates";
		gates->scale = PRODUCT_SCALE;
		gates->zero_point = 0;
	}
	return gates;
}

static bool describe_cell(struct qp_op *op, struct qp_lstm_cell *p)
{
	const struct qp_tensor *hidden = op->in[HIDDEN], *cell = op->in[CELL];
	const float clip = qp_table_float(op->options, CELL_CLIP, 0);
	/* How far the cell's scale lies above that of a product, as a power of two. */
	const int32_t shift = (int32_t)roundf(qp_log(cell->scale) / qp_log(2)) + 12;

	if (shift < -30 || shift > 14)
		return qp_refuse(op, "its cell has the scale %g, expected 2^-42 to 4",
		                 (double)cell->scale);
	if (hidden->type == QPLUG_INT16 && hidden->zero_point)
		return qp_refuse(op, "its int16 state must have the zero point 0");
	p->type = qp_tensor_type(hidden);
	p->forget = qp_rescale_of(GATE_SCALE);
	p->update = qp_rescale_of(GATE_SCALE * GATE_SCALE / cell->scale);
	p->output = qp_rescale_of(GATE_SCALE * GATE_SCALE / hidden->scale);
	p->cell_input = shift < 0 ? (struct qp_sigmoid_input){ 3, -shift }
	                          : (struct qp_sigmoid_input){ 3 << shift, 0 };
	p->cell = qp_range_of(QP_INT16, 0);
	if (clip > 0) {
		p->cell.max = (int32_t)fmin((double)clip / cell->scale, INT16_MAX);
		p->cell.min = -p->cell.max;
	}
	p->hidden = qp_full_range(hidden);
	p->points = qp_sigmoid_points(op);
	return true;
}

static bool count_steps(struct qp_op *op, int32_t steps)
{
	op->lowering->time_steps += steps;
	return op->lowering->time_steps <= QP_MAX_TIME_STEPS ||
	       qp_refuse(op,
	                 "its %d time steps take the model past the limit of %d; convert it for a "
	                 "shorter sequence",
	                 steps, QP_MAX_TIME_STEPS);
}

/* One product for the whole input sequence, and then a product and a cell for each time step. */
static bool lower_lstm(struct qp_op *op)
{
	if (!check_plain_lstm(op))
		return false;

	const struct qp_tensor *input = op->in[0];
	const bool time_major = qp_option_byte(op, TIME_MAJOR);
	const int32_t batch = input->shape[time_major], steps = input->shape[!time_major];
	const int32_t units = op->in[INPUT_WEIGHTS]->shape[0];
	struct qp_tensor *hidden = load_state(op, HIDDEN, input->type, (int64_t)batch * units);
	struct qp_tensor *cell =
		hidden ? load_state(op, CELL, QPLUG_INT16, (int64_t)batch * units) : NULL;
	struct qp_layer from_input, from_hidden;
	struct qp_layer step = { .kernel = QP_LSTM_CELL,
		                 .input_count = 3,
		                 .output_count = 3,
		                 .lstm_cell = { batch, units,
		                                .row_step = time_major ? 1 : steps } };

	if (!cell || !count_steps(op, steps) || !describe_cell(op, &step.lstm_cell) ||
	    !qp_op_result(op, op->out[0],
	                  (struct qp_shape){ 3, { input->shape[0], input->shape[1], units } }) ||
	    !join_gates(op, input, input->shape[2], INPUT_WEIGHTS, &from_input) ||
	    !join_gates(op, hidden, units, HIDDEN_WEIGHTS, &from_hidden))
		return false;

	const struct qp_tensor *sequence = emit_gates(op, from_input, input);
	for (int32_t t = 0; sequence && t < steps; t++) {
		const struct qp_tensor *inputs[] = { sequence, emit_gates(op, from_hidden, hidden),
			                             cell };

		hidden = qp_op_temporary(op, hidden, qp_shape_of(hidden));
		cell = qp_op_temporary(op, cell, qp_shape_of(cell));
		step.lstm_cell.first_row = time_major ? t * batch : t;
		if (!inputs[1] || !hidden || !cell ||
		    !qp_op_emit_many(op, step, inputs,
		                     (struct qp_tensor *[]){ hidden, cell, op->out[0] }))
			return false;
	}
	return sequence && qp_op_copy_whole(op, hidden, state_of(op, HIDDEN)) &&
	       qp_op_copy_whole(op, cell, state_of(op, CELL));
}

/* An SVDF's inputs. */
enum {
	FEATURE_WEIGHTS = 1,
	TIME_WEIGHTS,
	SVDF_BIAS,
	MEMORY
};

static struct qp_rescale svdf_rescale(struct qp_op *op, const struct qp_tensor *input,
                                      const struct qp_tensor *weights,
                                      const struct qp_tensor *output)
{
	return qp_op_changed_ratio(op, input->scale * weights->scale / output->scale,
	                           (double)input->scale * weights->scale / output->scale);
}

/* What each filter makes of this sample, quantized as the memory. NULL after a refusal. */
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
	return qp_op_copy_whole(op, memory, state_of(op, MEMORY)) ? memory : NULL;
}

static bool lower_svdf(struct qp_op *op)
{
	enum {
		RANK
	};
	const struct qp_tensor *input = op->in[0], *time = op->in[TIME_WEIGHTS];
	const int32_t rank = qp_option_word(op, RANK), filters = time->shape[0],
		      length = time->shape[1];

	if (!qp_op_int8(op, input) || !qp_op_rank(op, input, 2) || !qp_op_rank(op, time, 2) ||
	    !qp_op_quantized(op, time, time->type == QPLUG_INT16 ? QPLUG_INT16 : QPLUG_INT8) ||
	    !check_matrix(op, op->in[FEATURE_WEIGHTS], filters, input->shape[1]))
		return false;
	if (rank < 1 || filters % rank || !op->in[MEMORY])
		return qp_refuse(op, "it needs a state, and a rank that divides its %d filters",
		                 filters);

	const int32_t units = filters / rank, depth = rank * length;
	const struct qp_shape shape = { 2, { input->shape[0], units } };
	const struct qp_tensor *old =
		load_state(op, MEMORY, time->type, (int64_t)input->shape[0] * filters * length);
	const struct qp_tensor *memory = old ? slide_memory(op, old, length) : NULL;
	int32_t *bias = qp_op_table(op, units, sizeof(*bias));

	if (!memory || !qp_op_bias(op, op->in[SVDF_BIAS], units, bias) ||
	    !qp_op_result(op, op->out[0], shape))
		return false;

	struct qp_matmul p = {
		.each = { .a = { { [QP_LAST_AXIS - 1] = units * depth, depth },
		                 .zero = op->in[MEMORY]->zero_point },
		          .b.strides[QP_LAST_AXIS] = depth,
		          .rescale = svdf_rescale(op, op->in[MEMORY], time, op->out[0]),
		          .out = qp_full_range(op->out[0]),
		          .type = qp_tensor_type(time) },
		.depth = depth,
		.bias = bias,
	};
	qp_shape_pad(shape, p.each.shape);
	return qp_op_emit(op, (struct qp_layer){ .kernel = QP_MATMUL, .matmul = p }, memory, time,
	                  op->out[0]);
}

const struct qp_operator_kind qp_recurrent_operators[] = {
	{ "SVDF", { 3, 5 }, .lower = lower_svdf, .options_type = 6, .state_inputs = 1 << MEMORY },
	{ "UNIDIRECTIONAL_SEQUENCE_LSTM",
	  { 1, 24 },
	  .lower = lower_lstm,
	  .options_type = 71,
	  .state_inputs = 1 << HIDDEN | 1 << CELL },
	{ 0 },
};
