/* The fused form: the fast one. */
#ifndef QP_FUSED_H
#define QP_FUSED_H

#include "plugin/pack/graph/graph.h"
#include "plugin/pack/program/paths.h"
#include "plugin/pack/program/program.h"
#include "plugin/pack/support/problems.h"

bool qp_fused_write(const struct qp_graph *graph, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems);

#endif
