/* Where a model that does not pack can be cut, so that its first part does. */
#ifndef QP_OPS_CUT_H
#define QP_OPS_CUT_H

#include "plugin/pack/tflite/tflite.h"

/* Adds the command that packs that part, if there is one. Both lists are by operator. */
void qp_suggest_cut(const struct qp_tflite *model, struct qp_graph *graph, const bool *needed,
                    const bool *refused, struct qp_problems *problems);

#endif
