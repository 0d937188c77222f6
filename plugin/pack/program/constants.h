/* A plugin's constant data: one blob, which its code reads as the array qp_constants. */
#ifndef QP_CONSTANTS_H
#define QP_CONSTANTS_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "plugin/pack/support/memory.h"

#define QP_CONSTANTS_PREFIX "qplug_constants_"

struct qp_constants;

struct qp_constants *qp_constants_open(void);
void qp_constants_close(struct qp_constants *constants);

/*
 * Copies the data into the blob and returns its offset, a multiple of QP_ALIGNMENT. Zeros follow
 * it up to the next multiple. Equal contents share one copy.
 */
size_t qp_constants_add(struct qp_constants *constants, const void *data, size_t bytes);

/* Lends the blob, which is never empty, until the next addition. */
const uint8_t *qp_constants_data(const struct qp_constants *constants, size_t *bytes);

/* Writes a C file that defines qp_constants, and returns the name of the data file that it needs.
 */
const char *qp_constants_write(const struct qp_constants *constants, FILE *out,
                               struct qp_arena *memory);

#endif
