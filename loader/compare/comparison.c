#include "loader/compare/comparison.h"

#include "loader/source/source.h"

#include <internal/manifest_writer.h>
#include <internal/output_kind.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	THUMBNAIL_SIDE = 96,
	SCENE_SIDE = 256,
	FINDINGS_SHOWN = 3,
};

static bool are_labels_astray(const struct qplug_comparison *comparison)
{
	bool alone[2] = { false, false };
	struct qplug_tally_output pair;

	for (size_t i = 0; qplug_tally_output(comparison->tally, i, &pair); i++) {
		bool labelled[2];

		for (int side = 0; side < 2; side++)
			labelled[side] = qplug_model_info(comparison->models[side])
			                         ->outputs[pair.indices[side]]
			                         .label_count;
		alone[labelled[1]] |= labelled[0] != labelled[1];
	}
	return alone[0] && alone[1];
}

static void survey_outputs(struct qplug_comparison *comparison)
{
	struct qplug_tally_output pair;
	size_t paired = 0;

	for (; qplug_tally_output(comparison->tally, paired, &pair); paired++) {
		comparison->of_boxes |= pair.kind == QPLUG_KIND_BOXES;
		comparison->of_clips |= pair.kind == QPLUG_KIND_EVENTS;
	}
	for (int side = 0; side < 2; side++) {
		const struct qplug_model_info *info = qplug_model_info(comparison->models[side]);

		comparison->unpaired_outputs[side] = info->output_count - paired;
		for (size_t i = 0; comparison->of_boxes && i < info->output_count; i++)
			comparison->unpaired_outputs[side] -= qp_is_detector_part(info, i);
	}
}

/* The caller frees it. NULL for lack of memory. */
static char *manifest_with_picture(const struct qplug_model_info *info)
{
	json_t *manifest = json_loads(info->manifest, 0, NULL);
	json_t *stated = json_object_get(manifest, "format");
	int format = (int)json_integer_value(stated);
	char *text = NULL;

	json_object_del(manifest, "no_picture");
	if (!json_object_set_new(manifest, "picture",
	                         qp_keys_write(qp_picture_keys, info->picture, &format)) &&
	    !json_integer_set(stated, format))
		text = json_dumps(manifest, JSON_COMPACT);
	json_decref(manifest);
	return text;
}

/* A tally reads manifests, and places boxes by their pictures, so it must see a borrowed one. */
static enum qplug_status open_tally(struct qplug_comparison *comparison, struct qplug_error *error)
{
	const struct qplug_tally_options rules = { .threshold = comparison->options.threshold,
		                                   .clips = comparison->options.clips };
	char *text = comparison->twin.info.picture ? manifest_with_picture(&comparison->twin.info)
	                                           : NULL;
	enum qplug_status status;

	if (comparison->twin.info.picture && !text)
		return QP_NO_MEMORY(error, NULL);
	comparison->twin.info.manifest = text;
	status = qplug_tally_open_with(comparison->infos[0], comparison->infos[1], &rules,
	                               &comparison->tally, error);
	comparison->twin.info.manifest = NULL;
	free(text);
	return status;
}

enum qplug_status qplug_comparison_open(struct qplug_model *const models[2],
                                        const struct qplug_comparison_options *options,
                                        struct qplug_comparison **comparison,
                                        struct qplug_error *error)
{
	struct qplug_comparison *opened = calloc(1, sizeof *opened);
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
		opened->infos[side] = qp_twin_borrow(models, side, &opened->twin);
		opened->paths[side] = strdup(qplug_file_name(file));
		memcpy(opened->ids[side], qplug_file_sha256(file), sizeof opened->ids[side] - 1);
		opened->file_bytes[side] = qplug_file_size(file);
		opened->scratch_bytes[side] = qplug_model_info(models[side])->scratch_bytes;
	}
	if (!opened->paths[0] || !opened->paths[1])
		status = QP_NO_MEMORY(error, NULL);
	else if (open_tally(opened, &refusal))
		status = QP_FAIL(error, refusal.status, NULL, "%s and %s: %s", opened->paths[0],
		                 opened->paths[1], refusal.message);
	if (status) {
		qplug_comparison_close(opened);
		return status;
	}
	survey_outputs(opened);
	opened->labels_astray = are_labels_astray(opened);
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
	free(last->scene);
	free(last->findings[0]);
	free(last->findings[1]);
	qplug_pixels_free(&last->thumbnail);
}

void qplug_comparison_close(struct qplug_comparison *comparison)
{
	if (!comparison)
		return;
	for (size_t i = 0; i < QP_GALLERIES; i++)
		while (comparison->galleries[i].count)
			drop_last(&comparison->galleries[i]);
	qp_confusions_free(&comparison->confusions);
	qplug_tally_close(comparison->tally);
	for (int side = 0; side < 2; side++) {
		free(comparison->paths[side]);
		free(comparison->outputs[side].storage);
	}
	free(comparison);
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

struct qp_scene *qp_scene_of(const struct qplug_comparison *comparison,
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
		example->scene = qp_scene_of(comparison, observation);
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

enum qplug_status qp_comparison_observe(struct qplug_comparison *comparison,
                                        const struct qp_observation *observation,
                                        struct qplug_outcome *outcome, struct qplug_error *error)
{
	const struct qplug_pair *pair = &observation->pair;
	const enum qplug_status status = qplug_tally_add(comparison->tally, pair, outcome, error);
	bool kept = true;

	if (status)
		return status;
	for (int side = 0;
	     pair->labelled && !comparison->of_boxes && !comparison->of_clips && side < 2; side++)
		if (outcome->classes[side] != pair->truth)
			kept &= qp_confusions_add(&comparison->confusions, side, pair->truth,
			                          outcome->classes[side]);
	if (outcome->disagreed || gallery_for(outcome) != QP_OTHER_DISAGREEMENTS)
		kept &= consider(comparison, gallery_for(outcome), observation, outcome);
	if (outcome->difference > 0)
		kept &= consider(comparison, QP_DIFFERENCES, observation, outcome);
	return kept ? QPLUG_OK : QP_NO_MEMORY(error, NULL);
}
