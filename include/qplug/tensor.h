/* Tensors, and the real values that their elements stand for. */
#ifndef QPLUG_TENSOR_H
#define QPLUG_TENSOR_H

#include <qplug/abi.h>
#include <qplug/base.h>
#include <qplug/types.h>

QPLUG_BEGIN

/* What an output means. */
enum qplug_kind {
	QPLUG_KIND_VALUES,  /* nothing more is known; so is every input */
	QPLUG_KIND_CLASSES, /* one choice among classes */
	QPLUG_KIND_TAGS,    /* a score for each of several things that may all be there */
	QPLUG_KIND_BOXES,   /* objects, each with a class, a score and a place */
	QPLUG_KIND_EVENTS,  /* no output's own kind: the rule by which a tally compares clips */
};

/* The last operator that changed an output's values. */
enum qplug_activation {
	QPLUG_ACTIVATION_OTHER,
	QPLUG_ACTIVATION_SOFTMAX,
	QPLUG_ACTIVATION_LOGISTIC,
};

enum qplug_layout {
	QPLUG_LAYOUT_SSD, /* [1, boxes, 4] of top, left, bottom, right; with three more outputs */
	QPLUG_LAYOUT_YOLOV5, /* [1, candidates, 5 + classes] of centre, size, objectness, scores */
	QPLUG_LAYOUT_YOLOV8, /* [1, 4 + classes, candidates] of centre, size, scores; YOLO11 too */
	QPLUG_LAYOUT_FOMO,   /* [1, rows, columns, 1 + classes], with the background first */
};

enum qplug_detector_part {
	QPLUG_PART_CLASSES,
	QPLUG_PART_SCORES,
	QPLUG_PART_COUNT,
};

/* How an output holds boxes. */
struct qplug_detector {
	enum qplug_layout layout;
	uint32_t class_count;   /* without the background */
	uint32_t width, height; /* of the model's input */
	bool in_pixels;         /* of that input; else places are fractions of it */
	uint32_t part_count;
	uint32_t parts[3]; /* the numbers of SSD's other outputs */
};

/* A raw value q stands for (q - zero_point) * scale; for itself if scale is 0. */
struct qplug_tensor {
	const char *name;
	enum qplug_type type;
	uint32_t rank;
	uint32_t shape[QPLUG_MAX_RANK];
	float scale;
	int32_t zero_point;
	size_t elements; /* of one sample */
	size_t bytes;    /* likewise */

	enum qplug_kind kind;
	enum qplug_activation activation;
	/* 0, or one for each class or tag. "" means that it has no label. */
	size_t label_count;
	const char *const *labels;
	const char *const *label_ids;          /* or NULL: a WordNet ID for each label */
	const struct qplug_detector *detector; /* NULL unless the kind is boxes */
	uint64_t reserved[3];
};

/* The real value of one element. */
double qplug_tensor_value(const struct qplug_tensor *tensor, const void *data, size_t index);
/*
 * Stores count real values in the tensor's type, as TFLite's QUANTIZE would: halves round away from
 * zero, values out of range saturate, and NaN stands for 0.
 */
void qplug_tensor_quantize(const struct qplug_tensor *tensor, const float *values, size_t count,
                           void *data);

QPLUG_END

#endif
