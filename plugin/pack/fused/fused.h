/* The fused form: the fast one. */
#ifndef QP_FUSED_H
#define QP_FUSED_H

#include "plugin/pack/graph.h"
#include "plugin/pack/paths.h"
#include "plugin/pack/problems.h"
#include "plugin/pack/program.h"

bool qp_fused_write(const struct qp_graph *graph, const struct qp_paths *paths,
                    struct qp_program *program, struct qp_problems *problems);

#endif
