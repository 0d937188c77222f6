/* From pixels to a model's input. */
#ifndef QPLUG_PICTURE_H
#define QPLUG_PICTURE_H

#include <qplug/manifest.h>

QPLUG_BEGIN

struct qplug_pixels {
	const uint8_t *data;
	uint32_t width;
	uint32_t height;
	uint32_t channels; /* 1 for grey, 3 for RGB */
	size_t stride;     /* bytes from one row to the next; 0 means width * channels */
};

/* In a picture's pixels, from its top left corner. */
struct qplug_box {
	double x, y, width, height;
};

/*
 * What the model's input covers of a picture of this size: less than all for a crop, and more for
 * padding. `picture` may be NULL, and it then covers just all.
 */
struct qplug_box qplug_picture_view(const struct qplug_picture *picture, uint32_t width,
                                    uint32_t height);

/* Writes one sample of the model's input, info->inputs[0].bytes long, as info->picture says. */
enum qplug_status qplug_picture_prepare(const struct qplug_model_info *info,
                                        const struct qplug_pixels *pixels, void *input,
                                        struct qplug_error *error);

QPLUG_END

#endif
