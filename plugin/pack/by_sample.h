#ifndef QP_BY_SAMPLE_H
#define QP_BY_SAMPLE_H

#include "plugin/pack/tflite/tflite.h"

/*
 * Whether the model, given a batch along the first axis of all its inputs, gives just what its
 * samples give one by one. `graph` is the model lowered. False if that cannot be shown.
 */
bool qp_batches_by_sample(const struct qp_tflite *model, const struct qp_graph *graph);

#endif
