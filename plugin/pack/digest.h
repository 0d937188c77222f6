/* SHA-256, and a table keyed by it. */
#ifndef QP_PACK_DIGEST_H
#define QP_PACK_DIGEST_H

#include <jansson.h>
#include <stddef.h>

struct qp_digest {
	char hex[65];
};

struct qp_digest qp_digest_of(const void *data, size_t bytes);

/*
 * Returns the number that `known`, a JSON object, has for these bytes. If they are new, it notes
 * `number` for them and returns that.
 */
size_t qp_intern(json_t *known, const void *data, size_t bytes, size_t number);

#endif
