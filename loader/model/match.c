/* Whether one model can stand in for another. */
#include <stdio.h>
#include <string.h>

#include <jansson.h>

#include <internal/manifest_keys.h>
#include <internal/output_kind.h>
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

/* The labels of an output's classes, or their IDs. */
struct class_names {
	const char *const *list; /* or NULL */
	size_t count;
};

/* Likewise a class may be renamed, but not renumbered. */
static enum qplug_status check_order(const struct match *match, size_t output,
                                     struct class_names new, struct class_names old)
{
	if (!new.list || !old.list)
		return QPLUG_OK;

	json_t *numbers = json_object();
	enum qplug_status status = numbers ? QPLUG_OK : QP_NO_MEMORY(match->error, match->name);

	for (size_t i = 0; !status && i < old.count; i++)
		if (*old.list[i] &&
		    json_object_set_new(numbers, old.list[i], json_integer((json_int_t)i)))
			status = QP_NO_MEMORY(match->error, match->name);
	for (size_t i = 0; !status && i < new.count; i++) {
		const json_t *number = json_object_get(numbers, new.list[i]);

		if (number && (i >= old.count || strcmp(new.list[i], old.list[i]) != 0))
			status = MISFIT(match,
			                "output %zu's classes are in another order: `%s` is number "
			                "%zu, but %zu in %s",
			                output, new.list[i], i, (size_t)json_integer_value(number),
			                match->other_name);
	}
	json_decref(numbers);
	return status;
}

static enum qplug_status check_classes(const struct match *match, size_t output,
                                       const struct qplug_tensor *new,
                                       const struct qplug_tensor *old)
{
	const enum qplug_status status =
		check_order(match, output, (struct class_names){ new->labels, new->label_count },
	                    (struct class_names){ old->labels, old->label_count });

	return status ? status
	              : check_order(match, output,
	                            (struct class_names){ new->label_ids, new->label_count },
	                            (struct class_names){ old->label_ids, old->label_count });
}

static bool lacks_kind(const struct qplug_model_info *model, size_t output)
{
	json_t *manifest = json_loads(model->manifest, 0, NULL);
	const json_t *tensor = json_array_get(json_object_get(manifest, "outputs"), output);
	const bool lacks = tensor && !json_object_get(tensor, "kind");

	json_decref(manifest);
	return lacks;
}

/*
 * A manifest of 0.1.0 states no kinds. Those that it is given come from less than the packer knows:
 * no metadata and, with several outputs, no activations.
 */
static bool may_be_same_kind(const struct qplug_model_info *model,
                             const struct qplug_model_info *other, size_t output)
{
	struct qplug_tensor guessed = model->outputs[output];

	if (!lacks_kind(model, output))
		return false;
	if (model->output_count == 1)
		return guessed.kind == QPLUG_KIND_VALUES &&
		       strcmp(model->source_sha256, other->source_sha256) == 0;
	guessed.activation = other->outputs[output].activation;
	return guessed.kind == QPLUG_KIND_VALUES ||
	       qp_default_kind(&guessed) == other->outputs[output].kind;
}

static enum qplug_status check_meaning(const struct match *match, size_t output,
                                       const struct qplug_model_info *new,
                                       const struct qplug_model_info *old)
{
	const enum qplug_kind new_kind = new->outputs[output].kind;
	const enum qplug_kind old_kind = old->outputs[output].kind;

	if (new_kind != old_kind && !may_be_same_kind(new, old, output) &&
	    !may_be_same_kind(old, new, output))
		return MISFIT(match, "output %zu holds %s, but %s's holds %s", output,
		              qp_kind_name(new_kind), match->other_name, qp_kind_name(old_kind));
	return check_classes(match, output, &new->outputs[output], &old->outputs[output]);
}

enum qplug_status qplug_inputs_match(const char *name, const struct qplug_model_info *model,
                                     const char *other_name, const struct qplug_model_info *other,
                                     struct qplug_error *error)
{
	const struct match match = { name, other_name, "input", error };

	/* The same shape would hide that the features are others. */
	if (model->sound && other->sound &&
	    (model->sound->front_end != other->sound->front_end ||
	     model->sound->step_ms != other->sound->step_ms))
		return MISFIT(&match, "hears through another front end than %s, or at another step",
		              other_name);
	return check_side(&match, model->inputs, model->input_count, other->inputs,
	                  other->input_count);
}

enum qplug_status qplug_outputs_match(const char *name, const struct qplug_model_info *model,
                                      const char *other_name, const struct qplug_model_info *other,
                                      struct qplug_error *error)
{
	const struct match match = { name, other_name, "output", error };
	enum qplug_status status = check_side(&match, model->outputs, model->output_count,
	                                      other->outputs, other->output_count);

	for (size_t i = 0; !status && i < model->output_count; i++)
		status = check_meaning(&match, i, model, other);
	return status;
}
