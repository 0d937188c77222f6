/* Which tuned kernel takes a layer, and how that kernel sees the layer's tensors. */
#ifndef QP_FUSED_FAMILY_H
#define QP_FUSED_FAMILY_H

#include "plugin/pack/graph.h"

enum qp_family {
	QP_FAMILY_PLAIN,
	QP_FAMILY_CONV,
	QP_FAMILY_DEPTHWISE,
	QP_FAMILY_MAP,
	QP_FAMILY_POOL,
	QP_FAMILY_RESIZE,
};

/* Several pixels of a depthwise layer share their weights' vectors only up to this size. */
#define QP_MAX_SPAN_BYTES 4096

/* A layer's tensors, by role. */
enum qp_role {
	QP_FIRST,
	QP_SECOND,
	QP_RESULT,
	QP_ROLE_COUNT,
};

/* The elements that a layer of the map family walks, and where they lie in dense tensors. */
struct qp_box {
	int32_t shape[QP_MAX_RANK];
	struct qp_view views[QP_ROLE_COUNT];
};

enum qp_family qp_layer_family(const struct qp_layer *layer);

/* Whether it is a convolution of either tuned family. */
bool qp_is_tiled(const struct qp_layer *layer);

/* QP_NO_TENSOR if the layer has none in that role. */
int qp_layer_tensor(const struct qp_layer *layer, enum qp_role role);

/* For a layer of the map family. */
struct qp_box qp_layer_box(const struct qp_graph *graph, const struct qp_layer *layer);

/* For a layer of any other tuned family. A mean is a window as large as the axes it reduces. */
struct qp_window qp_layer_window(const struct qp_layer *layer);

/* Whether the layer could use that tensor with a gap after every `row_bytes` of it. */
bool qp_layer_allows_gaps(const struct qp_graph *graph, const struct qp_layer *layer,
                          enum qp_role role, int32_t row_bytes);

#endif
