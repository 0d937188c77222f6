/* Chooses the tiles of a depthwise convolution of float32, and packs its weights. */
#include <math.h>

#include "plugin/kernels/tuned/real/depthwise.h"
#include "plugin/pack/fused/strategies/real/chain.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

/* A tile is unrolled, so these bound its code. */
#define MAX_TAPS 1024
#define MAX_TILE_PRODUCTS 128

static int32_t tap_count(const struct qp_tuned_real_depthwise *p)
{
	return p->tap_rows.count * p->tap_columns.count;
}

/* A taller tile uses each load more often, but the last may repeat some rows. */
static int32_t choose_tile_rows(const struct qp_tuned_real_depthwise *p)
{
	const int32_t height = p->chain.counts[QP_ROWS], taps = tap_count(p);
	int32_t best = 1;
	double least = INFINITY;

	for (int32_t rows = 1;
	     rows <= qp_min(height, QP_MAX_TILE_ROWS) && rows * taps <= MAX_TILE_PRODUCTS; rows++) {
		const double loads = 2.0 * taps + (rows - 1.0) * p->stride * p->tap_columns.count;
		const double cost =
			qp_divide_up(height, rows) * (rows * (taps + 2) + loads / 2 + 4);

		if (cost < least) {
			least = cost;
			best = rows;
		}
	}
	return best;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_window *w = &step->layer->real_conv.window;
	struct qp_tuned_real_depthwise *p = call->parameters;
	const struct qp_window_loops loops = qp_plan_conv_chain(step, call, &p->chain);
	const int32_t *counts = p->chain.counts;
	const bool shares_rows = w->y.kernel == 1 || w->y.dilation == 1;

	p->tap_rows = loops.tap_rows;
	p->tap_columns = loops.tap_columns;
	p->pixel_bytes = p->chain.run_bytes;
	p->tap_bytes = p->pixel_bytes % QP_LINE_BYTES
	                       ? (int32_t)qp_align(p->pixel_bytes + QP_LINE_BYTES - sizeof(float))
	                       : p->pixel_bytes;
	p->stride = w->y.kernel > 1 && shares_rows ? w->y.stride : 1;
	if (w->y.kernel == 1)
		p->tap_rows.in_stride = loops.rows.in_stride;
	p->tile_rows = shares_rows && p->stride <= w->y.kernel ? choose_tile_rows(p) : 1;
	p->end_row = (p->tile_rows - 1) * p->stride + w->y.kernel;
	if (p->tile_rows == w->out.height && w->y.kernel > 1 && shares_rows) {
		p->first_row = qp_pad_before(w->y);
		p->end_row -= qp_pad_after(w->y, w->in.height, w->out.height);
	}
	qp_chain_join_columns(&p->chain);
	call->weights.bytes = (tap_count(p) + (size_t)1) * p->tap_bytes;
	call->shares = counts[QP_IMAGES] * qp_divide_up(counts[QP_ROWS], p->tile_rows) *
	               counts[QP_COLUMNS] * qp_divide_up(p->chain.run_bytes, traits->vector_bytes);
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_real_conv *conv = &step->layer->real_conv;
	const struct qp_tuned_real_depthwise *p = call->parameters;
	const int32_t channels = conv->window.out.channels;
	float *to = (float *)call->weights.data;

	(void)traits;
	for (int32_t tap = 0; tap <= tap_count(p); tap++) {
		const float *from =
			tap < tap_count(p) ? conv->weights + tap * channels : conv->bias;

		for (int32_t i = 0; i < p->tap_bytes / 4; i++)
			*to++ = from[i % channels];
	}
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	const struct qp_window *w = &layers->real_conv.window;

	(void)traits;
	if (layers->kernel != QP_REAL_DEPTHWISE || (int64_t)w->y.kernel * w->x.kernel > MAX_TAPS ||
	    !qp_suits_tiles(layers, 2 * QP_LINE_WORDS))
		return 0;
	return qp_match_chain(graph, layers, count);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_depthwise, QP_TUNED_REAL_DEPTHWISE_FIELDS);

const struct qp_strategy qp_real_depthwise_strategy = {
	.name = "real_depthwise",
	.header = "real/depthwise.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.pack = pack,
	.allows_gaps = qp_chain_allows_gaps,
	.extensions = qp_no_extensions,
	.padding = qp_conv_padding,
};
