#include "plugin/pack/fused/strategies/conv/tiles.h"

#include <math.h>

/* Longer rows would save nothing more on their last, partial tile. */
#define MAX_JOINED_COLUMNS 256
#define FAR_BYTES_PER_CYCLE 48

struct tile_search {
	struct qp_conv_problem problem;
	struct qp_tuned_conv best;
	double cycles;
};

/* A load that crosses cache lines counts twice. */
static int input_loads(const struct qp_traits *traits, const struct qp_tuned_conv *p)
{
	if (!p->pixel_words)
		return 1;
	return QP_PIXELS_REACH(p, traits->vector_bytes) > traits->vector_bytes ? 4 : 2;
}

/* A rough model: two loads a cycle, and a few cycles to start and finish. */
static double tile_cycles(const struct qp_conv_problem *problem, const struct qp_tuned_conv *p,
                          int pixels, int vectors)
{
	const struct qp_traits *traits = problem->traits;
	const double iterations = (double)qp_conv_iterations(p);
	const double sums = pixels * (vectors + !!p->weight_zero);
	const double weight_loads = vectors * (traits->wide_weights ? 2 : 1);
	const double weight_bytes = weight_loads * traits->vector_bytes;
	const double loads = pixels * input_loads(traits, p) + weight_loads;
	const double store =
		(vectors < QP_UNIT_VECTORS * p->split ? 2.5 : 1) + problem->tail_cycles;
	const bool read_once = p->rows.count * p->columns.count == pixels;
	double iteration = sums * traits->dot_cycles + pixels * traits->input_cycles;

	/* Bounds that are nearly met slow a loop too. */
	iteration = fmax(iteration, loads * 0.55) + loads * 0.02;
	iteration = fmax(iteration, traits->dot_latency * 1.1 / p->chains);
	if (read_once || iterations * weight_bytes > QP_NEAR_CACHE_BYTES)
		iteration = fmax(iteration, weight_bytes / FAR_BYTES_PER_CYCLE);
	return iterations * iteration + sums * (p->chains - 0.5) +
	       qp_divide_up(pixels, p->packed_pixels) * store + 4;
}

/* Sets the panel's tile, and returns the cycles of a row. */
static double choose_pixels(const struct qp_conv_problem *problem, const struct qp_tuned_conv *p,
                            struct qp_panel *panel)
{
	const struct qp_traits *traits = problem->traits;
	const int32_t columns = p->columns.count;
	double best = INFINITY;

	for (int pixels = 1; pixels <= columns && pixels * p->chains <= QP_MAX_TILE_PIXELS;
	     pixels++) {
		int held = qp_min(pixels, panel->vectors);
		int registers = (panel->vectors + !!p->weight_zero) * pixels * p->chains *
		                        traits->sum_registers +
		                (held + !!p->weight_zero) * traits->operand_registers;
		int32_t tiles = columns / pixels;
		double cycles = tiles * tile_cycles(problem, p, pixels, panel->vectors);

		if (columns % pixels)
			cycles += 4 + tile_cycles(problem, p, columns % pixels, panel->vectors);
		if (p->last_bytes)
			cycles += tile_cycles(problem, p, 1, panel->vectors);
		if (registers <= traits->registers && cycles < best) {
			best = cycles;
			panel->pixels = pixels;
		}
	}
	return best * panel->count;
}

static void try_panels(struct tile_search *search, struct qp_tuned_conv p, int32_t channels,
                       int vectors)
{
	const int32_t each = search->problem.traits->vector_bytes / 4 / p.split,
		      width = each * vectors;
	const int32_t rest = channels % width;

	if (channels <= width - (p.lines ? QP_LINE_WORDS : each))
		return;
	if (channels < width)
		p.full = (struct qp_panel){ 1, channels, vectors, 0 };
	else
		p.full = (struct qp_panel){ channels / width, width, vectors, 0 };
	if (channels > width && rest)
		p.rest = (struct qp_panel){ 1, rest, qp_divide_up(rest, each), 0 };

	p.packed_pixels = 1;
	if (p.columns.out_stride == channels && channels <= width &&
	    (search->problem.traits->permutes || channels == width))
		p.packed_pixels = QP_UNIT_VECTORS * p.split / vectors;

	for (p.chains = 1; p.chains <= (p.columns.count < 4 ? 8 : 1); p.chains *= 2) {
		p.depth = qp_divide_up(search->problem.run, 4 * p.split * p.chains) * p.chains;
		if (p.lines && p.depth != qp_divide_up(search->problem.run, 4))
			break;
		double cycles = choose_pixels(&search->problem, &p, &p.full);

		if (p.rest.count)
			cycles += choose_pixels(&search->problem, &p, &p.rest);
		cycles = (cycles + 2 * p.full.count) * p.rows.count * p.images.count;
		if (cycles < search->cycles)
			*search = (struct tile_search){ search->problem, p, cycles };
	}
}

/* Several pixels can share a unit if two loads hold the first word of each. */
static void try_shared_units(struct tile_search *search, struct qp_tuned_conv p)
{
	const int32_t bytes = search->problem.traits->vector_bytes;
	const int32_t channels = search->problem.channels;
	const int32_t pixels = bytes / channels;

	if (pixels < 2 || bytes % channels || channels % 4 || p.columns.count < pixels ||
	    p.columns.out_stride != channels)
		return;
	p.split = 1;
	p.pixel_words = channels / 4;
	p.pixel_stride = p.columns.in_stride;
	if (QP_PIXELS_REACH(&p, bytes) > 2 * bytes)
		return;
	p.last_bytes = p.columns.count % pixels * channels;
	p.columns = (struct qp_loop){ p.columns.count / pixels, pixels * p.pixel_stride, bytes };
	try_panels(search, p, bytes, QP_UNIT_VECTORS);
}

static void try_tiles(struct tile_search *search, struct qp_tuned_conv p)
{
	const bool permutes = search->problem.traits->permutes && !p.lines;
	const int least = p.lines ? QP_LINE_BYTES / search->problem.traits->vector_bytes : 1;

	for (p.split = 1; p.split <= (permutes ? QP_LANE_WORDS : 1); p.split *= 2)
		for (int vectors = least;
		     vectors <= QP_UNIT_VECTORS * p.split && vectors <= QP_MAX_TILE_VECTORS;
		     vectors += least)
			try_panels(search, p, search->problem.channels, vectors);
	if (permutes)
		try_shared_units(search, p);
}

/* Tiles lie along the columns. Rows can stand in for those or, where they follow on, join them. */
static void try_grids(struct tile_search *search, struct qp_tuned_conv p)
{
	const struct qp_loop rows = p.rows, columns = p.columns;
	const bool joinable = rows.in_stride == (int64_t)columns.count * columns.in_stride &&
	                      rows.out_stride == columns.count * columns.out_stride;

	try_tiles(search, p);
	if (search->problem.keeps_rows)
		return;
	for (int32_t joined = 2;
	     joinable && joined <= rows.count && joined * columns.count <= MAX_JOINED_COLUMNS;
	     joined++) {
		/* A large layer keeps rows for threads to share. */
		if (rows.count % joined ||
		    (search->problem.shared && rows.count / joined % 2 && rows.count % 2 == 0))
			continue;
		p.rows = (struct qp_loop){ rows.count / joined, rows.in_stride * joined,
			                   rows.out_stride * joined };
		p.columns.count = columns.count * joined;
		try_tiles(search, p);
	}
	if (columns.count < 4 && rows.count > columns.count) {
		p.rows = columns;
		p.columns = rows;
		try_tiles(search, p);
	}
}

double qp_choose_conv_tiles(const struct qp_conv_problem *problem, struct qp_tuned_conv *p)
{
	struct tile_search search = { *problem, .cycles = INFINITY };

	try_grids(&search, *p);
	*p = search.best;
	return search.cycles;
}
