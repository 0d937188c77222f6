/* A library's description on its way from the helper: each struct, then the strings it points to.
 */
#ifndef QP_LOADER_WIRE_H
#define QP_LOADER_WIRE_H

#include <stdio.h>

#include <qplug/qplug.h>

#include "loader/heap.h"

void qp_wire_write(FILE *stream, const struct qplug_library_info *info);
/* The result borrows from the payload. False if that is malformed. */
bool qp_wire_read(struct qplug_buffer payload, struct qp_heap *heap,
                  struct qplug_library_info *info);

#endif
