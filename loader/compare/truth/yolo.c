/* A picture's true boxes, from a folder with a text file for each, as YOLO's trainers read it. */
#include "loader/compare/truth/listing.h"
#include "loader/media/suffix.h"
#include "loader/source/walk.h"

#include <internal/text_file.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>

#define SPACES " \t\r"
#define SLACK 0.01 /* Exporters round, and let boxes pass the edge a little. */

enum {
	MAX_FILE_BYTES = 16 << 20
};

struct yolo_truth {
	struct qplug_truth base;
	struct qp_listing listing; /* Each row has the `path` of a text file. */
	json_t *names;             /* the lines of classes.txt, if there is one */
	locale_t plain;
	uint64_t pictures;
};

/* The caller frees the text. */
static enum qplug_status read_text(const char *path, char **text, struct qplug_error *error)
{
	FILE *file = fopen(path, "re");
	struct qplug_error problem;

	*text = NULL;
	if (!file) {
		qp_cannot_read(&problem);
		return qp_pass_on(&problem, path, error);
	}

	struct stat facts = { 0 };
	const size_t room = (fstat(fileno(file), &facts) ? MAX_FILE_BYTES
	                                                 : MIN(facts.st_size, MAX_FILE_BYTES)) +
	                    1;
	char *bytes = malloc(room);
	const size_t size = bytes ? fread(bytes, 1, room, file) : 0;
	struct qp_text_file decoded = { .problem = "cannot be read" };

	if (size > MAX_FILE_BYTES)
		decoded.problem = "is larger than 16 MiB, the limit for a picture's boxes";
	else if (bytes && !ferror(file))
		decoded = qp_text_file_decode(bytes, size);
	fclose(file);
	free(bytes);
	*text = decoded.text;
	return *text ? QPLUG_OK : QP_FAIL(error, QPLUG_ERROR_DAMAGED, path, "%s", decoded.problem);
}

static enum qplug_status read_names(struct yolo_truth *truth, const char *path,
                                    struct qplug_error *error)
{
	char *text;
	enum qplug_status status = read_text(path, &text, error);

	json_array_clear(truth->names);
	for (char *rest = text, *line; !status && (line = strsep(&rest, "\n"));) {
		size_t length = strlen(line);

		while (length && strchr(SPACES, line[length - 1]))
			length--;
		if (json_array_append_new(truth->names, json_stringn_nocheck(line, length)))
			status = QP_NO_MEMORY(error, path);
	}
	free(text);
	return status;
}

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
		else if (qp_has_suffix(path, "/classes.txt"))
			status = read_names(truth, path, error);
		else if (qp_has_suffix(path, ".txt"))
			status = list_file(truth, path, error);
	}
	if (walk)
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

	const char *name = json_array_size(truth->names)
	                           ? json_string_value(json_array_get(truth->names, (size_t)class))
	                           : number;

	if (!name || !*name)
		return QP_FAIL(error, QPLUG_ERROR_DAMAGED, place,
		               "classes.txt has no line for class %s", number);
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
		status = read_text(path, &text, error);
	for (char *rest = text, *line; !status && (line = strsep(&rest, "\n"));) {
		snprintf(place, sizeof place, "%s:%zu", path, ++number);
		if (line[strspn(line, SPACES)])
			status = add_line(truth, tally, place, line, pair, error);
	}
	free(text);
	return status;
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
	json_decref(truth->names);
	qp_listing_close(&truth->listing);
	free(truth);
}

enum qplug_status qp_truth_from_yolo(const char *folder, struct qplug_truth **truth,
                                     struct qplug_error *error)
{
	static const struct qp_truth_form form = {
		"name the classes, one on each line, in a classes.txt in that folder",
		NULL,
		NULL,
		warn,
		close_truth,
		find_boxes
	};
	struct yolo_truth *opened = calloc(1, sizeof *opened);

	if (!opened)
		return QP_NO_MEMORY(error, folder);
	opened->names = json_array();
	opened->plain = newlocale(LC_ALL_MASK, "C", NULL);

	const enum qplug_status status =
		qp_listing_open(&opened->listing, folder) && opened->names && opened->plain
			? list_files(opened, error)
			: QP_NO_MEMORY(error, folder);

	opened->base = (struct qplug_truth){ &form, .name = opened->listing.name };
	if (status)
		close_truth(&opened->base);
	else
		*truth = &opened->base;
	return status;
}
