/* The names of a model's classes. */
#ifndef QP_LABELS_H
#define QP_LABELS_H

#include <jansson.h>

#include "plugin/pack/metadata.h"

#define QP_MAX_LABEL_BYTES (8 << 20)

struct qp_label_file {
	/* For messages. */
	const char *name;
	const char *data;
	size_t bytes;
};

/* A new list of exactly `classes` strings, or NULL. */
json_t *qp_labels_parse(struct qp_label_file file, size_t classes, struct qp_problems *notes,
                        struct qp_problems *problems);

/* Sets the manifest's `labels` from the file at `path`, or else from the model, if it has any. */
bool qp_labels_describe(json_t *manifest, const struct qp_graph *graph, const char *path,
                        const struct qp_embedded *embedded, struct qp_problems *notes,
                        struct qp_problems *problems);

#endif
