/* A single-shot detector's post-processing. */
#include <math.h>

#include "plugin/pack/ops/op.h"
#include "plugin/pack/tflite/flexbuffer.h"

enum {
	ENCODINGS,
	SCORES,
	ANCHORS
};

/* Far more than any detector has, and small enough that no product of two overflows. */
#define MAX_COUNT (1 << 15)

static float real_option(const struct qp_op *op, const char *key)
{
	return (float)qp_flexbuffer_number(op->custom_options, key, NAN);
}

/* 0 for a value that is out of range. */
static int32_t count_option(const struct qp_op *op, const char *key, int32_t fallback)
{
	const double value = qp_flexbuffer_number(op->custom_options, key, fallback);

	return value >= 1 && value <= MAX_COUNT ? (int32_t)value : 0;
}

/* NULL after a refusal. */
static const struct qp_tensor *as_reals(struct qp_op *op, const struct qp_tensor *input, int rank)
{
	const struct qp_convert p = { qp_tensor_elements(input), input->scale, input->zero_point };

	if (!qp_op_rank(op, input, rank))
		return NULL;
	if (input->type == QPLUG_FLOAT32)
		return input;
	if (!qp_op_quantized(op, input, QPLUG_INT8))
		return NULL;
	return qp_op_emit_step(op, (struct qp_layer){ .kernel = QP_DEQUANTIZE, .convert = p },
	                       input, QPLUG_FLOAT32, qp_shape_of(input));
}

/* Corners, a row for each anchor. NULL after a refusal. */
static const struct qp_tensor *decode_boxes(struct qp_op *op)
{
	const struct qp_tensor *encodings = as_reals(op, op->in[ENCODINGS], 3);
	const struct qp_tensor *anchors = encodings ? as_reals(op, op->in[ANCHORS], 2) : NULL;

	if (!anchors)
		return NULL;

	const struct qp_decode_boxes p = { encodings->shape[1],        encodings->shape[2],
		                           real_option(op, "y_scale"), real_option(op, "x_scale"),
		                           real_option(op, "h_scale"), real_option(op, "w_scale") };
	if (encodings->shape[0] != 1 || p.width < 4 || anchors->shape[0] != p.count ||
	    anchors->shape[1] != 4) {
		qp_record_refusal(op,
		                  "it needs a batch of 1, and an anchor of 4 values for each box");
		return NULL;
	}
	if (!isnormal(p.y_scale) || !isnormal(p.x_scale) || !isnormal(p.height_scale) ||
	    !isnormal(p.width_scale)) {
		qp_record_refusal(op,
		                  "its options lack a usable y_scale, x_scale, h_scale or w_scale");
		return NULL;
	}

	struct qp_tensor *boxes = qp_op_temporary(op, anchors, qp_shape_of(anchors));
	return boxes && qp_op_emit(
				op,
				(struct qp_layer){ .kernel = QP_DECODE_BOXES, .decode_boxes = p },
				encodings, anchors, boxes)
	               ? boxes
	               : NULL;
}

static bool read_suppression(struct qp_op *op, const struct qp_tensor *boxes, struct qp_suppress *p)
{
	const struct qp_tensor *scores = op->in[SCORES];
	const bool by_class = count_option(op, "use_regular_nms", false);

	*p = (struct qp_suppress){
		.count = boxes->shape[0],
		.width = scores->shape[2],
		.classes = count_option(op, "num_classes", 0),
		.most = count_option(op, "max_detections", 0),
		.classes_per_box = count_option(op, "max_classes_per_detection", 0),
		.most_per_class = by_class ? count_option(op, "detections_per_class", 100) : 0,
		.least_score = real_option(op, "nms_score_threshold"),
		.most_overlap = real_option(op, "nms_iou_threshold"),
	};
	if (!p->classes || !p->most || !p->classes_per_box || (by_class && !p->most_per_class) ||
	    isnan(p->least_score) || !(p->most_overlap > 0 && p->most_overlap <= 1))
		return qp_refuse(op,
		                 "its options need counts from 1 to %d, a score threshold, and an "
		                 "overlap threshold above 0 and up to 1",
		                 MAX_COUNT);
	return (scores->shape[0] == 1 && scores->shape[1] == p->count &&
	        (p->width == p->classes || p->width == p->classes + 1)) ||
	       qp_refuse(op, "scores of shape %s do not fit %d boxes and %d classes",
	                 qp_shape_text(op->memory, scores), p->count, p->classes);
}

/* Files leave these shapes out, or hold stale ones. */
static bool shape_result(struct qp_op *op, int index, struct qp_shape shape)
{
	op->lowering->details[op->out[index]->storage].open_rank = true;
	return qp_op_type(op, op->out[index], QPLUG_FLOAT32) &&
	       qp_op_result(op, op->out[index], shape);
}

static bool lower_detection(struct qp_op *op)
{
	struct qp_layer layer = { .kernel = QP_SUPPRESS,
		                  .input_count = 2,
		                  .output_count = QP_SUPPRESS_OUTPUTS };

	if (op->out_count != QP_CANDIDATES)
		return qp_refuse(op, "it has %d outputs, expected %d", op->out_count,
		                 QP_CANDIDATES);
	op->authority = QP_BY_FLOAT_ORDER;

	const struct qp_tensor *boxes = decode_boxes(op),
			       *scores = boxes ? as_reals(op, op->in[SCORES], 3) : NULL;
	if (!scores || !read_suppression(op, boxes, &layer.suppress))
		return false;

	const int32_t places = layer.suppress.most * layer.suppress.classes_per_box;
	const struct qp_shape list = { 2, { 1, places } };
	struct qp_tensor *outputs[] = {
		op->out[0], op->out[1], op->out[2], op->out[3],
		qp_op_temporary(op, boxes, (struct qp_shape){ 2, { boxes->shape[0], 2 } })
	};

	return outputs[QP_CANDIDATES] &&
	       shape_result(op, QP_FOUND_BOXES, (struct qp_shape){ 3, { 1, places, 4 } }) &&
	       shape_result(op, QP_FOUND_CLASSES, list) &&
	       shape_result(op, QP_FOUND_SCORES, list) &&
	       shape_result(op, QP_FOUND_COUNT, (struct qp_shape){ 1, { 1 } }) &&
	       qp_op_emit_many(op, layer, (const struct qp_tensor *[]){ boxes, scores }, outputs);
}

const struct qp_operator_kind qp_detection_operators[] = {
	{ "TFLite_Detection_PostProcess",
	  { 3, 3 },
	  lower_detection,
	  .many_outputs = true,
	  .custom = true },
	{ 0 },
};
