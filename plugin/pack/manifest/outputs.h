/* What a model's outputs mean: their labels and their kinds. */
#ifndef QP_MANIFEST_OUTPUTS_H
#define QP_MANIFEST_OUTPUTS_H

#include "plugin/pack/manifest/source.h"

/* Completes `outputs`, which are the info's, from the options and from the model. */
bool qp_outputs_describe(struct qplug_model_info *info, struct qplug_tensor *outputs,
                         const struct qp_manifest_source *source);

#endif
