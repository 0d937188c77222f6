/* A layout offers candidates. The best are kept first, and may suppress or absorb later ones. */
#include "loader/answer/boxes/detector.h"

#include <math.h>
#include <qplug/picture.h>

enum {
	ROUND_LENGTH = 512,
	PLACE_VALUES = 4,
};

struct candidate {
	float score;
	uint32_t number, class;
};

struct head {
	const struct qp_detection *job;
	const struct qplug_detector *detector;
	const struct qplug_tensor *tensor;
	const void *data;
	size_t count;                /* of candidates */
	size_t candidate_step, step; /* in elements: to the next candidate, and to its next value */
};

struct layout {
	/* Sets the candidate's score and class. */
	void (*rate)(const struct head *head, struct candidate *candidate);
	/* As fractions of the model's input. */
	struct qplug_box (*place)(const struct head *head, size_t number);
	double threshold;
	double most_overlap; /* with a better box of its class */
	bool joins;          /* Boxes of a class that touch are one object. */
};

static double value(const struct head *head, size_t number, size_t field)
{
	return qplug_tensor_value(head->tensor, head->data,
	                          number * head->candidate_step + field * head->step);
}

/* Nearly all of the time goes here, so bytes are compared as they are. */
static uint32_t best_class(const struct head *head, size_t number, size_t first)
{
	const uint8_t *bytes =
		(const uint8_t *)head->data + number * head->candidate_step + first * head->step;
	const uint8_t sign = head->tensor->type == QPLUG_INT8 ? 0x80 : 0;
	const bool narrow = head->tensor->bytes == head->tensor->elements;
	double most = -INFINITY;
	uint32_t best = 0;

	for (uint32_t i = 0; i < head->detector->class_count; i++) {
		const double score =
			narrow ? bytes[i * head->step] ^ sign : value(head, number, first + i);

		if (score > most) {
			most = score;
			best = i;
		}
	}
	return best;
}

static void rate_yolov8(const struct head *head, struct candidate *candidate)
{
	candidate->class = best_class(head, candidate->number, PLACE_VALUES);
	candidate->score = (float)value(head, candidate->number, PLACE_VALUES + candidate->class);
}

static void rate_yolov5(const struct head *head, struct candidate *candidate)
{
	const size_t first = PLACE_VALUES + 1;

	candidate->class = best_class(head, candidate->number, first);
	candidate->score = (float)(value(head, candidate->number, PLACE_VALUES) *
	                           value(head, candidate->number, first + candidate->class));
}

static struct qplug_box place_yolo(const struct head *head, size_t number)
{
	const double x_unit = head->detector->in_pixels ? head->detector->width : 1;
	const double y_unit = head->detector->in_pixels ? head->detector->height : 1;
	const double width = value(head, number, 2) / x_unit;
	const double height = value(head, number, 3) / y_unit;

	return (struct qplug_box){ value(head, number, 0) / x_unit - width / 2,
		                   value(head, number, 1) / y_unit - height / 2, width, height };
}

static double part_value(const struct head *head, enum qplug_detector_part part, size_t index)
{
	const size_t output = head->detector->parts[part];

	return qplug_tensor_value(&head->job->info->outputs[output],
	                          head->job->outputs[output].data, index);
}

static void rate_ssd(const struct head *head, struct candidate *candidate)
{
	const double class = round(part_value(head, QPLUG_PART_CLASSES, candidate->number));

	if (candidate->number < round(part_value(head, QPLUG_PART_COUNT, 0)) && class >= 0 &&
	    class < head->detector->class_count) {
		candidate->class = (uint32_t)class;
		candidate->score = (float)part_value(head, QPLUG_PART_SCORES, candidate->number);
	}
}

static struct qplug_box place_ssd(const struct head *head, size_t number)
{
	const double top = value(head, number, 0), left = value(head, number, 1);

	return (struct qplug_box){ left, top, value(head, number, 3) - left,
		                   value(head, number, 2) - top };
}

/* A cell's first score is the background's. */
static void rate_fomo(const struct head *head, struct candidate *candidate)
{
	candidate->class = best_class(head, candidate->number, 1);
	candidate->score = (float)value(head, candidate->number, 1 + candidate->class);
}

static struct qplug_box place_fomo(const struct head *head, size_t number)
{
	const uint32_t rows = head->tensor->shape[1], columns = head->tensor->shape[2];
	const size_t row = number / columns, column = number % columns;

	return (struct qplug_box){ (double)column / columns, (double)row / rows, 1.0 / columns,
		                   1.0 / rows };
}

/* SSD's and YOLO's figures are their makers' defaults. SSD has done its own suppression. */
static const struct layout layouts[] = {
	[QPLUG_LAYOUT_SSD] = { rate_ssd, place_ssd, .threshold = 0.5, .most_overlap = INFINITY },
	[QPLUG_LAYOUT_YOLOV5] = { rate_yolov5, place_yolo, .threshold = 0.25,
	                          .most_overlap = 0.45 },
	[QPLUG_LAYOUT_YOLOV8] = { rate_yolov8, place_yolo, .threshold = 0.25, .most_overlap = 0.7 },
	[QPLUG_LAYOUT_FOMO] = { rate_fomo, place_fomo, .threshold = 0.25, .most_overlap = INFINITY,
	                        .joins = true },
};

double qp_detector_threshold(const struct qplug_detector *detector)
{
	return layouts[detector->layout].threshold;
}

/* Its sides are negative where the boxes are apart. */
static struct qplug_box intersection(const struct qplug_box *a, const struct qplug_box *b)
{
	const double x = fmax(a->x, b->x), y = fmax(a->y, b->y);

	return (struct qplug_box){ x, y, fmin(a->x + a->width, b->x + b->width) - x,
		                   fmin(a->y + a->height, b->y + b->height) - y };
}

double qp_overlap(const struct qplug_box *box, const struct qplug_box *other, bool crowd)
{
	const struct qplug_box shared = intersection(box, other);
	const double own = box->width * box->height, both = shared.width * shared.height;

	if (!(shared.width > 0 && shared.height > 0))
		return 0;
	return both / (crowd ? own : own + other->width * other->height - both);
}

static bool absorb(struct qplug_object *object, const struct qplug_object *other)
{
	const struct qplug_box a = object->box, b = other->box, shared = intersection(&a, &b);

	if (object->index != other->index || fmin(shared.width, shared.height) < -1e-9)
		return false;
	object->box = (struct qplug_box){ fmin(a.x, b.x), fmin(a.y, b.y),
		                          a.width + b.width - shared.width,
		                          a.height + b.height - shared.height };
	return true;
}

/* Takes in the last object. One that has grown may touch others in turn. Gives the new count. */
static size_t join(struct qplug_object *objects, size_t count)
{
	for (size_t grown = count - 1, other = 0; other < count;) {
		const size_t better = other < grown ? other : grown, worse = other + grown - better;

		if (other == grown || !absorb(&objects[better], &objects[worse])) {
			other++;
			continue;
		}
		memmove(&objects[worse], &objects[worse + 1], (--count - worse) * sizeof *objects);
		grown = better;
		other = 0;
	}
	return count;
}

static bool is_suppressed(const struct qplug_object *objects, size_t last, double most_overlap)
{
	for (size_t i = 0; i < last; i++)
		if (objects[i].index == objects[last].index &&
		    qp_overlap(&objects[i].box, &objects[last].box, false) > most_overlap)
			return true;
	return false;
}

static bool precedes(struct candidate a, struct candidate b)
{
	return a.score > b.score || (a.score == b.score && a.number < b.number);
}

/* The best of those that pass and follow `after`. Going in rounds needs no allocation. */
static size_t next_round(const struct head *head, struct candidate after,
                         struct candidate list[static ROUND_LENGTH])
{
	size_t count = 0;

	for (uint32_t number = 0; number < head->count; number++) {
		struct candidate candidate = { NAN, number, 0 };
		size_t rank = count;

		layouts[head->detector->layout].rate(head, &candidate);
		if (!(candidate.score > head->job->threshold) || !precedes(after, candidate))
			continue;
		while (rank > 0 && precedes(candidate, list[rank - 1]))
			rank--;
		if (rank == ROUND_LENGTH)
			continue;
		count += count < ROUND_LENGTH;
		memmove(&list[rank + 1], &list[rank], (count - 1 - rank) * sizeof *list);
		list[rank] = candidate;
	}
	return count;
}

static size_t choose(const struct head *head, struct qplug_object *objects)
{
	const struct layout *layout = &layouts[head->detector->layout];
	struct candidate list[ROUND_LENGTH], last = { INFINITY, UINT32_MAX, 0 };
	size_t count = 0;

	for (size_t length = ROUND_LENGTH; length == ROUND_LENGTH && count < QPLUG_MAX_BOXES;) {
		length = next_round(head, last, list);
		for (size_t i = 0; i < length && count < QPLUG_MAX_BOXES; i++) {
			last = list[i];

			const struct qplug_box box = layout->place(head, last.number);

			objects[count] =
				(struct qplug_object){ .index = last.class, box, last.score };
			if (isfinite(box.x + box.y + box.width + box.height) &&
			    !is_suppressed(objects, count, layout->most_overlap))
				count = layout->joins ? join(objects, count + 1) : count + 1;
		}
	}
	return count;
}

/* What is printed is then exactly what is scored. */
static double hundredths(double pixels)
{
	return round(100 * pixels) / 100 + 0.0;
}

size_t qp_detect(const struct qp_detection *detection,
                 struct qplug_object objects[static QPLUG_MAX_BOXES])
{
	const struct qplug_tensor *tensor = &detection->info->outputs[detection->output];
	const struct qplug_detector *detector = tensor->detector;
	const size_t row = tensor->shape[tensor->rank - 1];
	const bool in_columns = detector->layout == QPLUG_LAYOUT_YOLOV8;
	const struct head head = { detection,
		                   detector,
		                   tensor,
		                   detection->outputs[detection->output].data,
		                   .count = in_columns ? row : tensor->elements / row,
		                   .candidate_step = in_columns ? 1 : row,
		                   .step = in_columns ? row : 1 };
	const bool sized = detection->width && detection->height;
	const uint32_t width = sized ? detection->width : detector->width;
	const uint32_t height = sized ? detection->height : detector->height;
	const struct qplug_box whole = { 0, 0, width, height };
	const struct qplug_box view = qplug_picture_view(detection->info->picture, width, height);
	const size_t chosen = choose(&head, objects);
	size_t count = 0;

	for (size_t i = 0; i < chosen; i++) {
		const struct qplug_box part = objects[i].box;
		const struct qplug_box box = intersection(
			&(struct qplug_box){ view.x + part.x * view.width,
		                             view.y + part.y * view.height, part.width * view.width,
		                             part.height * view.height },
			&whole);

		objects[count] = objects[i];
		objects[count].box =
			(struct qplug_box){ hundredths(box.x), hundredths(box.y),
			                    hundredths(box.width), hundredths(box.height) };
		count += objects[count].box.width > 0 && objects[count].box.height > 0;
	}
	return count;
}
