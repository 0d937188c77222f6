/* Operators that slide a window: convolutions and pools. */
#include "plugin/kernels/plain/bytes.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/ops/parts/weights.h"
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

static bool emit_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input,
                          const struct qp_tensor *bias, int activation_field)
{
	enum {
		CONV_BIAS_TYPE = 6
	};
	const struct qp_weighted_fields fields = { activation_field,
		                                   layer->kernel == QP_CONV ? CONV_BIAS_TYPE : -1 };

	return qp_op_weighted(op, layer, input, bias, fields) &&
	       qp_op_emit(op, *layer, input, NULL, op->out[0]);
}

static bool start_convolution(struct qp_op *op, struct qp_conv *conv, const struct qp_tensor *input)
{
	const struct qp_tensor *weights = op->in[1];

	conv->window = window_over(op, input, weights->shape[1], weights->shape[2]);
	return qp_op_quantized_or_real(op, input) && qp_op_rank(op, input, 4) &&
	       qp_op_weights(op, weights, 4);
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
		return qp_refuse_weights(op, input);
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
		return qp_refuse_weights(op, input);
	/* The field is redundant, and the schema lets a converter leave it out. */
	if (multiplier && multiplier != weights->shape[3] / input->shape[3])
		return qp_refuse(op, "depth_multiplier is %d, but its %d channels become %d",
		                 multiplier, input->shape[3], weights->shape[3]);
	return finish_convolution(op, &layer, weights->shape[3], ACTIVATION);
}

/* As in TFLite Micro, the output's stored shape stands in for one that is given at run time. */
static bool read_output_shape(struct qp_op *op, struct qp_shape *shape)
{
	*shape = qp_shape_of(op->out[0]);
	if (!op->in[0]->data && shape->rank == 4 && qp_op_details(op, op->out[0])->open_axes <= 1)
		return true;
	if (!qp_op_integers(op, op->in[0], "output shape", 4))
		return false;
	*shape = qp_shape_from(op->in[0]);
	return true;
}

/* Its window runs over the result, which has this height and width. */
static bool finish_transposed_window(struct qp_op *op, struct qp_window *w,
                                     const struct qp_tensor *input, int64_t height, int64_t width)
{
	const struct qp_tensor *weights = op->in[1];
	int32_t positions;

	if (weights->shape[3] != input->shape[3])
		return qp_refuse_weights(op, input);
	w->out = (struct qp_extent){ (int32_t)height, (int32_t)width, weights->shape[0] };
	return qp_op_result(op, op->out[0],
	                    (struct qp_shape){ 4, { w->batch, height, width, w->out.channels } }) &&
	       slide(op, &w->y, w->out.height, &positions) &&
	       slide(op, &w->x, w->out.width, &positions);
}

static bool lower_transpose_conv(struct qp_op *op)
{
	enum {
		ACTIVATION = 3
	};
	const struct qp_tensor *input = op->in[2];
	struct qp_layer layer = { .kernel = QP_TRANSPOSE_CONV, .conv.groups = 1 };
	struct qp_shape shape;

	return start_convolution(op, &layer.conv, input) && read_output_shape(op, &shape) &&
	       finish_transposed_window(op, &layer.conv.window, input, shape.size[1],
	                                shape.size[2]) &&
	       emit_weighted(op, &layer, input, op->in[3], ACTIVATION);
}

/* With SAME, how much MediaPipe crops from an axis of the result, at both ends together. */
static int32_t mediapipe_crop(struct qp_axis axis, int32_t size)
{
	return qp_clamp(axis.kernel - 1 - (size - 1) % axis.stride, 0, INT32_MAX);
}

static int64_t uncropped_size(struct qp_axis axis, int32_t size)
{
	return (size - INT64_C(1)) * axis.stride + axis.kernel;
}

/* MediaPipe's TRANSPOSE_CONV. Its options are plain words, and it is not told its result's shape.
 */
static bool lower_transpose_conv_bias(struct qp_op *op)
{
	enum {
		ABSENT_ACTIVATION = 3,
		SAME = 1,
		VALID = 2
	};
	const struct qp_vector words = { op->custom_options.buffer, op->custom_options.data,
		                         op->custom_options.count / 4 };
	const int64_t padding = qp_vector_integer(words, PADDING, 4);
	const struct qp_tensor *input = op->in[0];
	struct qp_layer layer = { .kernel = QP_TRANSPOSE_CONV, .conv.groups = 1 };
	struct qp_window *w = &layer.conv.window;

	if (!qp_op_real(op, input) || !start_convolution(op, &layer.conv, input))
		return false;
	w->x.stride = (int32_t)qp_vector_integer(words, STRIDE_X, 4);
	w->y.stride = (int32_t)qp_vector_integer(words, STRIDE_Y, 4);
	if ((padding != SAME && padding != VALID) || w->x.stride < 1 || w->y.stride < 1)
		return qp_refuse(op, "its options lack a padding and two strides");

	const int32_t rows = padding == SAME ? mediapipe_crop(w->y, w->in.height) : 0;
	const int32_t columns = padding == SAME ? mediapipe_crop(w->x, w->in.width) : 0;

	if (!finish_transposed_window(op, w, input, uncropped_size(w->y, w->in.height) - rows,
	                              uncropped_size(w->x, w->in.width) - columns))
		return false;
	w->y.pad = rows / 2;
	w->x.pad = columns / 2;
	return emit_weighted(op, &layer, input, op->in[2], ABSENT_ACTIVATION);
}

enum {
	POOL_WIDTH = 3,
	POOL_HEIGHT,
	POOL_ACTIVATION
};

static bool read_pool_window(struct qp_op *op, struct qp_window *w)
{
	*w = window_over(op, op->in[0], qp_option_word(op, POOL_HEIGHT),
	                 qp_option_word(op, POOL_WIDTH));
	if (!qp_op_rank(op, op->in[0], 4) || !finish_window(op, w, w->in.channels))
		return false;
	return (int64_t)w->y.kernel * w->x.kernel <= QP_MAX_AVERAGED ||
	       qp_refuse(op, "its window is larger than the limit of %d values", QP_MAX_AVERAGED);
}

static bool lower_pool(struct qp_op *op, enum qp_kernel_id kernel)
{
	const struct qp_tensor *input = op->in[0];
	struct qp_layer layer = { .kernel = kernel };

	return qp_op_int8_or_16(op, input) &&
	       (qp_op_is_legacy(op, input) || qp_op_same_quantization(op, input, 1e-6f)) &&
	       read_pool_window(op, &layer.pool.window) &&
	       qp_op_activation(op, POOL_ACTIVATION, &layer.pool.out) &&
	       qp_op_emit(op, layer, input, NULL, op->out[0]);
}

/* The variant is the kernel. */
static bool real_pool(struct qp_op *op)
{
	struct qp_window window;
	struct qp_bounds bounds;

	return qp_op_real(op, op->in[0]) && read_pool_window(op, &window) &&
	       qp_op_finite_bounds(op, POOL_ACTIVATION, &bounds) &&
	       qp_op_emit(op,
	                  (struct qp_layer){ .kernel = op->variant,
	                                     .real_pool = { window, bounds.min, bounds.max } },
	                  op->in[0], NULL, op->out[0]);
}

static bool lower_average_pool(struct qp_op *op)
{
	if (qp_op_is_legacy(op, op->in[0]))
		return lower_pool(op, QP_UNSIGNED_AVERAGE_POOL);
	return lower_pool(op,
	                  op->in[0]->type == QPLUG_INT16 ? QP_AVERAGE_POOL_16 : QP_AVERAGE_POOL);
}

static bool lower_max_pool(struct qp_op *op)
{
	return lower_pool(op, op->in[0]->type == QPLUG_INT16 ? QP_MAX_POOL_16 : QP_MAX_POOL);
}

const struct qp_operator_kind qp_window_operators[] = {
	{ "AVERAGE_POOL_2D",
	  { 1, 1 },
	  lower_average_pool,
	  real_pool,
	  .variant = QP_REAL_AVERAGE_POOL,
	  .options_type = 5 },
	{ "CONV_2D", { 2, 3 }, .lower = lower_conv, .options_type = 1 },
	{ "Convolution2DTransposeBias", { 3, 3 }, lower_transpose_conv_bias, .custom = true },
	{ "DEPTHWISE_CONV_2D", { 2, 3 }, .lower = lower_depthwise, .options_type = 2 },
	{ "L2_POOL_2D", { 1, 1 }, real_pool, .variant = QP_REAL_L2_POOL, .options_type = 5 },
	{ "MAX_POOL_2D",
	  { 1, 1 },
	  lower_max_pool,
	  real_pool,
	  .variant = QP_REAL_MAX_POOL,
	  .options_type = 5 },
	{ "TRANSPOSE_CONV", { 3, 4 }, .lower = lower_transpose_conv, .options_type = 49 },
	{ 0 },
};
