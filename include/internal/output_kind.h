/* What an output is taken to mean when no one says: one rule, for new plugins and for old ones. */
#ifndef QP_INTERNAL_OUTPUT_KIND_H
#define QP_INTERNAL_OUTPUT_KIND_H

#include <qplug/tensor.h>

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
	return count == output->elements || (count == 2 && qp_is_single_sigmoid(output));
}

/* Shape alone never makes a classifier. */
static inline enum qplug_kind qp_default_kind(const struct qplug_tensor *output)
{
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
