/* What a YOLO data set calls its classes: the lines of a classes.txt, or a YAML file's `names`. */
#ifndef QP_COMPARE_YOLO_NAMES_H
#define QP_COMPARE_YOLO_NAMES_H

#include "loader/media/problem.h"
#include "loader/media/suffix.h"

#include <jansson.h>

/* Starts zeroed. */
struct qp_yolo_names {
	char *path; /* of the first file that gave any, or NULL */
	json_t *by_number;
};

static inline bool qp_is_yaml(const char *path)
{
	return qp_has_suffix(path, ".yaml") || qp_has_suffix(path, ".yml");
}

bool qp_is_yolo_names_file(const char *path);
/* Fails if an earlier file gave other names. */
enum qplug_status qp_yolo_names_read(struct qp_yolo_names *names, const char *path,
                                     struct qplug_error *error);
/* Reads those of the data set that `folder` is a part of, as labels/val or valid/labels. */
enum qplug_status qp_yolo_names_above(struct qp_yolo_names *names, const char *folder,
                                      struct qplug_error *error);
void qp_yolo_names_free(struct qp_yolo_names *names);
/* Any of the data set's files. The caller frees the text. */
enum qplug_status qp_yolo_read_text(const char *path, char **text, struct qplug_error *error);

#endif
