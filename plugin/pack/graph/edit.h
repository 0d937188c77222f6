/* Building and changing a graph. */
#ifndef QP_GRAPH_EDIT_H
#define QP_GRAPH_EDIT_H

#include "plugin/pack/graph/graph.h"

/* A graph to change freely. It borrows the original's data. Close it with qp_graph_close(). */
struct qp_graph *qp_graph_clone(const struct qp_graph *graph);

/* A tensor of this shape. Pointers to other tensors become invalid. */
int qp_graph_add_tensor(struct qp_graph *graph, enum qplug_type type, int32_t batch,
                        struct qp_extent extent);

/* Empties the graph's list of layers, to be filled again, and returns the old one. */
struct qp_layer *qp_graph_take_layers(struct qp_graph *graph, int *count);
void qp_graph_append(struct qp_graph *graph, const struct qp_layer *layer);

/* A copy on behalf of `owner` into the whole of a dense `output`. The caller sets copy.from. */
struct qp_layer qp_graph_copy(const struct qp_graph *graph, const struct qp_layer *owner, int input,
                              int output, const int32_t shape[QP_MAX_RANK]);

struct qp_use {
	/* The last layer that writes the tensor and the last that reads it, or -1. */
	int writer, reader;
	int writer_count, reader_count;
	/* The binding that holds it, or -1. */
	int binding;
};

/* One for each tensor. */
struct qp_use *qp_graph_uses(struct qp_graph *graph);

/* Removes the layers that write no state, and that no output or state depends on. */
void qp_graph_drop_dead_layers(struct qp_graph *graph);

#endif
