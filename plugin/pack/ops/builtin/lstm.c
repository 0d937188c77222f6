/* LSTM, unrolled over its time steps. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "plugin/pack/ops/parts/curves.h"
#include "plugin/pack/ops/parts/recurrent.h"
#include "plugin/pack/ops/parts/weights.h"
#include "plugin/pack/ops/parts/widen.h"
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
	return qp_op_quantized_or_real(op, op->in[0]) && qp_op_rank(op, op->in[0], 3) &&
	       qp_op_weights(op, op->in[INPUT_WEIGHTS], 2);
}

/* All four gates' biases, as wide as the layer's sums. The hidden state's product has none. */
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

/* The real values of all four gates' weights or biases. NULL after a refusal. */
static const struct qp_tensor *join_reals(struct qp_op *op, int first, int32_t units, int32_t depth)
{
	const struct qp_shape shape = { 2, { (int64_t)QP_GATE_COUNT * units, depth } };
	float *joined = qp_op_table(op, shape.size[0] * depth, sizeof(*joined)), *next = joined;

	for (int gate = 0; joined && gate < QP_GATE_COUNT; gate++) {
		const struct qp_tensor *part = op->in[first + gate];
		const float *values =
			first == BIASES || qp_op_matrix(op, part, units, depth)
				? qp_op_real_values(op, part, first == BIASES ? "bias" : "weights",
		                                    units * depth)
				: NULL;

		if (!values)
			return NULL;
		next = mempcpy(next, values, (size_t)units * depth * sizeof(*values));
	}
	return qp_op_real_constant(op, shape, joined);
}

static bool join_real_gates(struct qp_op *op, const struct qp_tensor *input, int32_t depth,
                            int first, struct qp_layer *layer)
{
	const int32_t units = op->in[INPUT_WEIGHTS]->shape[0];
	const struct qp_tensor *weights = join_reals(op, first, units, depth), *bias = NULL;

	if (weights && first == INPUT_WEIGHTS)
		bias = join_reals(op, BIASES, units, 1);
	if (!weights || (first == INPUT_WEIGHTS && !bias))
		return false;
	*layer = qp_product_layer(input, depth, QP_GATE_COUNT * units);
	return qp_op_real_weighted(op, layer, weights, bias,
	                           (struct qp_bounds){ -FLT_MAX, FLT_MAX });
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

		if (!qp_op_matrix(op, matrix, units, depth))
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
	const bool real = input->type == QPLUG_FLOAT32;
	const struct qp_extent out = real ? layer.real_conv.window.out : layer.conv.window.out;
	struct qp_tensor *gates =
		qp_op_emit_step(op, layer, input, real ? QPLUG_FLOAT32 : QPLUG_INT16,
	                        (struct qp_shape){ 2, { out.width, out.channels } });

	if (gates) {
		gates->name = "gates";
		gates->scale = real ? 0 : PRODUCT_SCALE;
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

/* A time step's layer, but for its first row. */
static bool describe_step(struct qp_op *op, int32_t batch, int32_t units, int32_t row_step,
                          struct qp_layer *step)
{
	const float clip = qp_table_float(op->options, CELL_CLIP, 0);

	*step = (struct qp_layer){ .kernel = QP_LSTM_CELL, .input_count = 3, .output_count = 3 };
	if (op->in[0]->type != QPLUG_FLOAT32) {
		step->lstm_cell = (struct qp_lstm_cell){ batch, units, .row_step = row_step };
		return describe_cell(op, &step->lstm_cell);
	}
	step->kernel = QP_REAL_LSTM_CELL;
	step->real_lstm_cell =
		(struct qp_real_lstm_cell){ batch, units, 0, row_step, clip > 0 ? clip : 0 };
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
	const bool real = input->type == QPLUG_FLOAT32, time_major = qp_option_byte(op, TIME_MAJOR);
	const int32_t batch = input->shape[time_major], steps = input->shape[!time_major];
	const int32_t units = op->in[INPUT_WEIGHTS]->shape[0];
	struct qp_tensor *hidden =
		qp_op_load_state(op, HIDDEN, input->type, (int64_t)batch * units);
	struct qp_tensor *cell =
		hidden ? qp_op_load_state(op, CELL, real ? QPLUG_FLOAT32 : QPLUG_INT16,
	                                  (int64_t)batch * units)
		       : NULL;
	struct qp_layer from_input, from_hidden, step;

	if (!cell || !count_steps(op, steps) ||
	    !describe_step(op, batch, units, time_major ? 1 : steps, &step) ||
	    !qp_op_result(op, op->out[0],
	                  (struct qp_shape){ 3, { input->shape[0], input->shape[1], units } }) ||
	    !(real ? join_real_gates : join_gates)(op, input, input->shape[2], INPUT_WEIGHTS,
	                                           &from_input) ||
	    !(real ? join_real_gates : join_gates)(op, hidden, units, HIDDEN_WEIGHTS, &from_hidden))
		return false;

	const struct qp_tensor *sequence = emit_gates(op, from_input, input);
	for (int32_t t = 0; sequence && t < steps; t++) {
		const struct qp_tensor *inputs[] = { sequence, emit_gates(op, from_hidden, hidden),
			                             cell };

		hidden = qp_op_temporary(op, hidden, qp_shape_of(hidden));
		cell = qp_op_temporary(op, cell, qp_shape_of(cell));
		*(real ? &step.real_lstm_cell.first_row : &step.lstm_cell.first_row) =
			time_major ? t * batch : t;
		if (!inputs[1] || !hidden || !cell ||
		    !qp_op_emit_many(op, step, inputs,
		                     (struct qp_tensor *[]){ hidden, cell, op->out[0] }))
			return false;
	}
	return sequence && qp_op_store_state(op, HIDDEN, hidden) &&
	       qp_op_store_state(op, CELL, cell);
}

const struct qp_operator_kind qp_lstm_operators[] = {
	{ "UNIDIRECTIONAL_SEQUENCE_LSTM",
	  { 1, 24 },
	  .lower = lower_lstm,
	  .options_type = 71,
	  .state_inputs = 1 << HIDDEN | 1 << CELL },
	{ 0 },
};
