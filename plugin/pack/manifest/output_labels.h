/* Which label file goes to which output. */
#ifndef QP_MANIFEST_OUTPUT_LABELS_H
#define QP_MANIFEST_OUTPUT_LABELS_H

#include "plugin/pack/manifest/source.h"

/*
 * Gives the outputs the user's labels, and fails if those do not fit. Without any, it gives them
 * the model's own, and only adds a note for those that do not fit.
 */
bool qp_outputs_label(struct qplug_tensor *outputs, const struct qp_manifest_source *source);

#endif
