/* Reads elementwise layers of float32 as a chain, after a layer with a window or by themselves. */
#ifndef QP_FUSED_REAL_CHAIN_H
#define QP_FUSED_REAL_CHAIN_H

#include "plugin/kernels/tuned/real/chain.h"
#include "plugin/kernels/tuned/real/curves.h"
#include "plugin/pack/fused/loops.h"

/* How many of the `count` layers make one chain, with the first if that is a curve or has a window.
 */
int qp_match_chain(const struct qp_graph *graph, const struct qp_layer *layers, int count);

/* Both give 0 if there is none. */
enum qp_real_curve qp_curve_of(const struct qp_layer *layer);
enum qp_link qp_link_of_operation(enum qp_operation operation);

/* A window's strides through the first input are left to the caller. */
struct qp_chain qp_plan_chain(const struct qp_step *step);

/* For a convolution, whose results are the grid. Returns its loops, as qp_plan_window_loops(). */
struct qp_window_loops qp_plan_conv_chain(const struct qp_step *step, struct qp_call *call,
                                          struct qp_chain *chain);

/* Joins images and rows to the next axis, where they follow on in every tensor. */
void qp_chain_join_rows(struct qp_chain *chain);
/* Likewise joins the columns to the run. */
void qp_chain_join_columns(struct qp_chain *chain);

/* The registers left for a tile. A compiler keeps the chain's constants in the others. */
int qp_tile_registers(const struct qp_chain *chain, const struct qp_traits *traits);

bool qp_chain_allows_gaps(const struct qp_step *step, enum qp_role role, int32_t row_bytes);

/* Paths differ only in their instructions for integers. */
unsigned qp_no_extensions(const struct qp_call *call);

#endif
