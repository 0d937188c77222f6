/* Whether a model takes pictures, and how their pixels become its input. */
#ifndef QP_PACK_PICTURE_H
#define QP_PACK_PICTURE_H

#include "plugin/pack/manifest/source.h"

/* Sets the manifest's `picture` or `no_picture`. Fails if the options do not fit the model. */
bool qp_picture_describe(struct qplug_model_info *info, const struct qp_manifest_source *source);
/* Fills in the size and the layout. False unless the only input has a picture's shape. */
bool qp_picture_geometry(const struct qp_graph *graph, struct qplug_picture *picture);

#endif
