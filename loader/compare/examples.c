#include "loader/compare/examples.h"
#include "loader/source/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	THUMBNAIL_SIDE = 96,
	SCENE_SIDE = 256,
	FINDINGS_SHOWN = 3,
};

static void drop_last(struct qp_examples *examples)
{
	struct qp_example *last = &examples->list[--examples->count];

	free(last->name);
	free(last->scene);
	free(last->findings[0]);
	free(last->findings[1]);
	qplug_pixels_free(&last->thumbnail);
}

void qp_examples_free(struct qplug_comparison *comparison)
{
	for (size_t i = 0; i < QP_GALLERIES; i++)
		while (comparison->galleries[i].count)
			drop_last(&comparison->galleries[i]);
}

/* A thumbnail is the input of a model that takes small uint8 pictures. */
static bool shrink(const struct qplug_pixels *pixels, bool of_boxes, struct qplug_pixels *small)
{
	const uint32_t width = of_boxes ? MIN(pixels->width, SCENE_SIDE) : THUMBNAIL_SIDE;
	const uint32_t height = of_boxes ? MIN(pixels->height, SCENE_SIDE) : THUMBNAIL_SIDE;
	const struct qplug_model_info viewer = {
		.inputs = &(struct qplug_tensor){ .type = QPLUG_UINT8 },
		.picture = &(struct qplug_picture){ .width = width,
		                                    .height = height,
		                                    .channels = pixels->channels,
		                                    .resize = of_boxes ? QPLUG_RESIZE_SQUASH
		                                                       : QPLUG_RESIZE_PAD },
	};
	uint8_t *levels = calloc(pixels->channels, (size_t)width * height);

	*small = (struct qplug_pixels){
		.data = levels, .width = width, .height = height, .channels = pixels->channels
	};
	if (levels && !qplug_picture_prepare(&viewer, pixels, levels, NULL))
		return true;
	qplug_pixels_free(small);
	return false;
}

/* False for lack of memory, like the next. */
static bool make_thumbnail(const struct qplug_comparison *comparison,
                           const struct qp_observation *observation, struct qplug_pixels *small)
{
	const bool of_boxes = comparison->of_boxes;
	struct qplug_pixels seen;

	if (observation->pixels)
		return shrink(observation->pixels, of_boxes, small);
	if (!comparison->infos[0]->picture)
		return true;

	bool made =
		!qplug_pixels_from_input(comparison->infos[0], observation->input, &seen, NULL) &&
		shrink(&seen, of_boxes, small);

	qplug_pixels_free(&seen);
	return made;
}

/* What passes the threshold in a model's main output. Leaves NULL if that has only values. */
static bool list_findings(const struct qplug_comparison *comparison, const struct qplug_pair *pair,
                          int side, char **text)
{
	const struct qplug_model_info *info = qplug_model_info(comparison->models[side]);
	const size_t output = qplug_main_output(info);
	const char *item = qplug_kind_traits(info->outputs[output].kind)->item;
	struct qplug_score found[FINDINGS_SHOWN];
	struct qplug_findings findings = { found, FINDINGS_SHOWN,
		                           .threshold = comparison->options.threshold };
	size_t bytes;
	FILE *list = item ? open_memstream(text, &bytes) : NULL;

	if (!list)
		return !item;
	qplug_decode(info, pair->outputs[side], output, &findings);
	for (size_t i = 0; i < findings.passed && i < findings.count; i++) {
		if (found[i].label)
			fprintf(list, "%s%s", i ? ", " : "", found[i].label);
		else
			fprintf(list, "%s%s %zu", i ? ", " : "", item, found[i].index);
	}
	if (findings.passed > findings.count)
		fprintf(list, " and %zu more", findings.passed - findings.count);
	if (!findings.passed)
		fprintf(list, "no %s", item);
	return fclose(list) == 0;
}

/* Those that the other model lacks are told first. */
static bool list_events(const struct qplug_comparison *comparison, const struct qplug_pair *pair,
                        int side, char **text)
{
	struct qplug_object events[QPLUG_MAX_BOXES];
	const size_t count = qplug_tally_objects(comparison->tally, pair, (unsigned)side, events);
	size_t bytes, shown = 0;
	FILE *list = open_memstream(text, &bytes);

	if (!list)
		return false;
	fputs(count ? "fires" : "does not fire", list);
	for (int alone = 1; alone >= 0; alone--)
		for (size_t i = 0; i < count && shown < FINDINGS_SHOWN; i++)
			if (events[i].alone == alone)
				fprintf(list, "%s %.2f s", shown++ ? "," : " at", events[i].time);
	fputs(count > shown ? " and more" : "", list);
	return fclose(list) == 0;
}

/* For detectors. The caller frees it. NULL for lack of memory. */
static struct qp_scene *scene_of(const struct qplug_comparison *comparison,
                                 const struct qp_observation *observation)
{
	const struct qplug_pair *pair = &observation->pair;
	const struct qplug_detector *first =
		observation->model->outputs[qplug_main_output(observation->model)].detector;
	struct qplug_object found[2 * QPLUG_MAX_BOXES];
	const size_t a = qplug_tally_objects(comparison->tally, pair, 0, found);
	const size_t b = qplug_tally_objects(comparison->tally, pair, 1, found + a);
	const size_t truths = pair->labelled ? pair->object_count : 0;
	struct qp_scene *scene = malloc(sizeof *scene + (a + b + truths) * sizeof *found);

	if (!scene)
		return NULL;
	*scene = (struct qp_scene){ pair->width ? pair->width : first->width,
		                    pair->height ? pair->height : first->height,
		                    .labelled = pair->labelled,
		                    { a, b, truths } };
	scene->view = qplug_picture_view(observation->pixels ? NULL : comparison->infos[0]->picture,
	                                 scene->width, scene->height);
	memcpy(scene->objects, found, (a + b) * sizeof *found);
	if (truths)
		memcpy(scene->objects + a + b, pair->objects, truths * sizeof *found);
	return scene;
}

static bool is_worse(const struct qplug_outcome *a, const struct qplug_outcome *b,
                     enum qp_gallery gallery)
{
	const int changes[2] = { abs((int)(a->mistakes[0] - a->mistakes[1])),
		                 abs((int)(b->mistakes[0] - b->mistakes[1])) };

	if (gallery != QP_DIFFERENCES && changes[0] != changes[1])
		return changes[0] > changes[1];
	return a->difference > b->difference;
}

static bool consider(struct qplug_comparison *comparison, enum qp_gallery gallery,
                     const struct qp_observation *observation, const struct qplug_outcome *outcome)
{
	struct qp_examples *examples = &comparison->galleries[gallery];
	size_t place = examples->count;

	examples->total++;
	while (place && is_worse(outcome, &examples->list[place - 1].outcome, gallery))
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
		.truth = observation->pair.labelled && !comparison->of_boxes
		                 ? observation->pair.truth
		                 : QPLUG_NO_CLASS,
		.outcome = *outcome,
	};
	if (comparison->of_boxes) {
		if (gallery == QP_DIFFERENCES)
			return true;
		example->scene = scene_of(comparison, observation);
		if (!example->scene)
			return false;
	}
	for (int side = 0; comparison->of_clips && side < 2; side++)
		if (!list_events(comparison, &observation->pair, side, &example->findings[side]))
			return false;
	for (int side = 0; !example->scene && outcome->classes[0] == QPLUG_NO_CLASS && side < 2;
	     side++)
		if (!list_findings(comparison, &observation->pair, side, &example->findings[side]))
			return false;
	return !comparison->options.thumbnails ||
	       make_thumbnail(comparison, observation, &example->thumbnail);
}

static enum qp_gallery gallery_for(const struct qplug_outcome *outcome)
{
	if (outcome->mistakes[0] == outcome->mistakes[1])
		return QP_OTHER_DISAGREEMENTS;
	return outcome->mistakes[0] < outcome->mistakes[1] ? QP_LOSSES : QP_GAINS;
}

bool qp_examples_consider(struct qplug_comparison *comparison,
                          const struct qp_observation *observation,
                          const struct qplug_outcome *outcome)
{
	bool kept = true;

	if (outcome->disagreed || gallery_for(outcome) != QP_OTHER_DISAGREEMENTS)
		kept &= consider(comparison, gallery_for(outcome), observation, outcome);
	if (outcome->difference > 0)
		kept &= consider(comparison, QP_DIFFERENCES, observation, outcome);
	return kept;
}
