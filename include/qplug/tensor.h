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
};

/* The last operator that changed an output's values. */
enum qplug_activation {
	QPLUG_ACTIVATION_OTHER,
	QPLUG_ACTIVATION_SOFTMAX,
	QPLUG_ACTIVATION_LOGISTIC,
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
	/* 0, or one for each element, or two for a single sigmoid. "" means that it has no label.
	 */
	size_t label_count;
	const char *const *labels;
	const char *const *label_ids; /* or NULL: a WordNet ID for each label */
	uint64_t reserved[4];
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
