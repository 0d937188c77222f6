/* Chooses the tiles of a convolution of float32, and packs its weights in lines. */
#include <math.h>

#include "plugin/kernels/tuned/real/conv.h"
#include "plugin/pack/fused/strategies/real/chain.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

#define FAR_BYTES_PER_CYCLE 48
/* From one addition to the next in the same sum. */
#define ADD_CYCLES 3
/* With fewer tiles, threads do better with their own weights than with their own pixels. */
#define MIN_SHARED_TILES 8
/* The weights of such a layer are seldom still in the second cache. */
#define MIN_PREFETCHED_BYTES (96 << 10)

/* Skipping columns repays its code only with few taps that are deep. */
#define MAX_SKIPPING_TAPS 5
#define MIN_SKIPPING_DEPTH 16

/* The shares of the terms that are left to a tile that skips rows of the border, or columns. */
struct inside {
	double rows, columns;
};

static int32_t group_vectors(const struct qp_tuned_real_conv *p, const struct qp_traits *traits)
{
	return qp_divide_up(p->groups.out_stride, traits->vector_bytes);
}

/* A rough model: two multiplies, two additions and two loads a cycle. */
static double tile_cycles(const struct qp_tuned_real_conv *p, const struct qp_traits *traits,
                          int vectors, double terms)
{
	const double pixels = p->tile_rows * p->tile_columns, sums = pixels * vectors;
	const double loads = pixels + vectors, weight_bytes = vectors * traits->vector_bytes;
	double term = fmax(fmax(sums, loads) / 2 + loads * 0.05 + 0.1, ADD_CYCLES);

	if (qp_real_conv_tiles(p) == 1 || terms * weight_bytes > QP_NEAR_CACHE_BYTES)
		term = fmax(term, weight_bytes / FAR_BYTES_PER_CYCLE) + weight_bytes * 0.002;
	return vectors ? terms * term + sums + 8 : 0;
}

/* The share of a window's taps along one axis that lie inside the input. */
static double inside_share(struct qp_axis axis, int32_t in, int32_t out)
{
	double taps = 0;

	for (int32_t tap = 0; tap < axis.kernel; tap++) {
		const int32_t before = axis.pad - tap * axis.dilation;

		taps += qp_clamp(qp_divide_up(in + before, axis.stride), 0, out) -
		        qp_clamp(qp_divide_up(before, axis.stride), 0, out);
	}
	return taps / axis.kernel / out;
}

static bool skips_columns(const struct qp_tuned_real_conv *p, struct inside inside)
{
	return inside.columns < 1 && p->tile_columns == p->chain.counts[QP_COLUMNS];
}

static double layer_cycles(const struct qp_tuned_real_conv *p, const struct qp_traits *traits,
                           struct inside inside)
{
	const double terms = (double)qp_real_conv_terms(p) * (p->tile_rows == 1 ? inside.rows : 1);
	const int32_t vectors = group_vectors(p, traits), full = vectors / p->vectors;

	return qp_real_conv_tiles(p) * (skips_columns(p, inside) ? inside.columns : 1) *
	       (full * tile_cycles(p, traits, p->vectors, terms) +
	        tile_cycles(p, traits, vectors % p->vectors, terms));
}

/* Beside its sums and the operands that it holds, a tile needs an operand and a product. */
static bool fits_registers(const struct qp_tuned_real_conv *p, const struct qp_traits *traits)
{
	const int pixels = p->tile_rows * p->tile_columns;

	return pixels <= QP_MAX_REAL_PIXELS &&
	       pixels * p->vectors + qp_min(pixels, p->vectors) + 2 <=
	               qp_tile_registers(&p->chain, traits);
}

static void choose_tile(const struct qp_traits *traits, struct inside inside,
                        struct qp_tuned_real_conv *best)
{
	const int32_t *counts = best->chain.counts, all = group_vectors(best, traits);
	struct qp_tuned_real_conv p = *best;
	double least = INFINITY;

	for (p.vectors = 1; p.vectors <= qp_min(all, QP_MAX_TILE_VECTORS); p.vectors++) {
		/* Each panel starts a line. */
		if (p.vectors < all && p.vectors * traits->vector_bytes % QP_LINE_BYTES)
			continue;
		for (p.tile_rows = 1; p.tile_rows <= qp_min(counts[QP_ROWS], QP_MAX_REAL_PIXELS);
		     p.tile_rows++) {
			for (p.tile_columns = 1;
			     p.tile_columns <= counts[QP_COLUMNS] && fits_registers(&p, traits);
			     p.tile_columns++) {
				const double cycles = layer_cycles(&p, traits, inside);

				if (cycles < least) {
					least = cycles;
					*best = p;
				}
			}
		}
	}
}

static void choose_order(const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_real_conv *p = call->parameters;
	const int32_t tiles = qp_real_conv_tiles(p);
	const int32_t panels = p->groups.count * qp_divide_up(group_vectors(p, traits), p->vectors);
	const int64_t tile_bytes = (int64_t)p->tile_rows * p->tile_columns * p->tap_rows.count *
	                           p->groups.count * p->groups.in_stride;
	const int64_t cache_bytes = call->weights.bytes < QP_FAR_CACHE_BYTES
	                                    ? QP_NEAR_CACHE_BYTES / 2
	                                    : QP_FAR_CACHE_BYTES;

	p->band_tiles = panels > 1 ? qp_clamp(cache_bytes / tile_bytes, 1, tiles) : tiles;
	p->prefetches = call->weights.bytes >= MIN_PREFETCHED_BYTES && tiles > 1;
	p->share_panels = tiles < MIN_SHARED_TILES && tiles % 2 && panels > 1;
	call->shares = p->share_panels ? panels : tiles;
}

static size_t group_lines(const struct qp_tuned_real_conv *p)
{
	return qp_divide_up(p->groups.out_stride, QP_LINE_BYTES);
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_real_conv *conv = &step->layer->real_conv;
	const struct qp_window *w = &conv->window;
	const int32_t depth = w->in.channels / conv->groups;
	const bool may_skip = w->x.kernel <= MAX_SKIPPING_TAPS && depth >= MIN_SKIPPING_DEPTH;
	const struct inside inside = { inside_share(w->y, w->in.height, w->out.height),
		                       may_skip ? inside_share(w->x, w->in.width, w->out.width)
		                                : 1 };
	struct qp_tuned_real_conv *p = call->parameters;
	const struct qp_window_loops loops = qp_plan_conv_chain(step, call, &p->chain);

	p->groups = (struct qp_loop){ conv->groups, 4 * depth, 4 * w->out.channels / conv->groups };
	p->tap_rows = loops.tap_rows;
	p->tap_columns = loops.tap_columns;
	p->depth = depth;
	if (inside.rows == 1 && inside.columns == 1)
		qp_chain_join_rows(&p->chain);
	choose_tile(traits, inside, p);
	if (inside.rows < 1 && p->tile_rows == 1) {
		p->height = w->in.height;
		p->y = w->y;
	}
	if (skips_columns(p, inside)) {
		p->width = w->in.width;
		p->x = w->x;
	} else if (qp_joins_taps(&step->layer->conv)) {
		p->depth *= w->x.kernel;
		p->tap_columns = (struct qp_loop){ .count = 1 };
	}
	call->weights.bytes =
		conv->groups * group_lines(p) * (qp_real_conv_terms(p) + 1) * QP_LINE_BYTES;
	choose_order(traits, call);
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_real_conv *conv = &step->layer->real_conv;
	const struct qp_tuned_real_conv *p = call->parameters;
	const int32_t channels = conv->window.out.channels / conv->groups;
	const size_t terms = qp_real_conv_terms(p);

	(void)traits;
	for (int32_t c = 0; c < conv->window.out.channels; c++) {
		const size_t line = c / channels * group_lines(p) + c % channels / QP_LINE_WORDS;
		float *to = (float *)call->weights.data + line * (terms + 1) * QP_LINE_WORDS +
		            c % channels % QP_LINE_WORDS;

		for (size_t i = 0; i < terms; i++)
			to[i * QP_LINE_WORDS] = conv->weights[c * terms + i];
		to[terms * QP_LINE_WORDS] = conv->bias[c];
	}
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)traits;
	return layers->kernel == QP_REAL_CONV &&
	                       qp_suits_tiles(layers, (double)QP_LINE_WORDS * layers->conv.groups)
	               ? qp_match_chain(graph, layers, count)
	               : 0;
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_conv, QP_TUNED_REAL_CONV_FIELDS);

const struct qp_strategy qp_real_conv_strategy = {
	.name = "real_conv",
	.header = "real/conv.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.pack = pack,
	.allows_gaps = qp_chain_allows_gaps,
	.extensions = qp_no_extensions,
	.padding = qp_conv_padding,
};
