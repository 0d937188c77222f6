/* Runs a graph with the plain kernels. Buffers may have any alignment. */
#ifndef QP_EVALUATE_H
#define QP_EVALUATE_H

#include "plugin/pack/graph.h"

/* `second` is ignored if the layer has one input. */
void qp_layer_evaluate(const struct qp_layer *layer, const void *first, const void *second,
                       void *output);

/* One sample: all the model's inputs back to back, in order, and its outputs likewise. */
void qp_graph_evaluate(const struct qp_graph *graph, const void *inputs, void *outputs);

#endif
