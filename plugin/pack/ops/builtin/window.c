/* Operators that slide a window: convolutions, fully connected layers and pools. */
#include <math.h>

#include "plugin/kernels/plain/bytes.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/quantization.h"
#include "plugin/pack/support/model_limits.h"

/* The options of every operator with a window start with these fields. */
enum {
	PADDING,
	STRIDE_X,
	STRIDE_Y
};
enum {
	PADDING_SAME,
	PADDING_VALID
};

/* Sets the padding of a window that slides over `size` cells, and counts its positions. */
static bool slide(struct qp_op *op, struct qp_axis *axis, int32_t size, int32_t *positions)
{
	int64_t span = (axis->kernel - INT64_C(1)) * axis->dilation + 1;
	int32_t padding = qp_option_byte(op, PADDING);

	if (axis->kernel < 1 || axis->dilation < 1 || axis->stride < 1 || span > QP_MAX_WINDOW ||
	    axis->dilation > QP_MAX_WINDOW || axis->stride > QP_MAX_WINDOW)
		return qp_refuse(op,
		                 "kernel %d, stride %d and dilation %d must be at least 1, and "
		                 "span at most %d",
		                 axis->kernel, axis->stride, axis->dilation, QP_MAX_WINDOW);
	if (padding != PADDING_SAME && padding != PADDING_VALID)
		return qp_refuse(op, "padding %d is neither SAME nor VALID", padding);
	*positions = (size - (padding == PADDING_SAME ? 1 : (int32_t)span) + axis->stride) /
	             axis->stride;

	int64_t total = (*positions - INT64_C(1)) * axis->stride + span - size;
	axis->pad = total > 0 ? (int32_t)(total / 2) : 0;
	return true;
}

static struct qp_window window_over(const struct qp_op *op, const struct qp_tensor *input,
                                    int32_t height, int32_t width)
{
	return (struct qp_window){
		.batch = input->shape[0],
		.in = qp_extent_of(input),
		.y = { .kernel = height, .stride = qp_option_word(op, STRIDE_Y), .dilation = 1 },
		.x = { .kernel = width, .stride = qp_option_word(op, STRIDE_X), .dilation = 1 },
	};
}

static bool finish_window(struct qp_op *op, struct qp_window *w, int32_t channels)
{
	w->out.channels = channels;
	return slide(op, &w->y, w->in.height, &w->out.height) &&
	       slide(op, &w->x, w->in.width, &w->out.width) &&
	       qp_op_result(
		       op, op->out[0],
		       (struct qp_shape){ 4, { w->batch, w->out.height, w->out.width, channels } });
}

static bool check_weights(struct qp_op *op, const struct qp_tensor *weights, int rank)
{
	if (weights->type != QPLUG_INT8)
		return qp_refuse_type(op, weights);
	if (!weights->data)
		return qp_refuse(op, "its weights are computed at run time; only constant weights "
		                     "are supported");
	return qp_op_rank(op, weights, rank);
}

static bool read_bias(struct qp_op *op, struct qp_conv *conv, const struct qp_tensor *bias)
{
	int32_t channels = conv->window.out.channels;
	int32_t *values = qp_op_table(op, channels, sizeof(*values));

	conv->bias = values;
	if (!values || !bias)
		return values != NULL;
	if (bias->type != QPLUG_INT32)
		return qp_refuse(op, "the bias has type %s, expected int32",
		                 qplug_type_name(bias->type));
	if (!qp_op_integers(op, bias, "bias", channels))
		return false;
	for (int32_t c = 0; c < channels; c++)
		values[c] = qp_load_i32(bias->data, c);
	return true;
}

static bool read_rescales(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input)
{
	const struct qp_tensor_details *weights = qp_op_details(op, op->in[1]);
	size_t channels = (size_t)layer->conv.window.out.channels, scales = weights->scales.count;
	int axis = layer->kernel == QP_DEPTHWISE ? 3 : 0;
	struct qp_rescale *rescales = qp_op_table(op, (int64_t)channels, sizeof(*rescales));

	if (!rescales)
		return false;
	if (scales != 1 && (scales != channels || weights->quantized_axis != axis))
		return qp_refuse(op,
		                 "the weights have %zu scales along axis %d, expected 1, or %zu "
		                 "along axis %d",
		                 scales, weights->quantized_axis, channels, axis);
	for (size_t c = 0; c < channels; c++) {
		float scale = qp_vector_float(weights->scales, scales == 1 ? 0 : c);
		double product = (double)input->scale * scale;

		if (!(scale >= 0 && isfinite(scale)))
			return qp_refuse(op, "the weights have the scale %g", (double)scale);
		if (qp_vector_integer(weights->zero_points, c, 8) != 0)
			return qp_refuse(op, "the weights have a zero point other than 0; quantize "
			                     "them symmetrically");
		if (layer->kernel == QP_FULLY_CONNECTED && scales == 1)
			product = (float)product;
		rescales[c] = qp_rescale_of(product / op->out[0]->scale);
	}
	layer->conv.rescales = rescales;
	return true;
}

/* The weights are always input 1. */
static bool emit_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input,
                          const struct qp_tensor *bias, int activation_field)
{
	layer->conv.in_zero = input->zero_point;
	layer->conv.weights = op->in[1]->data;
	return qp_op_activation(op, activation_field, &layer->conv.out) &&
	       read_bias(op, &layer->conv, bias) && read_rescales(op, layer, input) &&
	       qp_op_emit(op, *layer, input, NULL, op->out[0]);
}

static bool start_convolution(struct qp_op *op, struct qp_conv *conv, const struct qp_tensor *input)
{
	const struct qp_tensor *weights = op->in[1];

	conv->window = window_over(op, input, weights->shape[1], weights->shape[2]);
	return qp_op_int8(op, input) && qp_op_rank(op, input, 4) && check_weights(op, weights, 4);
}

/* The activation is followed by the dilations along x and y. */
static bool finish_convolution(struct qp_op *op, struct qp_layer *layer, int32_t channels,
                               int activation_field)
{
	struct qp_window *w = &layer->conv.window;

	w->x.dilation = (int32_t)qp_table_integer(op->options, activation_field + 1, 4, 1);
	w->y.dilation = (int32_t)qp_table_integer(op->options, activation_field + 2, 4, 1);
	return finish_window(op, w, channels) &&
	       emit_weighted(op, layer, op->in[0], op->in[2], activation_field);
}

static bool refuse_weights(struct qp_op *op, const struct qp_tensor *input)
{
	return qp_refuse(op, "weights of shape %s do not fit an input of shape %s",
	                 qp_shape_text(op->memory, op->in[1]), qp_shape_text(op->memory, input));
}

static bool lower_conv(struct qp_op *op)
{
	enum {
		ACTIVATION = 3
	};
	const struct qp_tensor *input = op->in[0], *weights = op->in[1];
	struct qp_layer layer = { .kernel = QP_CONV };

	if (!start_convolution(op, &layer.conv, input))
		return false;
	layer.conv.groups = input->shape[3] / weights->shape[3];
	if (input->shape[3] % weights->shape[3] || weights->shape[0] % layer.conv.groups)
		return refuse_weights(op, input);
	return finish_convolution(op, &layer, weights->shape[0], ACTIVATION);
}

static bool lower_depthwise(struct qp_op *op)
{
	enum {
		MULTIPLIER = 3,
		ACTIVATION
	};
	const struct qp_tensor *input = op->in[0], *weights = op->in[1];
	struct qp_layer layer = { .kernel = QP_DEPTHWISE };
	int32_t multiplier = qp_option_word(op, MULTIPLIER);

	if (!start_convolution(op, &layer.conv, input))
		return false;
	layer.conv.groups = input->shape[3];
	if (weights->shape[0] != 1 || weights->shape[3] % input->shape[3])
		return refuse_weights(op, input);
	/* The field is redundant, and the schema lets a converter leave it out. */
	if (multiplier && multiplier != weights->shape[3] / input->shape[3])
		return qp_refuse(op, "depth_multiplier is %d, but its %d channels become %d",
		                 multiplier, input->shape[3], weights->shape[3]);
	return finish_convolution(op, &layer, weights->shape[3], ACTIVATION);
}

static bool lower_transpose_conv(struct qp_op *op)
{
	enum {
		ACTIVATION = 3
	};
	const struct qp_tensor *weights = op->in[1], *input = op->in[2];
	struct qp_layer layer = { .kernel = QP_TRANSPOSE_CONV, .conv.groups = 1 };
	struct qp_window *w = &layer.conv.window;
	int32_t positions;

	if (!start_convolution(op, &layer.conv, input) ||
	    !qp_op_integers(op, op->in[0], "output shape", 4))
		return false;
	if (weights->shape[3] != input->shape[3])
		return refuse_weights(op, input);

	struct qp_shape shape = { 4,
		                  { w->batch, qp_integer_at(op->in[0], 1),
		                    qp_integer_at(op->in[0], 2), weights->shape[0] } };
	w->out = (struct qp_extent){ (int32_t)shape.size[1], (int32_t)shape.size[2],
		                     weights->shape[0] };
	return qp_op_result(op, op->out[0], shape) && slide(op, &w->y, w->out.height, &positions) &&
	       slide(op, &w->x, w->out.width, &positions) &&
	       emit_weighted(op, &layer, input, op->in[3], ACTIVATION);
}

/* The bias is added as it is, so it must be on the scale of the sum. */
static bool check_bias_scale(struct qp_op *op)
{
	const struct qp_tensor *bias = op->in[2];
	double expected = (double)op->in[0]->scale * op->in[1]->scale;

	return !bias || qp_op_details(op, op->in[1])->scales.count != 1 ||
	       fabs(expected - bias->scale) <= 0.02 * op->out[0]->scale ||
	       qp_refuse(op, "the bias has the scale %g, expected %g; convert the model again",
	                 (double)bias->scale, expected);
}

static bool lower_fully_connected(struct qp_op *op)
{
	enum {
		ACTIVATION,
		WEIGHTS_FORMAT,
		KEEP_RANK
	};
	const struct qp_tensor *input = op->in[0], *weights = op->in[1];
	const struct qp_axis point = { .kernel = 1, .stride = 1, .dilation = 1 };

	if (!qp_op_int8(op, input) || !check_weights(op, weights, 2) || !check_bias_scale(op))
		return false;
	if (qp_option_byte(op, WEIGHTS_FORMAT))
		return qp_refuse(op, "shuffled weights are not supported; convert with the default "
		                     "weights format");

	int32_t channels = weights->shape[0], depth = weights->shape[1],
		rows = qp_tensor_elements(input) / depth;
	struct qp_shape shape = { 2, { rows, channels } };
	struct qp_layer layer = {
		.kernel = QP_FULLY_CONNECTED,
		.conv = { .window = { 1, { 1, rows, depth }, { 1, rows, channels }, point, point },
		          .groups = 1 },
	};
	if (qp_tensor_elements(input) % depth)
		return refuse_weights(op, input);
	if (input->rank && input->shape[input->rank - 1] == depth &&
	    (qp_option_byte(op, KEEP_RANK) || op->out[0]->rank == input->rank)) {
		shape = qp_shape_of(input);
		shape.size[shape.rank - 1] = channels;
	}
	return qp_op_result(op, op->out[0], shape) &&
	       emit_weighted(op, &layer, input, op->in[2], ACTIVATION);
}

static bool lower_pool(struct qp_op *op, enum qp_kernel_id kernel)
{
	enum {
		WIDTH = 3,
		HEIGHT,
		ACTIVATION
	};
	const struct qp_tensor *input = op->in[0];
	struct qp_layer layer = { .kernel = kernel,
		                  .pool.window = window_over(op, input, qp_option_word(op, HEIGHT),
		                                             qp_option_word(op, WIDTH)) };
	struct qp_window *w = &layer.pool.window;

	if (!qp_op_int8(op, input) || !qp_op_rank(op, input, 4) ||
	    !qp_op_same_quantization(op, input, 1e-6f) || !finish_window(op, w, w->in.channels))
		return false;
	if ((int64_t)w->y.kernel * w->x.kernel > QP_MAX_AVERAGED)
		return qp_refuse(op, "its window is larger than the limit of %d values",
		                 QP_MAX_AVERAGED);
	return qp_op_activation(op, ACTIVATION, &layer.pool.out) &&
	       qp_op_emit(op, layer, input, NULL, op->out[0]);
}

static bool lower_average_pool(struct qp_op *op)
{
	return lower_pool(op, QP_AVERAGE_POOL);
}

static bool lower_max_pool(struct qp_op *op)
{
	return lower_pool(op, QP_MAX_POOL);
}

const struct qp_operator_kind qp_window_operators[] = {
	{ "AVERAGE_POOL_2D", { 1, 1 }, .lower = lower_average_pool, .options_type = 5 },
	{ "CONV_2D", { 2, 3 }, .lower = lower_conv, .options_type = 1 },
	{ "DEPTHWISE_CONV_2D", { 2, 3 }, .lower = lower_depthwise, .options_type = 2 },
	{ "FULLY_CONNECTED", { 2, 3 }, .lower = lower_fully_connected, .options_type = 8 },
	{ "MAX_POOL_2D", { 1, 1 }, .lower = lower_max_pool, .options_type = 5 },
	{ "TRANSPOSE_CONV", { 3, 4 }, .lower = lower_transpose_conv, .options_type = 49 },
	{ 0 },
};
