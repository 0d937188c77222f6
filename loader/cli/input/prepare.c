#include "loader/cli/input/prepare.h"

#include "loader/cli/input/array.h"
#include "loader/cli/input/picture.h"

#include <stdlib.h>
#include <string.h>

void qp_target_reserve(struct qp_target *target, size_t samples)
{
	size_t bytes = 0;

	for (size_t i = 0; i < target->info->input_count; i++)
		bytes += target->info->inputs[i].bytes * samples;
	if (bytes > target->storage_bytes) {
		free(target->storage);
		target->storage = qp_allocated(malloc(bytes));
		target->storage_bytes = bytes;
	}
	uint8_t *next = target->storage;
	for (size_t i = 0; i < target->info->input_count; i++) {
		target->tensors[i] = next;
		next += target->info->inputs[i].bytes * samples;
	}
}

static uint8_t *tensor_at(const struct qp_target *target, size_t input, size_t index)
{
	return target->tensors[input] + index * target->info->inputs[input].bytes;
}

static bool from_pixels(const struct qp_target *target, size_t index,
                        const struct qplug_pixels *pixels, struct qp_problem *problem)
{
	struct qplug_error error;

	if (qplug_picture_prepare(target->info, pixels, tensor_at(target, 0, index), &error))
		return qp_refuse(problem, "%s", error.message);
	return true;
}

/* `picture` may hold the pixels decoded for another model. They serve if this one's would equal
 * them. */
static bool from_picture(const struct qp_target *target, size_t index, const char *path,
                         struct qp_picture *picture, struct qp_problem *problem)
{
	const struct qplug_picture *wanted = target->info->picture;
	uint32_t side = wanted->width > wanted->height ? wanted->width : wanted->height;

	if (!picture->pixels || side < picture->min_side || side > picture->max_side) {
		free(picture->pixels);
		if (!qp_picture_load(path, side, picture, problem))
			return false;
	}
	const struct qplug_pixels pixels = { .data = picture->pixels,
		                             .width = picture->width,
		                             .height = picture->height,
		                             .channels = picture->channels };
	return from_pixels(target, index, &pixels, problem);
}

static bool from_record(const struct qp_preparation *preparation, const struct qp_target *target,
                        size_t index, struct qp_outcome *outcome)
{
	const uint8_t *record = preparation->records + index * preparation->record_bytes;
	const struct qplug_tensor *inputs = target->info->inputs;

	if (preparation->form == QP_FORM_FRAME) {
		const struct qplug_pixels pixels = { .data = record,
			                             .width = preparation->frame.width,
			                             .height = preparation->frame.height,
			                             .channels = preparation->frame.channels };
		return from_pixels(target, index, &pixels, &outcome->problem);
	}
	if (preparation->form == QP_FORM_ARRAY) {
		bool saturated = false;
		bool converted = qp_array_convert(&preparation->npy, record, inputs,
		                                  tensor_at(target, 0, index), &saturated,
		                                  &outcome->problem);
		if (saturated)
			outcome->saturated = inputs;
		return converted;
	}
	for (size_t i = 0; i < target->info->input_count; i++) {
		memcpy(tensor_at(target, i, index), record, inputs[i].bytes);
		record += inputs[i].bytes;
	}
	return true;
}

void qp_prepare_sample(void *context, size_t index)
{
	const struct qp_preparation *preparation = context;
	struct qp_outcome *outcome = &preparation->outcomes[index];
	struct qp_picture picture = { 0 };

	outcome->good = true;
	outcome->saturated = NULL;
	for (size_t m = 0; outcome->good && m < preparation->target_count; m++) {
		const struct qp_target *target = &preparation->targets[m];

		if (preparation->form == QP_FORM_PICTURE)
			outcome->good =
				from_picture(target, index, preparation->samples[index].path,
			                     &picture, &outcome->problem);
		else
			outcome->good = from_record(preparation, target, index, outcome);
	}
	free(picture.pixels);
}

void qp_move_sample(struct qp_preparation *preparation, size_t to, size_t from)
{
	struct qp_sample bad = preparation->samples[to];

	preparation->samples[to] = preparation->samples[from];
	preparation->samples[from] = bad;
	for (size_t m = 0; m < preparation->target_count; m++) {
		const struct qp_target *target = &preparation->targets[m];

		for (size_t i = 0; i < target->info->input_count; i++)
			memcpy(tensor_at(target, i, to), tensor_at(target, i, from),
			       target->info->inputs[i].bytes);
	}
}
