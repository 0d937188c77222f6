/* A file of class names, in any of the forms in which they are published. */
#ifndef QP_LABELS_FILE_H
#define QP_LABELS_FILE_H

#include "plugin/pack/support/problems.h"

#define QP_MAX_LABEL_BYTES (8 << 20)

struct qp_label_file {
	/* For messages. */
	const char *name;
	const char *data;
	size_t bytes;
};

/* Sets the output's labels to exactly `classes` of them, or fails and leaves it as it was. */
bool qp_labels_parse(struct qp_label_file file, size_t classes, struct qplug_tensor *output,
                     struct qp_arena *memory, struct qp_problems *notes,
                     struct qp_problems *problems);

/* Likewise for a detector, whose file may also count a background or number COCO's classes apart.
 */
bool qp_object_labels_parse(struct qp_label_file file, struct qplug_tensor *output,
                            struct qp_arena *memory, struct qp_problems *notes,
                            struct qp_problems *problems);

#endif
