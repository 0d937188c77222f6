/* Whether one model can stand in for another. */
#include <stdio.h>
#include <string.h>

#include <jansson.h>

#include <qplug/model.h>

#include "loader/base/error.h"

/* Who is being compared, for messages. */
struct match {
	const char *name, *other_name;
	const char *side; /* "input" or "output" */
	struct qplug_error *error;
};

#define MISFIT(match, ...)                                                                         \
	QP_FAIL((match)->error, QPLUG_ERROR_INCOMPATIBLE, (match)->name, __VA_ARGS__)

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

static enum qplug_status check_tensor(const struct match *match, size_t index,
                                      const struct qplug_tensor *new,
                                      const struct qplug_tensor *old)
{
	const struct shape_text new_shape = shape_text(new);
	const struct shape_text old_shape = shape_text(old);

	if (new->type != old->type)
		return MISFIT(match, "%s %zu has type %s, but %s's has %s", match->side, index,
		              qplug_type_name(new->type), match->other_name,
		              qplug_type_name(old->type));
	if (strcmp(new_shape.text, old_shape.text) != 0)
		return MISFIT(match, "%s %zu has shape [%s], but %s's has [%s]", match->side, index,
		              new_shape.text, match->other_name, old_shape.text);
	if (new->scale != old->scale || new->zero_point != old->zero_point)
		return MISFIT(match,
		              "%s %zu is quantized with scale %.9g and zero point %d, but %s's "
		              "with %.9g and %d",
		              match->side, index, new->scale, new->zero_point, match->other_name,
		              old->scale, old->zero_point);
	return QPLUG_OK;
}

/* Converters rename tensors freely, so only a name that has moved shows a change of order. */
static enum qplug_status check_side(const struct match *match, const struct qplug_tensor *new,
                                    size_t count, const struct qplug_tensor *old, size_t old_count)
{
	enum qplug_status status = QPLUG_OK;

	if (count != old_count)
		return MISFIT(match, "has %zu %ss, but %s has %zu", count, match->side,
		              match->other_name, old_count);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < count && strcmp(new[i].name, old[i].name) != 0; j++)
			if (strcmp(new[i].name, old[j].name) == 0)
				return MISFIT(match,
				              "its %ss are in another order: `%s` is number %zu, "
				              "but %zu in %s",
				              match->side, new[i].name, i, j, match->other_name);
	for (size_t i = 0; !status && i < count; i++)
		status = check_tensor(match, i, &new[i], &old[i]);
	return status;
}

/* Likewise a class may be renamed, but not renumbered. The counts are equal, or one is 0. */
static enum qplug_status check_labels(const struct match *match, const struct qplug_model_info *new,
                                      const struct qplug_model_info *old)
{
	json_t *numbers = json_object();
	enum qplug_status status = numbers ? QPLUG_OK : QP_NO_MEMORY(match->error, match->name);

	for (size_t i = 0; !status && i < old->label_count; i++)
		if (json_object_set_new(numbers, old->labels[i], json_integer((json_int_t)i)))
			status = QP_NO_MEMORY(match->error, match->name);
	for (size_t i = 0; !status && i < new->label_count; i++) {
		const json_t *number = json_object_get(numbers, new->labels[i]);

		if (number && strcmp(new->labels[i], old->labels[i]) != 0)
			status = MISFIT(match,
			                "its classes are in another order: `%s` is number %zu, but "
			                "%zu in %s",
			                new->labels[i], i, (size_t)json_integer_value(number),
			                match->other_name);
	}
	json_decref(numbers);
	return status;
}

enum qplug_status qplug_inputs_match(const char *name, const struct qplug_model_info *model,
                                     const char *other_name, const struct qplug_model_info *other,
                                     struct qplug_error *error)
{
	const struct match match = { name, other_name, "input", error };

	return check_side(&match, model->inputs, model->input_count, other->inputs,
	                  other->input_count);
}

enum qplug_status qplug_outputs_match(const char *name, const struct qplug_model_info *model,
                                      const char *other_name, const struct qplug_model_info *other,
                                      struct qplug_error *error)
{
	const struct match match = { name, other_name, "output", error };
	const enum qplug_status status = check_side(&match, model->outputs, model->output_count,
	                                            other->outputs, other->output_count);

	return status ? status : check_labels(&match, model, other);
}
