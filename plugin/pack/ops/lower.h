/* From a model as it is stored to its graph. */
#ifndef QP_LOWER_H
#define QP_LOWER_H

#include "plugin/pack/tflite/tflite.h"

/*
 * Fills in a graph that so far has only its memory, or adds every blocker to `problems`. Either
 * way the graph's tensors start with the model's, with open sizes filled in where that worked.
 */
bool qp_lower(const struct qp_tflite *model, struct qp_graph *graph, struct qp_problems *problems);

#endif
