#ifndef QP_PACK_MODEL_BYTES_H
#define QP_PACK_MODEL_BYTES_H

#include "plugin/pack/support/problems.h"

/* The file's bytes or, if it is C source, those of the model in it. NULL after adding a problem. */
const void *qp_read_model(const char *path, size_t *bytes, struct qp_arena *memory,
                          struct qp_problems *problems);
/* The same for bytes that have been read, and that a NUL follows. */
const void *qp_model_among(const char *data, size_t *bytes, struct qp_arena *memory,
                           struct qp_problems *problems);

#endif
