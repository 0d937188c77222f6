/* Between a tensor's raw elements and the real values that they stand for. */
#include <math.h>

#include <qplug/tensor.h>

double qplug_tensor_value(const struct qplug_tensor *tensor, const void *data, size_t index)
{
	double raw;
	float real;

	if (qplug_type_is_float(tensor->type)) {
		memcpy(&real, (const char *)data + index * sizeof(real), sizeof(real));
		return real;
	}
	raw = (double)qplug_integer_load(tensor->type, data, index);
	return tensor->scale == 0 ? raw : (raw - tensor->zero_point) * tensor->scale;
}

void qplug_tensor_quantize(const struct qplug_tensor *tensor, const float *values, size_t count,
                           void *data)
{
	const struct qplug_type_traits *type = qplug_type_traits(tensor->type);
	const float scale = tensor->scale == 0 ? 1 : tensor->scale;
	const double zero_point = tensor->scale == 0 ? 0 : tensor->zero_point;

	if (qplug_type_is_float(tensor->type)) {
		memmove(data, values, count * sizeof(*values));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		/* The division is in single precision, as TFLite's is. */
		const double raw = (isnan(values[i]) ? 0 : roundf(values[i] / scale)) + zero_point;

		qplug_integer_store(tensor->type, data, i,
		                    raw <= (double)type->least  ? type->least
		                    : raw >= (double)type->most ? type->most
		                                                : (int64_t)raw);
	}
}
