/* Whether a model takes pictures, and how their pixels become its input. */
#ifndef QP_PACK_PICTURE_H
#define QP_PACK_PICTURE_H

#include <jansson.h>

#include "plugin/pack/metadata.h"

/* Sets the manifest's `picture` or `no_picture`. Fails if the options do not fit the model. */
bool qp_picture_describe(json_t *manifest, const struct qp_graph *graph,
                         const struct qp_pack_options *options, const struct qp_embedded *embedded,
                         struct qp_problems *notes, struct qp_problems *problems);

#endif
