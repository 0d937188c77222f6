/* Copies that move equal runs of bytes, as concatenations and splits do. */
#ifndef QP_PASSES_COPIES_H
#define QP_PASSES_COPIES_H

#include "plugin/pack/graph/graph.h"

/* `count` runs of `bytes` each. A single run has its own length as both pitches. */
struct qp_runs {
	int32_t count, bytes, from_pitch, to_pitch;
	/* Whether the runs make up the whole input, or the whole output, in order. */
	bool reads_all, writes_all;
};

/* False unless the layer is such a copy, and touches no state. */
bool qp_layer_runs(const struct qp_graph *graph, const struct qp_layer *layer,
                   struct qp_runs *runs);

/* Whether the layer fills a box with one constant, all of whose bytes are the same. */
bool qp_layer_fills(const struct qp_graph *graph, const struct qp_layer *layer);

/*
 * Whether these layers are a PAD as it is lowered for elements wider than a byte: fills of zeros,
 * and then a copy of the whole input. If so, `pad` describes it.
 */
bool qp_layers_pad(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                   struct qp_pad *pad);

/* How many elements a copy moves. */
int32_t qp_copied_elements(const struct qp_copy *copy);

#endif
