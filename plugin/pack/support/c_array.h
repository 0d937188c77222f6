/* A model as firmware keeps it: an array of bytes in C or C++ source. */
#ifndef QP_PACK_C_ARRAY_H
#define QP_PACK_C_ARRAY_H

#include <string.h>

#include "plugin/pack/support/problems.h"

static inline bool qp_starts_as_model(const void *data, size_t bytes)
{
	return bytes >= 8 && memcmp((const char *)data + 4, "TFL3", 4) == 0;
}

/*
 * The one model in the text, which ends in a NUL. Returns NULL after adding a problem or, if the
 * text is not source that declares any array, without one. Time and memory are linear in the text.
 */
const uint8_t *qp_c_array_model(const char *text, size_t *bytes, struct qp_arena *memory,
                                struct qp_problems *problems);

#endif
