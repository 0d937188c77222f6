#include "loader/media/problem.h"

#include <math.h>
#include <stdlib.h>

enum qplug_status qplug_pixels_from_input(const struct qplug_model_info *info, const void *input,
                                          struct qplug_pixels *pixels, struct qplug_error *error)
{
	const struct qplug_picture *form = info->picture;
	const struct qplug_tensor *tensor = info->inputs;

	*pixels = (struct qplug_pixels){ 0 };
	if (!form)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, info->name, "%s", info->no_picture);

	uint8_t *levels = malloc(tensor->elements);
	size_t area = (size_t)form->width * form->height;

	if (!levels)
		return QP_NO_MEMORY(error, info->name);
	for (size_t i = 0; i < tensor->elements; i++) {
		size_t pixel = i / form->channels, colour = i % form->channels;
		size_t channel = form->bgr ? form->channels - 1 - colour : colour;
		size_t index = form->channels_first ? channel * area + pixel
		                                    : pixel * form->channels + channel;

		if (form->normalized) {
			double level =
				qplug_tensor_value(tensor, input, index) * form->std[channel] +
				form->mean[channel];
			levels[i] = (uint8_t)lround(fmin(fmax(level, 0), 255));
		} else {
			levels[i] = (uint8_t)(qplug_integer_load(tensor->type, input, index) -
			                      qplug_type_traits(tensor->type)->least);
		}
	}
	*pixels = (struct qplug_pixels){ .data = levels,
		                         .width = form->width,
		                         .height = form->height,
		                         .channels = form->channels };
	return QPLUG_OK;
}
