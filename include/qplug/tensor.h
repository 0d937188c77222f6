/* Tensors, and the real values that their elements stand for. */
#ifndef QPLUG_TENSOR_H
#define QPLUG_TENSOR_H

#include <qplug/abi.h>
#include <qplug/base.h>
#include <qplug/types.h>

QPLUG_BEGIN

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
	uint64_t reserved[8];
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
