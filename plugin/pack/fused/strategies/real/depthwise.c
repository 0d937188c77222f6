/* Chooses the tiles of a depthwise convolution of float32, and packs its weights. */
#include <math.h>

#include "plugin/kernels/tuned/real/depthwise.h"
#include "plugin/pack/fused/strategies/real/chain.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

/* A tile is unrolled, so these bound its code. */
#define MAX_TAPS 1024
#define MAX_TILE_PRODUCTS 256

static int32_t tap_count(const struct qp_tuned_real_depthwise *p)
{
	return p->y.taps.count * p->x.taps.count;
}

/* Several results share cells only if the taps are neighbours, and leave none out between them. */
static bool shares_cells(struct qp_axis axis)
{
	return axis.kernel == 1 || (axis.dilation == 1 && axis.stride <= axis.kernel);
}

/* `step` is how far the input moves for each of `out` results. */
static void size_axis(struct qp_tile_axis *tile, struct qp_axis axis, int32_t step, int32_t in,
                      int32_t out)
{
	tile->stride = axis.kernel > 1 && tile->results > 1 ? axis.stride : 1;
	tile->first = 0;
	tile->end = (tile->results - 1) * tile->stride + axis.kernel;
	if (axis.kernel == 1) {
		tile->taps.in_stride = step;
	} else if (tile->results == out && axis.dilation == 1) {
		tile->first = qp_pad_before(axis);
		tile->end -= qp_pad_after(axis, in, out);
	}
}

static int32_t tile_count(const struct qp_tuned_real_depthwise *p, const struct qp_traits *traits)
{
	const int32_t *counts = p->chain.counts;

	return counts[QP_IMAGES] * qp_divide_up(counts[QP_ROWS], p->y.results) *
	       qp_divide_up(counts[QP_COLUMNS], p->x.results) *
	       qp_divide_up(p->chain.run_bytes, traits->vector_bytes);
}

/* How many of a tile's pairs of a result and a tap meet a cell that it reads. */
static int32_t count_products(const struct qp_tile_axis *axis)
{
	int32_t count = 0;

	for (int32_t cell = 0; cell < axis->results * axis->stride; cell += axis->stride)
		count += qp_max(
			qp_min(cell + axis->taps.count, axis->end) - qp_max(cell, axis->first), 0);
	return count;
}

/* As for a dense convolution. A load or a store that crosses cache lines counts twice. */
static double layer_cycles(const struct qp_tuned_real_depthwise *p, const struct qp_traits *traits)
{
	const int32_t sums = p->y.results * p->x.results;
	const int32_t weights = qp_min((p->y.results - 1) * p->y.stride + 1, p->y.taps.count) *
	                        (sums > 1 ? p->x.taps.count : 1);
	const double crossing = p->pixel_bytes % traits->vector_bytes
	                                ? 1 + (double)traits->vector_bytes / QP_LINE_BYTES
	                                : 1;
	const double products = (double)count_products(&p->y) * count_products(&p->x);
	const double loads = crossing * (tap_count(p) + sums +
	                                 (p->y.end - p->y.first) * (p->x.end - p->x.first));
	const double spilled = qp_max(sums + weights + 2 - qp_tile_registers(&p->chain, traits), 0);

	return tile_count(p, traits) *
	       (fmax(products + 2 * sums, loads) / 2 + loads / 4 + spilled * 2 + 4);
}

/* With a single column, a tile can take each row as one run, whatever the count of channels. */
static void choose_tile(const struct qp_window *w, const struct qp_traits *traits,
                        struct qp_tuned_real_depthwise *best)
{
	const struct qp_tuned_real_depthwise start = *best;
	const int32_t height = shares_cells(w->y) ? qp_min(w->out.height, QP_MAX_TILE_ROWS) : 1;
	const int32_t width =
		shares_cells(w->x) ? qp_min(w->out.width, QP_MAX_DEPTHWISE_COLUMNS) : 1;
	double least = INFINITY;

	for (int32_t i = 0; i < height * width; i++) {
		struct qp_tuned_real_depthwise p = start;

		p.y.results = i / width + 1;
		p.x.results = i % width + 1;
		if (i && p.y.results * p.x.results * tap_count(&p) > MAX_TILE_PRODUCTS)
			continue;
		size_axis(&p.y, w->y, p.chain.strides[QP_ROWS][0], w->in.height, w->out.height);
		size_axis(&p.x, w->x, p.chain.strides[QP_COLUMNS][0], w->in.width, w->out.width);
		if (p.x.results == 1)
			qp_chain_join_columns(&p.chain);

		const double cycles = layer_cycles(&p, traits);

		if (cycles < least) {
			least = cycles;
			*best = p;
		}
	}
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_real_depthwise *p = call->parameters;
	const struct qp_window_loops loops = qp_plan_conv_chain(step, call, &p->chain);

	p->y.taps = loops.tap_rows;
	p->x.taps = loops.tap_columns;
	p->pixel_bytes = p->chain.run_bytes;
	p->tap_bytes = p->pixel_bytes % QP_LINE_BYTES
	                       ? (int32_t)qp_align(p->pixel_bytes + QP_LINE_BYTES - sizeof(float))
	                       : p->pixel_bytes;
	choose_tile(&step->layer->real_conv.window, traits, p);
	call->weights.bytes = (tap_count(p) + (size_t)1) * p->tap_bytes;
	call->shares = tile_count(p, traits);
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
