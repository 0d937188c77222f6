#ifndef QP_LOADER_LIBRARY_MANIFEST_H
#define QP_LOADER_LIBRARY_MANIFEST_H

#include <jansson.h>

#include <internal/arena.h>
#include <internal/manifest_keys.h>

/* Every size, count and offset in it agrees with every other. */
struct qp_parsed_manifest {
	struct qp_manifest keys;
	/* These own what the keys point to. */
	json_t *json;
	struct qp_arena arena;
};

/* Borrows the text. Free the manifest even after a failure. */
enum qplug_status qp_manifest_parse(struct qp_parsed_manifest *manifest, const char *name,
                                    const char *text, struct qplug_error *error);
void qp_manifest_free(struct qp_parsed_manifest *manifest);

#endif
