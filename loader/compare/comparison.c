#include "loader/compare/comparison.h"

#include "loader/source/source.h"

#include <stdlib.h>
#include <string.h>

enum {
	THUMBNAIL_SIDE = 96
};

enum qplug_status qplug_comparison_open(struct qplug_model *const models[2],
                                        const struct qplug_comparison_options *options,
                                        struct qplug_comparison **comparison,
                                        struct qplug_error *error)
{
	struct qplug_comparison *opened = calloc(1, sizeof *opened);
	struct qplug_tally_class first;
	struct qplug_error refusal;
	enum qplug_status status = QPLUG_OK;

	*comparison = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	if (options)
		opened->options = *options;
	for (int side = 0; side < 2; side++) {
		struct qplug_file *file = qplug_model_file(models[side]);

		opened->models[side] = models[side];
		opened->paths[side] = strdup(qplug_file_name(file));
		memcpy(opened->ids[side], qplug_file_sha256(file), sizeof opened->ids[side] - 1);
	}
	if (!opened->paths[0] || !opened->paths[1])
		status = QP_NO_MEMORY(error, NULL);
	else if (qplug_tally_open(qplug_model_info(models[0]), qplug_model_info(models[1]),
	                          &opened->tally, &refusal))
		status = QP_FAIL(error, refusal.status, NULL, "%s and %s: %s", opened->paths[0],
		                 opened->paths[1], refusal.message);
	if (status) {
		qplug_comparison_close(opened);
		return status;
	}
	opened->classifiers = qplug_tally_class(opened->tally, 0, &first);
	*comparison = opened;
	return QPLUG_OK;
}

const struct qplug_tally *qplug_comparison_tally(const struct qplug_comparison *comparison)
{
	return comparison->tally;
}

static void drop_last(struct qp_examples *examples)
{
	struct qp_example *last = &examples->list[--examples->count];

	free(last->name);
	qplug_pixels_free(&last->thumbnail);
}

void qplug_comparison_close(struct qplug_comparison *comparison)
{
	if (!comparison)
		return;
	while (comparison->disagreements.count)
		drop_last(&comparison->disagreements);
	while (comparison->differences.count)
		drop_last(&comparison->differences);
	qplug_tally_close(comparison->tally);
	for (int side = 0; side < 2; side++) {
		free(comparison->paths[side]);
		free(comparison->outputs[side].storage);
	}
	free(comparison);
}

/* A thumbnail is the input of a model that takes small uint8 pictures. */
static bool shrink(const struct qplug_pixels *pixels, struct qplug_pixels *small)
{
	const struct qplug_model_info viewer = {
		.inputs = &(struct qplug_tensor){ .type = QPLUG_UINT8 },
		.picture = &(struct qplug_picture){ .width = THUMBNAIL_SIDE,
		                                    .height = THUMBNAIL_SIDE,
		                                    .channels = pixels->channels,
		                                    .resize = QPLUG_RESIZE_PAD },
	};
	uint8_t *levels = calloc(pixels->channels, (size_t)THUMBNAIL_SIDE * THUMBNAIL_SIDE);

	*small = (struct qplug_pixels){ .data = levels,
		                        .width = THUMBNAIL_SIDE,
		                        .height = THUMBNAIL_SIDE,
		                        .channels = pixels->channels };
	if (levels && !qplug_picture_prepare(&viewer, pixels, levels, NULL))
		return true;
	qplug_pixels_free(small);
	return false;
}

/* False for lack of memory, like the next. */
static bool make_thumbnail(const struct qp_observation *observation, struct qplug_pixels *small)
{
	struct qplug_pixels seen;

	if (observation->pixels)
		return shrink(observation->pixels, small);
	if (!observation->model->picture)
		return true;

	bool made = !qplug_pixels_from_input(observation->model, observation->input, &seen, NULL) &&
	            shrink(&seen, small);

	qplug_pixels_free(&seen);
	return made;
}

static bool consider(struct qp_examples *examples, const struct qp_observation *observation,
                     const struct qplug_outcome *outcome, bool thumbnails)
{
	size_t place = examples->count;

	while (place && outcome->difference > examples->list[place - 1].outcome.difference)
		place--;
	if (place == QP_MAX_EXAMPLES)
		return true;

	char *name = qp_sample_name(observation->sample);

	if (!name)
		return false;
	if (examples->count == QP_MAX_EXAMPLES)
		drop_last(examples);

	struct qp_example *example = &examples->list[place];

	memmove(example + 1, example, (examples->count++ - place) * sizeof *example);
	*example = (struct qp_example){
		.name = name,
		.truth = observation->pair.labelled ? observation->pair.truth : QPLUG_NO_CLASS,
		.outcome = *outcome,
	};
	return !thumbnails || make_thumbnail(observation, &example->thumbnail);
}

enum qplug_status qp_comparison_observe(struct qplug_comparison *comparison,
                                        const struct qp_observation *observation,
                                        struct qplug_outcome *outcome, struct qplug_error *error)
{
	const bool thumbnails = comparison->options.thumbnails;
	enum qplug_status status =
		qplug_tally_add(comparison->tally, &observation->pair, outcome, error);

	if (status)
		return status;
	if (outcome->disagreed && comparison->classifiers &&
	    !consider(&comparison->disagreements, observation, outcome, thumbnails))
		return QP_NO_MEMORY(error, NULL);
	if (outcome->difference > 0 &&
	    !consider(&comparison->differences, observation, outcome, thumbnails))
		return QP_NO_MEMORY(error, NULL);
	return QPLUG_OK;
}
