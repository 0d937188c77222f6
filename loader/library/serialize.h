/* A library's description on its way from the helper: each struct, then its strings. */
#ifndef QP_LOADER_LIBRARY_SERIALIZE_H
#define QP_LOADER_LIBRARY_SERIALIZE_H

#include <stdio.h>

#include <qplug/qplug.h>

#include <internal/arena.h>

void qp_info_serialize(FILE *stream, const struct qplug_library_info *info);
/* The result borrows from the payload. False if that is malformed. */
bool qp_info_deserialize(struct qplug_buffer payload, struct qp_arena *arena,
                         struct qplug_library_info *info);

#endif
