#include "loader/source/twin.h"

static bool can_borrow(const struct qplug_model_info *model, const struct qplug_model_info *twin)
{
	const struct qplug_tensor *input = model->inputs, *other = twin->inputs;

	return twin->picture && !model->picture && !model->sound && model->input_count == 1 &&
	       (input->type == QPLUG_FLOAT32 || (input->type == QPLUG_INT16 && input->scale > 0)) &&
	       (other->scale > 0 || other->type == QPLUG_FLOAT32) && input->rank == other->rank &&
	       memcmp(input->shape, other->shape, input->rank * sizeof *input->shape) == 0;
}

const struct qplug_model_info *qp_twin_borrow(struct qplug_model *const models[2], int side,
                                              struct qp_twin *room)
{
	const struct qplug_model_info *own = qplug_model_info(models[side]);
	const struct qplug_model_info *twin = qplug_model_info(models[!side]);
	const struct qplug_tensor *input = twin->inputs;

	if (!can_borrow(own, twin))
		return own;
	*room = (struct qp_twin){ *own, *twin->picture };
	room->info.picture = &room->picture;
	room->info.no_picture = NULL;
	room->info.twin_input = input;
	room->picture.normalized = true;
	/* The twin's least value is black, and each step is a shade. */
	for (int channel = 0; !twin->picture->normalized && channel < 3; channel++) {
		room->picture.mean[channel] =
			(float)(input->zero_point - qplug_type_traits(input->type)->least);
		room->picture.std[channel] = 1 / input->scale;
	}
	return &room->info;
}
