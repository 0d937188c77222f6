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

/* The share of its taps' rows that a window finds inside the input. */
static double inside_share(const struct qp_window *w)
{
	double rows = 0;

	for (int32_t tap = 0; tap < w->y.kernel; tap++) {
		const int32_t above = w->y.pad - tap * w->y.dilation;

		rows += qp_clamp(qp_divide_up(w->in.height + above, w->y.stride), 0,
		                 w->out.height) -
		        qp_clamp(qp_divide_up(above, w->y.stride), 0, w->out.height);
	}
	return rows / w->y.kernel / w->out.height;
}

/* `inside` is the share of the terms that a tile of one row has to take. */
static double layer_cycles(const struct qp_tuned_real_conv *p, const struct qp_traits *traits,
                           double inside)
{
	const double terms = (double)qp_real_conv_terms(p) * (p->tile_rows == 1 ? inside : 1);
	const int32_t vectors = group_vectors(p, traits), full = vectors / p->vectors;

	return qp_real_conv_tiles(p) * (full * tile_cycles(p, traits, p->vectors, terms) +
	                                tile_cycles(p, traits, vectors % p->vectors, terms));
}

/* Beside its sums and the operands that it holds, a tile needs an operand and a product. */
static bool fits_registers(const struct qp_tuned_real_conv *p, const struct qp_traits *traits)
{
	const int pixels = p->tile_rows * p->tile_columns;

	return pixels <= QP_MAX_REAL_PIXELS &&
	       pixels * p->vectors + qp_min(pixels, p->vectors) + 2 <= traits->real_registers;
}

static void choose_tile(const struct qp_traits *traits, double inside,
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
	const double inside = inside_share(w);
	struct qp_tuned_real_conv *p = call->parameters;
	const struct qp_window_loops loops = qp_plan_conv_chain(step, call, &p->chain);
	const bool joins = qp_joins_taps(&step->layer->conv);

	p->groups = (struct qp_loop){ conv->groups, 4 * depth, 4 * w->out.channels / conv->groups };
	p->tap_rows = loops.tap_rows;
	p->tap_columns = joins ? (struct qp_loop){ .count = 1 } : loops.tap_columns;
	p->depth = depth * (joins ? w->x.kernel : 1);
	if (inside == 1)
		qp_chain_join_rows(&p->chain);
	choose_tile(traits, inside, p);
	if (inside < 1 && p->tile_rows == 1) {
		p->height = w->in.height;
		p->y = w->y;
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
