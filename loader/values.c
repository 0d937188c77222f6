/* Between a tensor's raw elements and the real values that they stand for. */
#include <math.h>
#include <string.h>

#include <qplug/qplug.h>

static const struct {
	const char *name;
	size_t bytes;
	double least, most;
} types[] = {
	[QPLUG_INT8] = { "int8", 1, INT8_MIN, INT8_MAX },
	[QPLUG_UINT8] = { "uint8", 1, 0, UINT8_MAX },
	[QPLUG_INT32] = { "int32", 4, INT32_MIN, INT32_MAX },
	[QPLUG_INT64] = { "int64", 8, -0x1p63, 0x1p63 },
	[QPLUG_FLOAT32] = { "float32", 4, -INFINITY, INFINITY },
};

const char *qplug_type_name(enum qplug_type type)
{
	return types[type].name;
}

size_t qplug_type_bytes(enum qplug_type type)
{
	return types[type].bytes;
}

double qplug_tensor_value(const struct qplug_tensor *tensor, const void *data, size_t index)
{
	const char *element = (const char *)data + index * types[tensor->type].bytes;
	double raw = 0;
	int32_t word;
	int64_t wide;
	float real;

	switch (tensor->type) {
	case QPLUG_INT8:
		raw = *(const int8_t *)element;
		break;
	case QPLUG_UINT8:
		raw = *(const uint8_t *)element;
		break;
	case QPLUG_INT32:
		memcpy(&word, element, sizeof(word));
		raw = word;
		break;
	case QPLUG_INT64:
		memcpy(&wide, element, sizeof(wide));
		raw = (double)wide;
		break;
	case QPLUG_FLOAT32:
		memcpy(&real, element, sizeof(real));
		return real;
	}
	return tensor->scale == 0 ? raw : (raw - tensor->zero_point) * tensor->scale;
}

void qplug_tensor_quantize(const struct qplug_tensor *tensor, const float *values, size_t count,
                           void *data)
{
	const size_t bytes = types[tensor->type].bytes;
	const float scale = tensor->scale == 0 ? 1 : tensor->scale;
	const double zero_point = tensor->scale == 0 ? 0 : tensor->zero_point;

	if (tensor->type == QPLUG_FLOAT32) {
		memmove(data, values, count * bytes);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		/* The division is in single precision, as TFLite's is. */
		const double steps = isnan(values[i]) ? 0 : roundf(values[i] / scale);
		const double clamped = fmin(fmax(steps + zero_point, types[tensor->type].least),
		                            types[tensor->type].most);
		const int64_t raw = clamped < 0x1p63 ? (int64_t)clamped : INT64_MAX;

		memcpy((char *)data + i * bytes, &raw, bytes); /* Every host is little-endian. */
	}
}

bool qplug_is_classifier(const struct qplug_model_info *info)
{
	const struct qplug_tensor *output = &info->outputs[0];
	uint32_t long_sides = 0;

	if (output->elements < 2)
		return false;
	if (info->label_count)
		return true;
	for (uint32_t i = 0; i < output->rank; i++)
		long_sides += output->shape[i] > 1;
	/* Wide integers are indices, and a long output of the input's size is a rebuilt input. */
	return info->output_count == 1 && long_sides == 1 && output->type != QPLUG_INT32 &&
	       output->type != QPLUG_INT64 &&
	       (output->elements != info->inputs[0].elements || output->elements <= 16);
}

size_t qplug_top(const struct qplug_model_info *info, const void *output, struct qplug_score *top,
                 size_t k)
{
	const struct qplug_tensor *tensor = &info->outputs[0];
	size_t count = 0;

	for (size_t index = 0; index < tensor->elements; index++) {
		const double score = qplug_tensor_value(tensor, output, index);
		size_t rank = count;

		while (rank > 0 && score > top[rank - 1].score)
			rank--;
		if (rank == k)
			continue;
		count += count < k;
		memmove(&top[rank + 1], &top[rank], (count - 1 - rank) * sizeof(*top));
		top[rank] =
			(struct qplug_score){ index, info->label_count ? info->labels[index] : NULL,
			                      score };
	}
	return count;
}
