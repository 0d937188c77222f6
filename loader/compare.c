#include "loader/compare.h"

#include <stdio.h>
#include <string.h>

#include <jansson.h>

#include "loader/error.h"

#define MISFIT(error, name, ...) QP_FAIL(error, QPLUG_ERROR_INCOMPATIBLE, name, __VA_ARGS__)

struct shape_text {
	char text[QPLUG_MAX_RANK * sizeof("4294967295,")];
};

static struct shape_text shape_text(const struct qplug_tensor *tensor)
{
	struct shape_text shape = { "" };
	size_t used = 0;

	for (uint32_t i = 0; i < tensor->rank; i++)
		used += (size_t)snprintf(shape.text + used, sizeof(shape.text) - used,
		                         i ? ",%u" : "%u", tensor->shape[i]);
	return shape;
}

static enum qplug_status check_tensor(const char *name, const char *side, size_t index,
                                      const struct qplug_tensor *new,
                                      const struct qplug_tensor *old, struct qplug_error *error)
{
	const struct shape_text new_shape = shape_text(new);
	const struct shape_text old_shape = shape_text(old);

	if (new->type != old->type)
		return MISFIT(error, name, "%s %zu has type %s, but the serving version's has %s",
		              side, index, qplug_type_name(new->type), qplug_type_name(old->type));
	if (strcmp(new_shape.text, old_shape.text) != 0)
		return MISFIT(error, name,
		              "%s %zu has shape [%s], but the serving version's has [%s]", side,
		              index, new_shape.text, old_shape.text);
	if (new->scale != old->scale || new->zero_point != old->zero_point)
		return MISFIT(
			error, name,
			"%s %zu is quantized with scale %.9g and zero point %d, but the serving "
			"version's with %.9g and %d",
			side, index, new->scale, new->zero_point, old->scale, old->zero_point);
	return QPLUG_OK;
}

/* Converters rename tensors freely, so only a name that has moved shows a change of order. */
static enum qplug_status check_side(const char *name, const char *side,
                                    const struct qplug_tensor *new, size_t count,
                                    const struct qplug_tensor *old, size_t old_count,
                                    struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;

	if (count != old_count)
		return MISFIT(error, name, "has %zu %ss, but the serving version has %zu", count,
		              side, old_count);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < count && strcmp(new[i].name, old[i].name) != 0; j++)
			if (strcmp(new[i].name, old[j].name) == 0)
				return MISFIT(
					error, name,
					"its %ss are in another order: `%s` is number %zu, but "
					"%zu in the serving version",
					side, new[i].name, i, j);
	for (size_t i = 0; !status && i < count; i++)
		status = check_tensor(name, side, i, &new[i], &old[i], error);
	return status;
}

/* Likewise for classes: one may be renamed, but not renumbered. The counts are equal, or one is 0.
 */
static enum qplug_status check_labels(const char *name, const struct qplug_model_info *new,
                                      const struct qplug_model_info *old, struct qplug_error *error)
{
	json_t *numbers = json_object();
	enum qplug_status status = numbers ? QPLUG_OK : QP_NO_MEMORY(error, name);

	for (size_t i = 0; !status && i < old->label_count; i++)
		if (json_object_set_new(numbers, old->labels[i], json_integer((json_int_t)i)))
			status = QP_NO_MEMORY(error, name);
	for (size_t i = 0; !status && i < new->label_count; i++) {
		const json_t *number = json_object_get(numbers, new->labels[i]);

		if (number && strcmp(new->labels[i], old->labels[i]) != 0)
			status = MISFIT(
				error, name,
				"its classes are in another order: `%s` is number %zu, but %zu in "
				"the serving version",
				new->labels[i], i, (size_t)json_integer_value(number));
	}
	json_decref(numbers);
	return status;
}

enum qplug_status qp_check_fit(const char *name, const struct qplug_model_info *candidate,
                               const struct qplug_model_info *incumbent,
                               const struct qplug_slot_options *callers, struct qplug_error *error)
{
	enum qplug_status status = QPLUG_OK;

	if (callers->pixels && !candidate->picture)
		return MISFIT(error, name, "cannot serve callers that pass pixels: %s",
		              candidate->no_picture);
	if (!callers->pixels)
		status = check_side(name, "input", candidate->inputs, candidate->input_count,
		                    incumbent->inputs, incumbent->input_count, error);
	if (!status && !callers->any_outputs)
		status = check_side(name, "output", candidate->outputs, candidate->output_count,
		                    incumbent->outputs, incumbent->output_count, error);
	if (!status && !callers->any_outputs)
		status = check_labels(name, candidate, incumbent, error);
	return status;
}

static bool same_values(const struct qplug_tensor *a, const void *a_data,
                        const struct qplug_tensor *b, const void *b_data)
{
	if (a->elements != b->elements)
		return false;
	for (size_t i = 0; i < a->elements; i++)
		if (qplug_tensor_value(a, a_data, i) != qplug_tensor_value(b, b_data, i))
			return false;
	return true;
}

bool qp_answers_agree(const struct qplug_answer *a, const struct qplug_answer *b)
{
	const struct qplug_model_info *a_info = qplug_model_info(a->model);
	const struct qplug_model_info *b_info = qplug_model_info(b->model);
	bool same = a_info->output_count == b_info->output_count;

	if (qplug_is_classifier(a_info) && qplug_is_classifier(b_info)) {
		struct qplug_score a_best;
		struct qplug_score b_best;

		qplug_top(a_info, a->outputs[0].data, &a_best, 1);
		qplug_top(b_info, b->outputs[0].data, &b_best, 1);
		return a_best.label && b_best.label ? strcmp(a_best.label, b_best.label) == 0
		                                    : a_best.index == b_best.index;
	}
	for (size_t i = 0; same && i < a_info->output_count; i++)
		same = same_values(&a_info->outputs[i], a->outputs[i].data, &b_info->outputs[i],
		                   b->outputs[i].data);
	return same;
}
