/* What the parts of a manifest are made from. */
#ifndef QP_MANIFEST_SOURCE_H
#define QP_MANIFEST_SOURCE_H

#include "plugin/pack/manifest/metadata.h"

struct qp_manifest_source {
	const struct qp_graph *graph;
	const struct qp_pack_options *options;
	const struct qp_embedded *embedded;
	/* Owns what the manifest points to. */
	struct qp_arena *memory;
	struct qp_problems *notes, *problems;
};

#endif
