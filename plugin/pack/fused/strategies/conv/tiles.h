/* Chooses a convolution's tiles by an estimate of their cycles. */
#ifndef QP_FUSED_CONV_TILES_H
#define QP_FUSED_CONV_TILES_H

#include "plugin/kernels/tuned/conv.h"
#include "plugin/pack/fused/traits.h"

struct qp_conv_problem {
	const struct qp_traits *traits;
	/* Output channels of a group, and input bytes that a tap reads in one run. */
	int32_t channels, run;
	int32_t weight_zero;
	/* Whether the layer is large enough for threads to share. */
	bool shared;
	/* Whether tiles have to lie along the rows as they are. */
	bool keeps_rows;
	double tail_cycles;
};

/*
 * Completes parameters that have only their loops, up to the panels, and returns their cycles. It
 * may regroup the loops.
 */
double qp_choose_conv_tiles(const struct qp_conv_problem *problem, struct qp_tuned_conv *p);

#endif
