/* Parameters and layers as C text. */
#ifndef QP_PROGRAM_PRINT_H
#define QP_PROGRAM_PRINT_H

#include <stdio.h>

#include "plugin/pack/graph/layer.h"
#include "plugin/pack/program/constants.h"

/*
 * Prints an initializer with every field that is not zero. Tables are added to `constants`, and
 * written as offsets into the byte array `qp_constants`.
 */
void qp_print_fields(FILE *file, const struct qp_parameter_type *type, const void *parameters,
                     struct qp_constants *constants);

/* The same as an argument: `&(const struct qp_conv){ ... }` or the like. */
void qp_print_parameters(FILE *file, const struct qp_parameter_type *type, const void *parameters,
                         struct qp_constants *constants);

/* Prints a statement that calls the layer's plain kernel. The operands are C expressions. */
void qp_print_layer(FILE *file, const struct qp_layer *layer, struct qp_constants *constants,
                    const char *const *inputs, const char *const *outputs);

/* Prints the function that gives the state these bytes on one CPU path. */
void qp_print_reset(FILE *file, const char *path, const uint8_t *state, size_t bytes,
                    struct qp_constants *constants);

#endif
