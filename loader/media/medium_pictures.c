/* A picture file is one sample. */
#include "loader/media/medium.h"
#include "loader/media/pictures/pixels.h"
#include "loader/media/suffix.h"

#include <stdlib.h>

static enum qp_match match(const uint8_t *head, const char **name)
{
	const struct qp_picture_format *format = qp_picture_format_of(head);

	if (!format)
		return QP_MATCH_NONE;
	*name = format->name;
	return format->match(head);
}

static bool is_named(const char *path)
{
	for (const struct qp_picture_format *format = qp_picture_formats; format->name; format++)
		for (const char *const *suffix = format->suffixes; *suffix; suffix++)
			if (qp_has_suffix(path, *suffix))
				return true;
	return false;
}

/* `raster` may hold what was decoded for another model. That serves if it would come out the same.
 */
static bool convert_for(const struct qp_conversion *conversion, size_t m, struct qp_raster *raster)
{
	const struct qplug_source_options *source = conversion->reading->options;
	const struct qplug_decode_options options = {
		.draft_for = source->draft ? conversion->models[m]->picture : NULL,
		.range = source->range,
	};
	uint32_t side = qp_draft_side(options.draft_for);

	if (!raster->pixels || side < raster->min_side || side > raster->max_side) {
		free(raster->pixels);
		if (!qp_raster_load(conversion->sample->path, &options, raster,
		                    conversion->problem))
			return false;
	}

	const struct qplug_pixels pixels = qp_raster_pixels(raster);

	return !qplug_picture_prepare(conversion->models[m], &pixels, conversion->inputs[m][0].data,
	                              conversion->problem);
}

static bool convert(const struct qp_conversion *conversion)
{
	struct qp_raster raster = { 0 };
	bool good = true;

	for (size_t m = 0; good && m < conversion->reading->model_count; m++)
		good = convert_for(conversion, m, &raster);
	conversion->sample->width = raster.full_width;
	conversion->sample->height = raster.full_height;
	free(raster.pixels);
	return good;
}

const struct qp_medium qp_medium_pictures = {
	.plural = "pictures",
	.match = match,
	.is_named = is_named,
	.misfit = qp_misfit_for_pixels,
	.convert = convert,
};
