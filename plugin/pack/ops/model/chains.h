/* Elementwise work in float32 that starts and ends in bytes is a table. */
#ifndef QP_OPS_CHAINS_H
#define QP_OPS_CHAINS_H

#include "plugin/pack/ops/op.h"

/* Replaces the last layer of each such chain. The others stay, for whatever else reads them. */
void qp_tabulate_chains(struct qp_graph *graph);

#endif
