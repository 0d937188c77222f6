#include "loader/cli/ab/comparison.h"

#include "loader/cli/preview.h"

#include <stdlib.h>
#include <string.h>

enum {
	THUMBNAIL_SIDE = 96
};

struct qp_comparison *qp_comparison_open(const char *const paths[2],
                                         struct qplug_model *const models[2], bool thumbnails)
{
	struct qplug_tally *tally;
	struct qplug_tally_class first;
	struct qplug_error error;

	if (qplug_tally_open(qplug_model_info(models[0]), qplug_model_info(models[1]), &tally,
	                     &error)) {
		qp_fail("%s and %s: %s", paths[0], paths[1], error.message);
		return NULL;
	}

	struct qp_comparison *comparison = qp_allocated(calloc(1, sizeof *comparison));

	comparison->tally = tally;
	comparison->classifiers = qplug_tally_class(tally, 0, &first);
	comparison->thumbnails = thumbnails;
	for (int side = 0; side < 2; side++) {
		comparison->paths[side] = paths[side];
		memcpy(comparison->ids[side], qplug_file_sha256(qplug_model_file(models[side])),
		       sizeof comparison->ids[side] - 1);
	}
	return comparison;
}

static void drop_last(struct qp_examples *examples)
{
	struct qp_example *last = &examples->list[--examples->count];

	free(last->name);
	free(last->thumbnail.pixels);
}

void qp_comparison_close(struct qp_comparison *comparison)
{
	if (!comparison)
		return;
	while (comparison->disagreements.count)
		drop_last(&comparison->disagreements);
	while (comparison->differences.count)
		drop_last(&comparison->differences);
	qplug_tally_close(comparison->tally);
	free(comparison);
}

/* A thumbnail is the input of a model that takes small uint8 pictures. */
static struct qp_picture shrink(const struct qplug_pixels *pixels)
{
	const struct qplug_model_info viewer = {
		.inputs = &(struct qplug_tensor){ .type = QPLUG_UINT8 },
		.picture = &(struct qplug_picture){ .width = THUMBNAIL_SIDE,
		                                    .height = THUMBNAIL_SIDE,
		                                    .channels = pixels->channels,
		                                    .resize = QPLUG_RESIZE_PAD },
	};
	uint8_t *small =
		qp_allocated(calloc(pixels->channels, (size_t)THUMBNAIL_SIDE * THUMBNAIL_SIDE));

	if (qplug_picture_prepare(&viewer, pixels, small, NULL))
		qp_allocated(NULL);
	return (struct qp_picture){ .pixels = small,
		                    .width = THUMBNAIL_SIDE,
		                    .height = THUMBNAIL_SIDE,
		                    .channels = pixels->channels };
}

static struct qp_picture thumbnail(const struct qp_observation *observation)
{
	if (observation->pixels)
		return shrink(observation->pixels);
	if (!observation->model->picture)
		return (struct qp_picture){ 0 };

	struct qp_picture seen = qp_preview(observation->model->inputs, observation->model->picture,
	                                    observation->input);
	struct qp_picture small = shrink(&(struct qplug_pixels){ .data = seen.pixels,
	                                                         .width = seen.width,
	                                                         .height = seen.height,
	                                                         .channels = seen.channels });

	free(seen.pixels);
	return small;
}

static void consider(struct qp_examples *examples, const struct qp_observation *observation,
                     const struct qplug_outcome *outcome, bool thumbnails)
{
	size_t place = examples->count;

	while (place && outcome->difference > examples->list[place - 1].outcome.difference)
		place--;
	if (place == QP_MAX_EXAMPLES)
		return;
	if (examples->count == QP_MAX_EXAMPLES)
		drop_last(examples);

	struct qp_example *example = &examples->list[place];

	memmove(example + 1, example, (examples->count++ - place) * sizeof *example);
	*example = (struct qp_example){
		.name = qp_sample_name(observation->sample),
		.truth = observation->pair.labelled ? observation->pair.truth : QPLUG_NO_CLASS,
		.outcome = *outcome,
	};
	if (thumbnails)
		example->thumbnail = thumbnail(observation);
}

int qp_comparison_add(struct qp_comparison *comparison, const struct qp_observation *observation,
                      struct qplug_outcome *outcome)
{
	struct qplug_error error;

	if (qplug_tally_add(comparison->tally, &observation->pair, outcome, &error))
		return qp_fail("%s", error.message);
	if (outcome->disagreed && comparison->classifiers)
		consider(&comparison->disagreements, observation, outcome, comparison->thumbnails);
	if (outcome->difference > 0)
		consider(&comparison->differences, observation, outcome, comparison->thumbnails);
	return 0;
}
