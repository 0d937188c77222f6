/* How options and messages name a model's outputs. */
#ifndef QP_MANIFEST_OUTPUT_NAMES_H
#define QP_MANIFEST_OUTPUT_NAMES_H

#include "plugin/pack/manifest/source.h"

/* Such as "`size`, `colour`". */
const char *qp_output_names(const struct qp_manifest_source *source);
/* If the text starts with an output's name and "=", moves it past them. Else gives NULL. */
struct qplug_tensor *qp_output_take_name(struct qplug_tensor *outputs, int count,
                                         const char **text);

#endif
