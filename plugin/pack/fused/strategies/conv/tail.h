/* A tail is the elementwise layers that a convolution applies to its result as it stores it. */
#ifndef QP_FUSED_CONV_TAIL_H
#define QP_FUSED_CONV_TAIL_H

#include "plugin/kernels/tuned/conv/tail.h"
#include "plugin/pack/fused/step.h"

/* How many of the `count` layers the convolution that comes first and its tail are. */
int qp_match_tail(const struct qp_graph *graph, const struct qp_layer *layers, int count);

/* For each unit. */
double qp_tail_cycles(const struct qp_step *step, const struct qp_traits *traits);

/* Those of a convolution's own kernel and of its tail. */
unsigned qp_conv_extensions(const struct qp_tuned_tail *tail, bool permutes_bytes);

/* Whether a unit has to stay within one row, for gaps in the residual. */
bool qp_tail_parts_rows(const struct qp_step *step);

/* Adds its tables to the convolution's scales, and takes over the encoding of the result. */
struct qp_tuned_tail qp_plan_tail(struct qp_step *step, const struct qp_traits *traits,
                                  struct qp_tuned_output *out, struct qp_blob *scales);

/* As qp_window_allows_gaps(). A residual has the rows of the result. */
bool qp_conv_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes);

#endif
