/* A tensor as the manifest has it. */
#ifndef QP_PROGRAM_DESCRIBE_H
#define QP_PROGRAM_DESCRIBE_H

#include "plugin/pack/graph/graph.h"

/* Its scale is 0 unless it is quantized. */
struct qplug_tensor qp_describe_tensor(const struct qp_tensor *tensor, const char *name);

/* Returns the rank. */
uint32_t qp_describe_shape(const struct qp_tensor *tensor, uint32_t shape[QPLUG_MAX_RANK]);

#endif
