/* A classifier's best scores. */
#include <qplug/answer.h>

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
	return info->output_count == 1 && long_sides == 1 &&
	       (qplug_type_is_float(output->type) || qplug_type_bytes(output->type) == 1) &&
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
