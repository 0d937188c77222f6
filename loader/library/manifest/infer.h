/* What a manifest does not state, worked out from what it does. */
#ifndef QP_LOADER_LIBRARY_INFER_H
#define QP_LOADER_LIBRARY_INFER_H

#include "loader/library/manifest/key_reader.h"

/* Fills in an output's activation and kind, unless they are stated. It has its labels already. */
void qp_infer_kind(struct qp_key_reader *reader, const struct qplug_model_info *info,
                   struct qplug_tensor *output);

/* Sets `is_uint8` in a staged plugin's tensors. */
void qp_infer_uint8(const struct qplug_model_info *info);

#endif
