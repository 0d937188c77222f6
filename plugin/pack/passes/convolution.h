/* Parts of qp_simplify_layers(). Each appends the layers that stand for the one given. */
#ifndef QP_PASSES_CONVOLUTION_H
#define QP_PASSES_CONVOLUTION_H

#include "plugin/pack/graph/graph.h"

void qp_append_pad(struct qp_graph *graph, const struct qp_layer *layer);
void qp_append_convolution(struct qp_graph *graph, struct qp_layer layer);
void qp_append_transposed(struct qp_graph *graph, const struct qp_layer *layer);
void qp_append_real_transposed(struct qp_graph *graph, const struct qp_layer *layer);

/* Kernels run along the width, so a picture one pixel wide is better seen as one row. */
void qp_lay_flat(struct qp_window *window);

#endif
