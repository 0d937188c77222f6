/* A table keyed by the SHA-256 of any bytes. */
#ifndef QP_INTERN_H
#define QP_INTERN_H

#include <jansson.h>
#include <stddef.h>

/*
 * Returns the number that `known`, a JSON object, has for these bytes. If they are new, it notes
 * `number` for them and returns that.
 */
size_t qp_intern(json_t *known, const void *data, size_t bytes, size_t number);

#endif
