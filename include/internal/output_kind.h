/* What an output is taken to mean when no one says: one rule, for new plugins and for old ones. */
#ifndef QP_INTERNAL_OUTPUT_KIND_H
#define QP_INTERNAL_OUTPUT_KIND_H

#include <qplug/manifest.h>

/* Operators that a converter leaves after the model's last real one. */
static inline bool qp_operator_keeps_values(const char *name)
{
	static const char *const names[] = { "QUANTIZE", "DEQUANTIZE",  "RESHAPE",
		                             "SQUEEZE",  "EXPAND_DIMS", "COPY" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static inline enum qplug_activation qp_activation_of(const char *operator_name)
{
	if (strcmp(operator_name, "SOFTMAX") == 0)
		return QPLUG_ACTIVATION_SOFTMAX;
	return strcmp(operator_name, "LOGISTIC") == 0 ? QPLUG_ACTIVATION_LOGISTIC
	                                              : QPLUG_ACTIVATION_OTHER;
}

/* Whether at most one axis is longer than 1. */
static inline bool qp_is_vector(const struct qplug_tensor *tensor)
{
	uint32_t long_axes = 0;

	for (uint32_t i = 0; i < tensor->rank; i++)
		long_axes += tensor->shape[i] > 1;
	return long_axes <= 1;
}

static inline bool qp_is_single_sigmoid(const struct qplug_tensor *output)
{
	return output->elements == 1 && output->activation == QPLUG_ACTIVATION_LOGISTIC;
}

static inline bool qp_labels_fit(const struct qplug_tensor *output, size_t count)
{
	if (output->detector)
		return count == output->detector->class_count;
	return count == output->elements || (count == 2 && qp_is_single_sigmoid(output));
}

static inline bool qp_is_detector_part(const struct qplug_model_info *info, size_t output)
{
	for (size_t i = 0; i < info->output_count; i++) {
		const struct qplug_detector *detector = info->outputs[i].detector;

		for (uint32_t part = 0; detector && part < detector->part_count; part++)
			if (detector->parts[part] == output)
				return true;
	}
	return false;
}

/* How many classes an output would have in a layout other than SSD's; 0 if it cannot have that. */
static inline uint32_t qp_layout_classes(const struct qplug_tensor *output,
                                         enum qplug_layout layout)
{
	const uint32_t others =
		layout == QPLUG_LAYOUT_FOMO ? 1 : 4 + (layout == QPLUG_LAYOUT_YOLOV5);

	if (output->rank != (layout == QPLUG_LAYOUT_FOMO ? 4 : 3) || output->shape[0] != 1)
		return 0;

	const uint32_t values = output->shape[layout == QPLUG_LAYOUT_YOLOV8 ? 1 : output->rank - 1];

	return values > others ? values - others : 0;
}

/*
 * YOLOv8 has a candidate for each cell of its grids, at strides of 8, 16, 32 and perhaps 64, and
 * YOLOv5 has three. Gives no classes for any other shape.
 */
static inline struct qplug_detector qp_yolo_by_shape(const struct qplug_tensor *output,
                                                     const struct qplug_picture *picture)
{
	struct qplug_detector detector = { .width = picture->width, .height = picture->height };
	uint64_t cells = 0;

	for (uint32_t stride = 8;
	     stride <= 64 && !(picture->width % stride) && !(picture->height % stride);
	     stride *= 2) {
		cells += (uint64_t)(picture->width / stride) * (picture->height / stride);
		if (stride >= 32 && (output->shape[2] == cells || output->shape[1] == 3 * cells)) {
			detector.layout = output->shape[2] == cells ? QPLUG_LAYOUT_YOLOV8
			                                            : QPLUG_LAYOUT_YOLOV5;
			detector.class_count = qp_layout_classes(output, detector.layout);
		}
	}
	return detector;
}

/* Whether 8 bits span little more than 0 to 1, as for scores and for places in fractions. */
static inline bool qp_has_yolo_range(const struct qplug_tensor *output)
{
	const struct qplug_type_traits *type = qplug_type_traits(output->type);
	const double low = ((double)type->least - output->zero_point) * output->scale;
	const double high = ((double)type->most - output->zero_point) * output->scale;

	return type->bytes == 1 && low >= -0.5 && high >= 0.9 && high <= 3;
}

/* Shape alone never makes a classifier. */
static inline enum qplug_kind qp_default_kind(const struct qplug_tensor *output)
{
	if (output->detector)
		return QPLUG_KIND_BOXES;
	if (!qp_is_vector(output))
		return QPLUG_KIND_VALUES;
	if (output->activation == QPLUG_ACTIVATION_LOGISTIC)
		return output->label_count > output->elements ? QPLUG_KIND_CLASSES
		                                              : QPLUG_KIND_TAGS;
	return output->elements > 1 && (output->activation == QPLUG_ACTIVATION_SOFTMAX ||
	                                output->label_count)
	               ? QPLUG_KIND_CLASSES
	               : QPLUG_KIND_VALUES;
}

#endif
