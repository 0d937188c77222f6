/* The staged form: plain loops, one export for each stage, every intermediate tensor visible. */
#ifndef QP_STAGED_H
#define QP_STAGED_H

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/program.h"
#include "plugin/pack/support/problems.h"

/* Its only CPU path is portable. */
bool qp_staged_write(const struct qp_graph *graph, struct qp_program *program,
                     struct qp_problems *problems);

#endif
