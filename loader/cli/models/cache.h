/* A private folder of plugins that the command has packed. No answer needs it. */
#ifndef QP_CLI_MODELS_CACHE_H
#define QP_CLI_MODELS_CACHE_H

#include "loader/cli/common/common.h"

#include <internal/sha256.h>

/* Follows the path in each line that tells of a wait for the packer. Python looks for it too. */
#define QP_PACKING_NOTE "packing for this CPU"

/* One key's place in the cache. */
struct qp_cache {
	struct qp_sha256 key;
	char *path;
	uint64_t limit_bytes;
	int folder, claim; /* descriptors, or -1 */
	/* Why nothing can be stored, or NULL. */
	char *problem;
};

/* Close it even if it has a problem, with which the calls below are harmless. */
void qp_cache_open(struct qp_cache *cache, struct qp_sha256 key);
void qp_cache_close(struct qp_cache *cache);

/*
 * Finds the plugin, which it calls `name`, and its notes: lines that each end in a NUL, and that
 * the caller frees. If another process is packing it, this waits. If it returns false, others wait
 * in turn until the cache is closed.
 */
bool qp_cache_find(struct qp_cache *cache, const char *name, struct qplug_file **plugin,
                   struct qplug_buffer *notes);
/* Makes room by removing what was used longest ago. On failure the cache has a problem. */
void qp_cache_store(struct qp_cache *cache, struct qplug_file *plugin, struct qplug_buffer notes);

#endif
