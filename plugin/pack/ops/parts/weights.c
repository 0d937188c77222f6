#include "plugin/pack/ops/parts/weights.h"

#include <math.h>

#include "plugin/pack/ops/parts/widen.h"
#include "plugin/pack/ops/quantization.h"

bool qp_op_weights(struct qp_op *op, const struct qp_tensor *weights, int rank)
{
	if (op->out[0]->type == QPLUG_FLOAT32)
		op->lowering->graph->dynamic_range |= qp_is_quantized(weights);
	else if (!qp_op_type(op, weights, QPLUG_INT8))
		return false;
	if (!weights->data)
		return qp_refuse(op, "its weights are computed at run time; only constant weights "
		                     "are supported");
	return qp_op_rank(op, weights, rank);
}

bool qp_refuse_weights(struct qp_op *op, const struct qp_tensor *input)
{
	return qp_refuse(op, "weights of shape %s do not fit an input of shape %s",
	                 qp_shape_text(op->memory, op->in[1]), qp_shape_text(op->memory, input));
}

bool qp_op_bias(struct qp_op *op, const struct qp_tensor *bias, int32_t count, int32_t *values)
{
	if (bias && bias->type != QPLUG_INT32)
		return qp_refuse(op, "the bias has type %s, expected int32",
		                 qplug_type_name(bias->type));
	if (!values || (bias && !qp_op_integers(op, bias, "bias", count)))
		return false;
	for (int32_t c = 0; bias && c < count; c++)
		values[c] = qp_load_i32(bias->data, c);
	return true;
}

struct qp_rescale qp_op_product_rescale(struct qp_op *op, float input, float weights, float output)
{
	return qp_op_changed_ratio(op, (double)(input * weights) / output,
	                           (double)input * weights / output);
}

struct qp_layer qp_product_layer(const struct qp_tensor *input, int32_t depth, int32_t channels)
{
	const struct qp_axis point = { .kernel = 1, .stride = 1, .dilation = 1 };
	const int32_t rows = qp_tensor_elements(input) / depth;

	return (struct qp_layer){
		.kernel = QP_FULLY_CONNECTED,
		.conv = { .window = { 1, { 1, rows, depth }, { 1, rows, channels }, point, point },
		          .groups = 1,
		          .in_zero = input->zero_point,
		          .in_type = qp_tensor_type(input) },
	};
}

struct qp_rescale *qp_op_repeat_rescale(struct qp_op *op, struct qp_rescale rescale, int32_t count)
{
	struct qp_rescale *rescales = qp_op_table(op, count, sizeof(*rescales));

	for (int32_t i = 0; rescales && i < count; i++)
		rescales[i] = rescale;
	return rescales;
}

/* With int16, sums have 64 bits unless the bias, or else the options, say int32. */
static bool read_bias(struct qp_op *op, struct qp_conv *conv, const struct qp_tensor *bias,
                      int type_field)
{
	const int32_t channels = conv->window.out.channels;
	const bool narrow =
		bias ? bias->type != QPLUG_INT64 && bias->type != QPLUG_INT16
		     : type_field >= 0 && qp_option_byte(op, type_field) == QP_STORED_INT32;

	if (conv->in_type == QP_INT8 || narrow) {
		int32_t *values = qp_op_table(op, channels, sizeof(*values));

		conv->bias = values;
		return qp_op_bias(op, bias, channels, values);
	}
	if (bias && (!bias->data || qp_tensor_elements(bias) != channels))
		return qp_refuse(op, "the bias must be a constant of %d values", channels);

	int64_t *values = qp_op_table(op, channels, sizeof(*values));
	for (int32_t c = 0; values && bias && c < channels; c++)
		values[c] = qp_load(qp_tensor_type(bias), bias->data, c);
	conv->wide_bias = values;
	return values != NULL;
}

static bool read_rescales(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input)
{
	const struct qp_tensor_details *weights = qp_op_details(op, op->in[1]);
	size_t channels = (size_t)layer->conv.window.out.channels, scales = weights->scales.count;
	int axis = layer->kernel == QP_DEPTHWISE ? 3 : 0;
	const bool legacy = qp_op_is_legacy(op, op->in[1]);
	/* For int8, the reference kernels heed a zero point only here. */
	const bool has_zero = legacy || (layer->kernel == QP_FULLY_CONNECTED && scales == 1 &&
	                                 input->type == QPLUG_INT8 && op->in[1]->zero_point);
	const float output = op->out[0]->scale;
	struct qp_rescale *rescales = qp_op_table(op, (int64_t)channels, sizeof(*rescales));

	if (!rescales || (has_zero && !qp_op_quantized(op, op->in[1], QPLUG_INT8)))
		return false;
	if (scales != 1 && (scales != channels || weights->quantized_axis != axis))
		return qp_refuse(op,
		                 "the weights have %zu scales along axis %d, expected 1, or %zu "
		                 "along axis %d",
		                 scales, weights->quantized_axis, channels, axis);
	for (size_t c = 0; c < channels; c++) {
		float scale = qp_vector_float(weights->scales, scales == 1 ? 0 : c);

		if (!(scale >= 0 && isfinite(scale)))
			return qp_refuse(op, "the weights have the scale %g", (double)scale);
		if (!has_zero && qp_vector_integer(weights->zero_points, c, 8) != 0)
			return qp_refuse(op, "the weights have a zero point other than 0; quantize "
			                     "them symmetrically");
		rescales[c] = layer->kernel == QP_FULLY_CONNECTED && scales == 1
		                      ? qp_op_product_rescale(op, input->scale, scale, output)
		                      : qp_rescale_of((double)input->scale * scale / output);
	}
	layer->conv.rescales = rescales;
	return true;
}

bool qp_op_real_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *weights,
                         const struct qp_tensor *bias, struct qp_bounds bounds)
{
	struct qp_real_conv p = { layer->conv.window, layer->conv.groups, .min = bounds.min,
		                  .max = bounds.max };

	p.weights = qp_op_real_values(op, weights, "weights",
	                              (int32_t)qp_conv_weight_count(&layer->conv));
	p.bias = p.weights ? qp_op_real_values(op, bias, "bias", p.window.out.channels) : NULL;
	*layer = (struct qp_layer){
		.kernel = layer->kernel == QP_DEPTHWISE        ? QP_REAL_DEPTHWISE
		          : layer->kernel == QP_TRANSPOSE_CONV ? QP_REAL_TRANSPOSE_CONV
		                                               : QP_REAL_CONV,
		.real_conv = p,
	};
	return p.bias != NULL;
}

bool qp_op_weighted(struct qp_op *op, struct qp_layer *layer, const struct qp_tensor *input,
                    const struct qp_tensor *bias, struct qp_weighted_fields fields)
{
	struct qp_conv *conv = &layer->conv;
	struct qp_bounds bounds;

	if (input->type == QPLUG_FLOAT32)
		return qp_op_finite_bounds(op, fields.activation, &bounds) &&
		       qp_op_real_weighted(op, layer, op->in[1], bias, bounds);
	if (qp_op_is_legacy(op, input) != qp_op_is_legacy(op, op->in[1]))
		return qp_refuse(op, "only one of its input and its weights is uint8");
	conv->in_zero = input->zero_point;
	conv->in_type = conv->out_type = qp_tensor_type(input);
	conv->weights = op->in[1]->data;
	if (!qp_op_activation(op, fields.activation, &conv->out) ||
	    !read_bias(op, conv, bias, fields.bias_type) || !read_rescales(op, layer, input))
		return false;
	/* For these two, TFLite Micro would read such a bias as int64. LiteRT takes it for one. */
	if (conv->in_type == QP_INT16 && conv->bias && layer->kernel == QP_DEPTHWISE)
		return qp_refuse(op, "with int16, its bias must be int64; convert it again");
	if (conv->in_type == QP_INT16 && conv->bias && layer->kernel == QP_TRANSPOSE_CONV)
		op->authority = QP_BY_LITERT;
	conv->weight_zero = op->in[1]->zero_point;
	return true;
}
