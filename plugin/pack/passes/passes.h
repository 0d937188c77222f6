/*
 * Exact changes to a graph that leave less work, or work that suits the tuned kernels. They leave
 * alone any layer that does not compute in int8 or float32.
 */
#ifndef QP_PASSES_PASSES_H
#define QP_PASSES_PASSES_H

#include "plugin/pack/graph/graph.h"

/* Turns the copies that keep a streaming layer's past into one that slides its window. */
void qp_slide_windows(struct qp_graph *graph);
/* How far the layer slides a window, or 0 if it is any other layer. */
int32_t qp_slide_bytes(const struct qp_graph *graph, const struct qp_layer *layer);

/* Folds padding into convolutions, chains of tables into one, and bounds into float layers. */
void qp_fold_layers(struct qp_graph *graph);

/*
 * Leaves two kinds of convolution: QP_CONV, and QP_DEPTHWISE with a multiplier of 1. Padding
 * becomes copies, and every mean is over the last axis but one. Of float32 it leaves the twins
 * of those two.
 */
void qp_simplify_layers(struct qp_graph *graph);

/* Whether a mean is long enough, for its few channels, to sum several pixels in each vector. */
static inline bool qp_mean_is_narrow(int32_t summed, int32_t channels)
{
	return channels <= 8 && summed >= 64;
}

/* Removes channels that hold one value whatever the input, or that nothing depends on. */
void qp_prune_channels(struct qp_graph *graph);

/* Lets a concatenation read past the slices that it joins, and joins neighbouring copies. */
void qp_join_copies(struct qp_graph *graph);

/* Whether much of its work is in layers that use each weight only once or twice. */
bool qp_gains_from_batches(const struct qp_graph *graph);
/*
 * A clone whose ports hold so many samples back to back, or NULL if the model has state, a large
 * tensor or a layer that cannot take a batch.
 */
struct qp_graph *qp_graph_batch(const struct qp_graph *model, int32_t samples);

static inline void qp_run_passes(struct qp_graph *graph)
{
	qp_slide_windows(graph);
	qp_fold_layers(graph);
	qp_simplify_layers(graph);
	qp_prune_channels(graph);
	qp_join_copies(graph);
}

#endif
