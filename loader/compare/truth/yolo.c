/* A picture's true boxes, from a folder with a text file for each, as YOLO's trainers read it. */
#include "loader/compare/truth/listing.h"
#include "loader/compare/truth/yolo_names.h"
#include "loader/media/suffix.h"
#include "loader/source/walk.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SPACES " \t\r"
#define SLACK 0.01 /* Exporters round, and let boxes pass the edge a little. */

struct yolo_truth {
	struct qplug_truth base;
	struct qp_listing listing; /* Each row has the `path` of a text file. */
	struct qp_yolo_names names;
	locale_t plain;
	uint64_t pictures;
};

/* The boxes of images/val/a.jpg are in labels/val/a.txt, or beside it. */
static enum qplug_status list_file(struct yolo_truth *truth, const char *path,
                                   struct qplug_error *error)
{
	char *key = strdup(path + strlen(truth->listing.name));

	if (!key)
		return QP_NO_MEMORY(error, path);
	key[strlen(key) - strlen(".txt")] = '\0';
	for (char *part = key; (part = strstr(part, "labels/")); part++)
		if (part == key || part[-1] == '/')
			mempcpy(part, "images", strlen("images"));

	const bool listed = qp_listing_add(&truth->listing, key,
	                                   json_pack("{so}", "path", json_string_nocheck(path)));

	free(key);
	return listed ? QPLUG_OK : QP_NO_MEMORY(error, path);
}

static enum qplug_status list_files(struct yolo_truth *truth, struct qplug_error *error)
{
	struct qp_folder_walk *walk = qp_walk_open(truth->listing.name);
	enum qplug_status status = walk ? QPLUG_OK : QP_NO_MEMORY(error, truth->listing.name);
	int problem = 0;

	for (char *path; !status && (path = qp_walk_next(walk, &problem)); free(path)) {
		if (problem)
			status = QP_FAIL(error, QPLUG_ERROR_SYSTEM, path, "%s", strerror(problem));
		else if (qp_is_yolo_names_file(path))
			status = qp_yolo_names_read(&truth->names, path, error);
		else if (qp_has_suffix(path, ".txt"))
			status = list_file(truth, path, error);
	}
	qp_walk_close(walk);
	if (!status && !json_object_size(truth->listing.rows))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->listing.name,
		               "is a folder with no YOLO text files; give folders named by class "
		               "as inputs");
	return status;
}

/* A class, and then a centre and a size, or else the corners of an outline. All in fractions. */
static bool read_line(const struct yolo_truth *truth, char *line, double *class,
                      struct qplug_box *box)
{
	double first[4], low[2] = { 1, 1 }, high[2] = { 0, 0 };
	size_t count = 0;
	char *end;

	*class = strtod_l(line, &end, truth->plain);
	if (end == line || !(*class >= 0 && *class < INT_MAX) || *class != round(*class))
		return false;
	for (; *(line = end + strspn(end, SPACES)); count++) {
		const double value = strtod_l(line, &end, truth->plain);

		if (end == line || !strchr(SPACES, line[-1]) ||
		    !(value >= -SLACK && value <= 1 + SLACK))
			return false;
		first[count % 4] = value;
		low[count % 2] = fmin(low[count % 2], value);
		high[count % 2] = fmax(high[count % 2], value);
	}
	if (count == 4)
		*box = (struct qplug_box){ first[0] - first[2] / 2, first[1] - first[3] / 2,
			                   first[2], first[3] };
	else
		*box = (struct qplug_box){ low[0], low[1], high[0] - low[0], high[1] - low[1] };
	return count >= 4 && count % 2 == 0 && box->width >= 0 && box->height >= 0;
}

static enum qplug_status add_line(struct yolo_truth *truth, const struct qplug_tally *tally,
                                  const char *place, char *line, struct qplug_pair *pair,
                                  struct qplug_error *error)
{
	struct qplug_box box;
	char number[16];
	double class;

	if (!read_line(truth, line, &class, &box))
		return QP_FAIL(
			error, QPLUG_ERROR_DAMAGED, place,
			"expected a class number, and then x, y, width and height from 0 to 1");
	snprintf(number, sizeof number, "%d", (int)class);

	const char *name =
		truth->names.path
			? json_string_value(json_object_get(truth->names.by_number, number))
			: number;

	if (!name)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, place, "%s has no name for class %s",
		               truth->names.path, number);
	box = (struct qplug_box){ box.x * pair->width, box.y * pair->height,
		                  box.width * pair->width, box.height * pair->height };
	return qp_truth_add_box(&truth->base, tally, place, name,
	                        (struct qplug_object){ .box = box }, pair, error);
}

/* A picture with no file has no objects. */
static enum qplug_status find_boxes(struct qplug_truth *base, const struct qplug_tally *tally,
                                    const struct qplug_sample *sample, struct qplug_pair *pair,
                                    struct qplug_error *error)
{
	struct yolo_truth *truth = (struct yolo_truth *)base;
	const json_t *row;
	char *text = NULL, place[PATH_MAX + 16];
	size_t number = 0;
	enum qplug_status status = qp_listing_find(&truth->listing, sample, &row, error);
	const char *path = json_string_value(json_object_get(row, "path"));

	if (!pair->width)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, sample->path,
		               "is no picture, so YOLO text files cannot give its boxes");
	pair->labelled = true;
	pair->id = truth->pictures++;
	if (!status && path)
		status = qp_yolo_read_text(path, &text, error);
	for (char *rest = text, *line; !status && (line = strsep(&rest, "\n"));) {
		snprintf(place, sizeof place, "%s:%zu", path, ++number);
		if (line[strspn(line, SPACES)])
			status = add_line(truth, tally, place, line, pair, error);
	}
	free(text);
	return status;
}

static void survey(struct qplug_truth *base, const struct qplug_source_options *inputs,
                   struct qp_misnamings *misnamings)
{
	const struct qp_yolo_names *names = &((struct yolo_truth *)base)->names;
	const json_t *name;
	const char *number;

	(void)inputs;
	json_object_foreach(names->by_number, number, name) {
		qp_misnamings_add(misnamings, names->path, json_string_value(name));
	}
}

static void warn(const struct qplug_truth *base, const struct qplug_log *log)
{
	qp_listing_warn(&((const struct yolo_truth *)base)->listing,
	                "has no file, and so no objects,", log);
}

static void close_truth(struct qplug_truth *base)
{
	struct yolo_truth *truth = (struct yolo_truth *)base;

	if (truth->plain)
		freelocale(truth->plain);
	qp_yolo_names_free(&truth->names);
	qp_listing_close(&truth->listing);
	free(truth);
}

enum qplug_status qp_truth_from_yolo(const char *folder, const char *description,
                                     struct qplug_truth **truth, struct qplug_error *error)
{
	static const struct qp_truth_form form = {
		.remedy = "name the classes as the models' labels are, in a classes.txt or "
			  "data.yaml in that folder",
		.find_boxes = find_boxes,
		.survey = survey,
		.warn = warn,
		.close = close_truth,
	};
	struct yolo_truth *opened = calloc(1, sizeof *opened);

	if (!opened)
		return QP_NO_MEMORY(error, folder);
	opened->plain = newlocale(LC_ALL_MASK, "C", NULL);

	enum qplug_status status = qp_listing_open(&opened->listing, folder) && opened->plain
	                                   ? QPLUG_OK
	                                   : QP_NO_MEMORY(error, folder);

	if (!status)
		status = description ? qp_yolo_names_read(&opened->names, description, error)
		                     : qp_yolo_names_above(&opened->names, folder, error);
	if (!status)
		status = list_files(opened, error);
	opened->base = (struct qplug_truth){ &form, .name = opened->listing.name };
	if (status)
		close_truth(&opened->base);
	else
		*truth = &opened->base;
	return status;
}
