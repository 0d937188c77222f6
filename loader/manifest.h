#ifndef QP_LOADER_MANIFEST_H
#define QP_LOADER_MANIFEST_H

#include <jansson.h>

#include <qplug/qplug.h>

#include "loader/heap.h"

#define QP_MAX_TENSOR_BYTES INT32_MAX

/* Every size, count and offset in it agrees with every other. */
struct qp_manifest {
	struct qplug_model_info info;
	const char *constants_sha256;
	uint32_t known_seed;
	const char *known_sha256;

	json_t *json;
	struct qp_heap heap;
};

/* Borrows the text. Free the manifest even after a failure. */
enum qplug_status qp_manifest_parse(struct qp_manifest *manifest, const char *name,
                                    const char *text, struct qplug_error *error);
void qp_manifest_free(struct qp_manifest *manifest);

#endif
