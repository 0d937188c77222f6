#include "loader/cli/preview.h"

#include "loader/cli/cli.h"

#include <math.h>
#include <stdlib.h>

struct qp_picture qp_preview(const struct qplug_tensor *input, const struct qplug_picture *form,
                             const void *sample)
{
	uint8_t *pixels = qp_allocated(malloc(input->elements));
	size_t area = (size_t)form->width * form->height;

	for (size_t i = 0; i < input->elements; i++) {
		size_t channel = i % form->channels;
		size_t index = form->channels_first ? channel * area + i / form->channels : i;

		if (form->normalized) {
			double level =
				qplug_tensor_value(input, sample, index) * form->std[channel] +
				form->mean[channel];
			pixels[i] = (uint8_t)lround(fmin(fmax(level, 0), 255));
		} else {
			pixels[i] = ((const uint8_t *)sample)[index] ^
			            (input->type == QPLUG_INT8 ? 128 : 0);
		}
	}
	return (struct qp_picture){ .pixels = pixels,
		                    .width = form->width,
		                    .height = form->height,
		                    .channels = form->channels };
}
