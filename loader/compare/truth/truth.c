#include "loader/compare/truth/truth.h"

#include "loader/compare/truth/yolo_names.h"
#include "loader/media/suffix.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
	MAX_MISNAMINGS = 1000
};

void qplug_truth_close(struct qplug_truth *truth)
{
	if (!truth)
		return;
	free(truth->objects);
	truth->form->close(truth);
}

/* In UTF-16 too, and after any byte-order mark. */
static bool starts_as_json(const char *bytes, size_t size)
{
	size_t i = 0;

	while (i < size && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", bytes[i]))
		i++;
	return i < size && bytes[i] == '{';
}

static enum qplug_status open_data_set(const char *description, struct qplug_truth **truth,
                                       struct qplug_error *error)
{
	char *copy = strdup(description);
	const enum qplug_status status =
		copy ? qp_truth_from_yolo(dirname(copy), description, truth, error)
		     : QP_NO_MEMORY(error, description);

	free(copy);
	return status;
}

enum qplug_status qplug_truth_open(const char *path, struct qplug_truth **truth,
                                   struct qplug_error *error)
{
	struct qplug_file *file = NULL;
	struct stat facts;

	*truth = NULL;
	if (stat(path, &facts))
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, path, "%m");
	if (S_ISDIR(facts.st_mode))
		return qp_truth_from_yolo(path, NULL, truth, error);
	if (!S_ISREG(facts.st_mode))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, path,
		               "is a pipe or device; save the truth to a file");
	if (qp_is_yaml(path))
		return open_data_set(path, truth, error);

	enum qplug_status status = qplug_file_open(path, &file, error);

	if (status)
		return status;

	const void *bytes = qplug_file_bytes(file);
	const size_t size = qplug_file_size(file);

	status = qp_has_suffix(path, ".json") || starts_as_json(bytes, size)
	                 ? qplug_truth_from_coco(path, bytes, size, truth, error)
	                 : qplug_truth_from_table(path, bytes, size, truth, error);
	qplug_file_close(file);
	return status;
}

bool qp_compares_as(const struct qplug_tally *tally, enum qplug_kind kind)
{
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++)
		if (output.kind == kind)
			return true;
	return false;
}

enum qplug_status qplug_truth_find(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const struct qplug_sample *sample, size_t *index,
                                   struct qplug_error *error)
{
	*index = QPLUG_NO_CLASS;
	truth->misnamed = false;
	return truth->form->find ? truth->form->find(truth, tally, sample, index, error) : QPLUG_OK;
}

enum qplug_status qplug_truth_label(struct qplug_truth *truth, const struct qplug_tally *tally,
                                    const struct qplug_sample *sample, struct qplug_pair *pair,
                                    struct qplug_error *error)
{
	const bool of_boxes = qp_compares_as(tally, QPLUG_KIND_BOXES);

	pair->labelled = truth->misnamed = false;
	pair->truth = QPLUG_NO_CLASS;
	pair->object_count = 0;
	if (of_boxes != !truth->form->find)
		return truth->name ? QP_FAIL(error, QPLUG_ERROR_ARGUMENT, truth->name, "%s",
		                             of_boxes ? "detectors need true boxes: give a COCO "
		                                        "JSON file, or a folder of YOLO text files"
		                                      : "is read as true boxes, but A and B are "
		                                        "not both detectors; give a CSV file, or "
		                                        "folders named by class as inputs")
		                   : QPLUG_OK;
	if (of_boxes)
		return truth->form->find_boxes(truth, tally, sample, pair, error);

	const enum qplug_status status =
		qplug_truth_find(truth, tally, sample, &pair->truth, error);

	pair->labelled = pair->truth != QPLUG_NO_CLASS;
	return status;
}

enum qplug_status qp_truth_add_box(struct qplug_truth *truth, const struct qplug_tally *tally,
                                   const char *place, const char *name, struct qplug_object object,
                                   struct qplug_pair *pair, struct qplug_error *error)
{
	struct qplug_error mismatch;

	if (!truth->objects)
		truth->objects = calloc(QPLUG_MAX_TRUE_BOXES, sizeof object);
	if (!truth->objects)
		return QP_NO_MEMORY(error, place);
	if (pair->object_count == QPLUG_MAX_TRUE_BOXES)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, place,
		               "a picture has more than %d boxes, which is the limit",
		               QPLUG_MAX_TRUE_BOXES);
	truth->misnamed = qplug_tally_find_class(tally, name, &object.index, &mismatch);
	if (truth->misnamed)
		return QP_FAIL(error, mismatch.status, place, "%s; %s", mismatch.message,
		               truth->form->remedy);
	truth->objects[pair->object_count++] = object;
	pair->objects = truth->objects;
	return QPLUG_OK;
}

void qp_misnamings_add(struct qp_misnamings *misnamings, const char *place, const char *name)
{
	const size_t known = json_object_size(misnamings->names);
	struct qplug_error mismatch;
	size_t class;

	if (json_object_get(misnamings->names, name) ||
	    json_object_set_new_nocheck(misnamings->names, name, json_null()) ||
	    known >= MAX_MISNAMINGS ||
	    !qplug_tally_find_class(misnamings->tally, name, &class, &mismatch))
		return;
	if (known == 1)
		qp_log(misnamings->log, "%s", misnamings->first.message);
	if (known)
		qp_log(misnamings->log, "%s: %s", place, mismatch.message);
	else
		qp_error_set(&misnamings->first, mismatch.status, place, "%s", mismatch.message);
}

void qplug_truth_explain(struct qplug_truth *truth, const struct qplug_tally *tally,
                         const struct qplug_source_options *inputs, struct qplug_error *error)
{
	if (!truth || !truth->misnamed || !truth->form->survey)
		return;

	struct qp_misnamings misnamings = { tally, &inputs->log, .names = json_object() };

	truth->form->survey(truth, inputs, &misnamings);
	if (json_object_size(misnamings.names) > 1)
		qp_error_set(error, QPLUG_ERROR_ARGUMENT, NULL, "%zu names match no one class; %s",
		             json_object_size(misnamings.names), truth->form->remedy);
	json_decref(misnamings.names);
}
