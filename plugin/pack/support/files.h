/* Whole files. Each call leaves the reason for a failure in errno. */
#ifndef QP_PACK_FILES_H
#define QP_PACK_FILES_H

#include <stdbool.h>

#include "plugin/pack/support/memory.h"

/* The contents and a NUL, or NULL; EFBIG if there is more than `limit`. It may be a pipe. */
char *qp_read_whole(const char *path, size_t limit, size_t *bytes, struct qp_arena *memory);

/* Makes the folders above the file too. Leaves no file if it fails. */
bool qp_write_whole(const char *path, const void *data, size_t bytes);

#endif
