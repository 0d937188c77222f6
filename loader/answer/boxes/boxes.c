/* Boxes: objects, each with a class, a score and a place. */
#include "loader/answer/accuracy.h"
#include "loader/answer/boxes/detector.h"
#include "loader/answer/boxes/precision.h"
#include "loader/answer/matches.h"
#include "loader/answer/scores.h"
#include "loader/base/error.h"

#include <stdlib.h>

#define LEAST_OVERLAP 0.5
/* Average precision follows a detector this far down, unless a threshold was asked for. */
#define LEAST_RANKED_SCORE 0.001

enum {
	RANKED_PER_CLASS = 100
};

struct scene {
	size_t counts[2];
	struct qplug_object objects[2][QPLUG_MAX_BOXES];
	double difference;
};

static bool fits(const struct qplug_tensor *output)
{
	return output->kind == QPLUG_KIND_BOXES;
}

static double threshold_for(const struct qplug_tensor *output, struct qplug_threshold asked)
{
	return qp_threshold_or(asked, qp_detector_threshold(output->detector));
}

static void decode(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                   size_t output, struct qplug_findings *findings)
{
	const struct qp_detection detection = { info,
		                                outputs,
		                                output,
		                                threshold_for(&info->outputs[output],
		                                              findings->threshold),
		                                findings->width,
		                                findings->height };
	struct qplug_object objects[QPLUG_MAX_BOXES];

	findings->passed = qp_detect(&detection, objects);
	for (size_t i = 0; i < findings->passed && i < findings->capacity; i++) {
		findings->scores[findings->count++] =
			(struct qplug_score){ objects[i].index,
			                      qp_label(&info->outputs[output], objects[i].index),
			                      objects[i].score };
		if (findings->boxes)
			findings->boxes[i] = objects[i].box;
	}
}

static enum qplug_status match(struct qp_output_pair *pair, struct qplug_error *error)
{
	for (int side = 0; side < 2; side++) {
		pair->own_thresholds[side] = threshold_for(pair->tensors[side], pair->asked);
		pair->classes.own_counts[side] = pair->tensors[side]->detector->class_count;
	}
	pair->threshold = pair->own_thresholds[0];

	const enum qplug_status status =
		qp_classes_match(&pair->classes, pair->tensors, "classes", error);

	pair->count_length = qp_class_row(pair->classes.count);
	return status;
}

/* With the pair's class numbers. A picture of no stated size is taken to be A's input. */
static size_t detect(const struct qp_output_pair *pair, const struct qplug_pair *sample, int side,
                     double threshold, struct qplug_object *objects)
{
	const struct qplug_detector *first = pair->tensors[0]->detector;
	const struct qp_detection detection = { pair->models[side],
		                                sample->outputs[side],
		                                pair->outputs[side],
		                                threshold,
		                                sample->width ? sample->width : first->width,
		                                sample->height ? sample->height : first->height };
	const size_t count = qp_detect(&detection, objects);

	for (size_t i = 0; i < count; i++) {
		objects[i].index = qp_shared_class(&pair->classes, side, objects[i].index);
		objects[i].alone = true;
	}
	return count;
}

/* Each of A's boxes, best first, takes the free one of B's that it overlaps most. */
static void pair_up(struct scene *scene, const struct qp_output_pair *pair,
                    const struct qplug_pair *sample)
{
	scene->difference = 0;
	for (int side = 0; side < 2; side++)
		scene->counts[side] = detect(pair, sample, side, pair->own_thresholds[side],
		                             scene->objects[side]);
	for (struct qplug_object *a = scene->objects[0]; a < scene->objects[0] + scene->counts[0];
	     a++) {
		struct qplug_object *best = NULL;
		double most = 0;

		for (struct qplug_object *b = scene->objects[1];
		     b < scene->objects[1] + scene->counts[1]; b++) {
			const double overlap = b->alone && b->index == a->index
			                               ? qp_overlap(&a->box, &b->box, false)
			                               : 0;

			if (overlap > most) {
				most = overlap;
				best = b;
			}
		}
		if (!best || most < LEAST_OVERLAP)
			continue;
		a->alone = best->alone = false;
		scene->difference = fmax(scene->difference, fmax(fabs(a->score - best->score),
		                                                 round(1e9 * (1 - most)) / 1e9));
	}
}

static struct qp_matches find_matches(const struct qp_output_pair *pair,
                                      const struct qplug_pair *sample)
{
	struct qp_matches matches = { 0 };
	struct scene scene;

	pair_up(&scene, pair, sample);
	for (int side = 0; side < 2; side++) {
		matches.found[side] = scene.counts[side];
		for (size_t i = 0; i < scene.counts[side]; i++)
			matches.alone[side] += scene.objects[side][i].alone;
	}
	return matches;
}

static bool agree(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	return qp_all_match(find_matches(pair, sample));
}

static double difference(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	struct scene scene;

	pair_up(&scene, pair, sample);
	for (int side = 0; side < 2; side++)
		for (size_t i = 0; i < scene.counts[side]; i++)
			if (scene.objects[side][i].alone)
				scene.difference =
					fmax(scene.difference, scene.objects[side][i].score);
	return scene.difference;
}

/* The counts start with the matches. A classifier's rows follow. */
static void count(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts)
{
	qp_matches_count(find_matches(pair, sample), counts);
}

static size_t list(const struct qp_output_pair *pair, const struct qplug_pair *sample, int side,
                   struct qplug_object *objects)
{
	struct qp_mark marks[QPLUG_MAX_BOXES];
	struct scene scene;

	pair_up(&scene, pair, sample);
	memcpy(objects, scene.objects[side], scene.counts[side] * sizeof *objects);
	if (!sample->labelled)
		return scene.counts[side];
	qp_mark_objects(objects, scene.counts[side], sample, marks);
	for (size_t i = 0; i < scene.counts[side]; i++) {
		objects[i].crowd = marks[i].ignored & 1;
		objects[i].wrong = !((marks[i].hits | marks[i].ignored) & 1);
	}
	return scene.counts[side];
}

static enum qplug_status check(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                               struct qplug_error *error)
{
	if (!sample->labelled)
		return QPLUG_OK;
	if (sample->object_count > QPLUG_MAX_TRUE_BOXES)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "a picture has %zu true boxes, and the limit is %d",
		               sample->object_count, QPLUG_MAX_TRUE_BOXES);
	for (size_t i = 0; i < sample->object_count; i++) {
		const struct qplug_box *box = &sample->objects[i].box;

		if (sample->objects[i].index >= pair->classes.count ||
		    !isfinite(box->x + box->y + box->width + box->height) || box->width < 0 ||
		    box->height < 0)
			return QP_FAIL(
				error, QPLUG_ERROR_ARGUMENT, NULL,
				"true box %zu needs a class below %zu, and sides of 0 or more", i,
				pair->classes.count);
	}
	return QPLUG_OK;
}

static void score(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                  uint64_t *counts, struct qplug_outcome *outcome)
{
	struct qplug_object objects[QPLUG_MAX_BOXES];
	uint32_t truths = 0;

	if (!sample->labelled)
		return;
	for (size_t i = 0; i < sample->object_count; i++) {
		truths += !sample->objects[i].crowd;
		counts[qp_class_row(sample->objects[i].index) + QP_CLASS_SAMPLES] +=
			!sample->objects[i].crowd;
	}
	for (int side = 0; side < 2; side++) {
		const size_t found = list(pair, sample, side, objects);

		outcome->mistakes[side] = truths;
		for (const struct qplug_object *object = objects; object < objects + found;
		     object++) {
			uint64_t *row = counts + qp_class_row(object->index);

			if (object->crowd)
				continue;
			row[QP_CLASS_CHOSEN + side]++;
			row[QP_CLASS_CORRECT + side] += !object->wrong;
			outcome->mistakes[side] += object->wrong ? 1 : -1U;
		}
	}
}

/* Lower down, FOMO's cells would only run together. */
static double least_ranked_score(const struct qp_output_pair *pair, int side)
{
	return pair->asked.set || pair->tensors[side]->detector->layout == QPLUG_LAYOUT_FOMO
	               ? pair->own_thresholds[side]
	               : LEAST_RANKED_SCORE;
}

static uint32_t *write_marks(const struct qp_output_pair *pair, const struct qplug_pair *sample,
                             int side, uint32_t *end)
{
	struct qplug_object objects[QPLUG_MAX_BOXES];
	struct qp_mark marks[QPLUG_MAX_BOXES];
	const size_t found = detect(pair, sample, side, least_ranked_score(pair, side), objects);

	qp_mark_objects(objects, found, sample, marks);
	for (size_t i = 0; i < found; i++) {
		size_t better = 0;

		for (size_t j = 0; j < i; j++)
			better += marks[j].class == marks[i].class;
		marks[i].side = (unsigned)side;
		if (better < RANKED_PER_CLASS)
			end = mempcpy(end, &marks[i], sizeof *marks);
	}
	return end;
}

static uint32_t *write_entry(const struct qp_output_pair *pair, const struct qplug_pair *sample)
{
	uint32_t *entry =
		calloc(QP_FIRST_MARK +
	                       (2 * (size_t)QPLUG_MAX_BOXES + sample->object_count) * QP_MARK_WORDS,
	               sizeof *entry);

	if (!entry)
		return NULL;

	uint32_t *end =
		write_marks(pair, sample, 1, write_marks(pair, sample, 0, entry + QP_FIRST_MARK));

	for (size_t i = 0; i < sample->object_count; i++) {
		const struct qp_mark mark = { (uint32_t)sample->objects[i].index,
			                      .side = QP_TRUE_SIDE };

		if (!sample->objects[i].crowd)
			end = mempcpy(end, &mark, sizeof mark);
	}
	entry[QP_ENTRY_LENGTH] = (uint32_t)(end - entry);
	entry[QP_PICTURE_ID] = (uint32_t)(sample->id >> 32);
	entry[QP_PICTURE_ID + 1] = (uint32_t)sample->id;
	return entry;
}

const struct qp_output_kind qp_boxes_kind = {
	.traits = { "boxes", "class",
	            "their boxes pair up by class, with an overlap of 0.5 or more", NAN },
	.precedence = 3,
	.fits = fits,
	.decode = decode,
	.match = match,
	.agree = agree,
	.difference = difference,
	.count = count,
	.summarize = qp_matches_summarize,
	.list = list,
	.check = check,
	.score = score,
	.judge = qp_precision_judge,
	.write_entry = write_entry,
	.is_entry = qp_is_marked_picture,
};
