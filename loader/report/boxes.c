/* What two detectors found in one picture, in words and side by side. */
#include "loader/report/report.h"

#include <math.h>
#include <stdlib.h>

enum {
	NAMED_BOXES = 3
};

static void count_mistakes(FILE *out, const struct qp_scene *scene, int side)
{
	size_t wrong = 0, missed = 0;

	for (size_t i = 0; i < scene->counts[QP_TRUTH]; i++)
		missed += !qp_scene_objects(scene, QP_TRUTH)[i].crowd;
	for (size_t i = 0; i < scene->counts[side]; i++) {
		const struct qplug_object *object = &qp_scene_objects(scene, side)[i];

		wrong += object->wrong;
		missed -= !object->wrong && !object->crowd;
	}
	fprintf(out, ", %zu wrong, %zu missed", wrong, missed);
}

char *qp_describe_boxes(const struct qplug_tally *tally, const struct qp_scene *scene, int side)
{
	char *text = NULL;
	size_t bytes, alone = 0;
	FILE *out = open_memstream(&text, &bytes);

	if (!out)
		return NULL;
	fprintf(out, "%zu found", scene->counts[side]);
	if (scene->labelled)
		count_mistakes(out, scene, side);
	for (size_t i = 0; i < scene->counts[side]; i++) {
		const struct qplug_object *object = &qp_scene_objects(scene, side)[i];
		struct qp_phrase room;

		if (object->alone && alone++ < NAMED_BOXES)
			fprintf(out, "%s%s %.2f",
			        alone > 1 ? ", " : qp_say("; only %c has ", 'A' + side).text,
			        qp_class_name(tally, object->index, &room), object->score);
	}
	if (alone > NAMED_BOXES)
		fprintf(out, " and %zu more", alone - NAMED_BOXES);
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}

static void put_place(FILE *page, struct qplug_box box)
{
	fprintf(page, " x='%.1f' y='%.1f' width='%.1f' height='%.1f'", box.x, box.y, box.width,
	        box.height);
}

static const char *style_of(const struct qp_scene *scene, const struct qplug_object *object)
{
	if (scene->labelled && !object->crowd)
		return object->wrong ? "stray" : "hit";
	return object->alone ? "alone" : "shared";
}

/* The best come last, and so lie on top. */
static void put_boxes(struct qp_ab_report *report, const struct qp_scene *scene, int side)
{
	FILE *page = report->out;
	const double letter = fmax(scene->width, scene->height / 1.5) / 24;

	for (size_t i = 0; i < scene->counts[QP_TRUTH]; i++) {
		fputs("<rect class='truth'", page);
		put_place(page, qp_scene_objects(scene, QP_TRUTH)[i].box);
		fputs("/>", page);
	}
	for (size_t i = scene->counts[side]; i-- > 0;) {
		const struct qplug_object *object = &qp_scene_objects(scene, side)[i];
		struct qp_phrase room;

		fprintf(page, "<g class='%s'><rect", style_of(scene, object));
		put_place(page, object->box);
		fprintf(page, "/><text x='%.1f' y='%.1f' font-size='%.1f'>",
		        fmax(fmin(object->box.x + letter / 4, scene->width - 7 * letter), 0),
		        object->box.y + letter, letter);
		qp_put_bare_text(report,
		                 qp_class_name(report->comparison->tally, object->index, &room));
		fprintf(page, " %.2f</text></g>", object->score);
	}
}

void qp_put_scene(struct qp_ab_report *report, const struct qp_example *example, const char *id)
{
	FILE *page = report->out;
	const struct qp_scene *scene = example->scene;

	fputs("<figure>", page);
	for (int side = 0; side < 2; side++) {
		char *words = qp_describe_boxes(report->comparison->tally, scene, side);

		fprintf(page, "<div><svg viewBox='0 0 %u %u'>", scene->width, scene->height);
		if (example->thumbnail.data && side) {
			fprintf(page, "<use href='#%s'/>", id);
		} else if (example->thumbnail.data) {
			fprintf(page, "<image id='%s' preserveAspectRatio='none'", id);
			put_place(page, scene->view);
			fputs(" href='", page);
			qp_put_picture(report, &example->thumbnail);
			fputs("'/>", page);
		}
		put_boxes(report, scene, side);
		fprintf(page, "</svg><b class='%c'>%c</b> ", 'a' + side, 'A' + side);
		qp_put_text(report, words ? words : "");
		fputs("</div>", page);
		report->lacked_memory |= !words;
		free(words);
	}
	fputs("<small>", page);
	qp_put_text(report, example->name);
	fputs("</small></figure>\n", page);
}
