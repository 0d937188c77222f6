/* The names of a model's classes. */
#ifndef QP_LABELS_H
#define QP_LABELS_H

#include "plugin/pack/manifest/source.h"

#define QP_MAX_LABEL_BYTES (8 << 20)

struct qp_label_file {
	/* For messages. */
	const char *name;
	const char *data;
	size_t bytes;
};

/* Exactly `classes` strings, or NULL. */
const char **qp_labels_parse(struct qp_label_file file, size_t classes, struct qp_arena *memory,
                             struct qp_problems *notes, struct qp_problems *problems);

/* Sets the manifest's `labels` from the file that the options name, or else from the model, if it
 * has any. */
bool qp_labels_describe(struct qplug_model_info *info, const struct qp_manifest_source *source);

#endif
