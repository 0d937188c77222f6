/* A layer as C text, for a source file that includes "plugin/kernels/plain/plain.h". */
#ifndef QP_LAYER_CALL_H
#define QP_LAYER_CALL_H

#include <stdio.h>

#include "plugin/pack/graph.h"

struct qp_constants;

/*
 * Prints the layer's parameters as `&(const struct qp_conv){ ... }` or the like. Its tables are
 * added to `constants` and written as offsets into the byte array `qp_constants`.
 */
void qp_layer_write_parameters(FILE *file, const struct qp_layer *layer,
                               struct qp_constants *constants);

/*
 * Prints one indented statement that calls the layer's plain kernel. The buffers are C
 * expressions of any pointer type; `second` is ignored if the layer has one input.
 */
void qp_layer_write_call(FILE *file, const struct qp_layer *layer, struct qp_constants *constants,
                         const char *first, const char *second, const char *output);

#endif
