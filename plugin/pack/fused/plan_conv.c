/* Chooses a convolution's tiles by an estimate of their cycles, and packs its weights to suit. */
#include <math.h>

#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/fused/task.h"

#define LANE_WORDS 4
/* Sizes that stay in the first and second cache of current CPUs. */
#define NEAR_CACHE_BYTES (24 << 10)
#define FAR_CACHE_BYTES (256 << 10)
/* With fewer rows, threads do better with their own weights than with their own pixels. */
#define MIN_SHARED_ROWS 8
#define LARGE_MACS 1000000

struct choice {
	struct qp_tuned_conv conv;
	double cycles;
};

struct planner {
	const struct qp_traits *traits;
	/* Output channels of a group, and input bytes that a tap reads in one run. */
	int32_t channels, run;
	bool large;
	struct choice best;
};

static double steps_of(const struct qp_tuned_conv *p)
{
	return (double)p->tap_rows.count * p->tap_columns.count * p->depth;
}

static double tile_cycles(const struct qp_traits *traits, const struct qp_tuned_conv *p, int pixels,
                          int vectors)
{
	const double weight_loads = vectors * (traits->wide_weights ? 2 : 1),
		     sums = pixels * vectors;
	/* A load that crosses cache lines counts twice. */
	const int input_loads = !p->pixel_words ? 1
	                        : QP_PIXELS_REACH(p, traits->vector_bytes) > traits->vector_bytes
	                                ? 4
	                                : 2;
	const double loads = pixels * input_loads + weight_loads;
	const bool streams = steps_of(p) * weight_loads * traits->vector_bytes > NEAR_CACHE_BYTES ||
	                     p->rows.count * p->columns.count == pixels;
	double step = sums * traits->dot_cycles + pixels * traits->input_cycles;

	/* Bounds that are nearly met slow a loop too. */
	step = fmax(step, loads * 0.55) + loads * 0.02;
	step = fmax(step, traits->dot_latency * 1.1 / p->chains);
	step = fmax(step, streams ? weight_loads * traits->vector_bytes / 48 : 0);
	return steps_of(p) * step + sums * (p->chains - 0.5) +
	       qp_pieces(pixels, p->packed_pixels) *
	               (vectors < QP_UNIT_VECTORS * p->split ? 2.5 : 1) +
	       4;
}

/* Sets the panel's tile, and returns the cycles of a row. */
static double choose_pixels(const struct qp_traits *traits, const struct qp_tuned_conv *p,
                            struct qp_panel *panel)
{
	const int32_t columns = p->columns.count;
	double best = INFINITY;

	for (int pixels = 1; pixels <= columns && pixels * p->chains <= QP_MAX_TILE_PIXELS;
	     pixels++) {
		int held = pixels < panel->vectors ? pixels : panel->vectors;
		int registers = panel->vectors * pixels * p->chains * traits->sum_registers +
		                held * traits->operand_registers;
		int32_t tiles = columns / pixels;
		double cycles = tiles * tile_cycles(traits, p, pixels, panel->vectors);

		if (columns % pixels)
			cycles += 4 + tile_cycles(traits, p, columns % pixels, panel->vectors);
		if (p->last_bytes)
			cycles += tile_cycles(traits, p, 1, panel->vectors);
		if (registers <= traits->registers && cycles < best) {
			best = cycles;
			panel->pixels = pixels;
		}
	}
	return best * panel->count;
}

static void try_panels(struct planner *planner, struct qp_tuned_conv p, int32_t channels,
                       int vectors)
{
	const int32_t each = planner->traits->vector_bytes / 4 / p.split, width = each * vectors;
	const int32_t rest = channels % width;

	if (channels <= width - each)
		return;
	if (channels < width)
		p.full = (struct qp_panel){ 1, channels, vectors, 0 };
	else
		p.full = (struct qp_panel){ channels / width, width, vectors, 0 };
	if (channels > width && rest)
		p.rest = (struct qp_panel){ 1, rest, qp_pieces(rest, each), 0 };

	p.packed_pixels = 1;
	if (p.columns.out_step == channels && channels <= width &&
	    (planner->traits->permutes || channels == width))
		p.packed_pixels = QP_UNIT_VECTORS * p.split / vectors;

	for (p.chains = 1; p.chains <= (p.columns.count < 4 ? 8 : 1); p.chains *= 2) {
		p.depth = qp_pieces(planner->run, 4 * p.split * p.chains) * p.chains;
		double cycles = choose_pixels(planner->traits, &p, &p.full);

		if (p.rest.count)
			cycles += choose_pixels(planner->traits, &p, &p.rest);
		cycles = (cycles + 2 * p.full.count) * p.rows.count * p.images.count;
		if (cycles < planner->best.cycles)
			planner->best = (struct choice){ p, cycles };
	}
}

/* Several pixels can share a unit if two loads hold the first word of each. */
static void try_shared_units(struct planner *planner, struct qp_tuned_conv p)
{
	const int32_t bytes = planner->traits->vector_bytes, channels = planner->channels,
		      pixels = bytes / channels;

	if (pixels < 2 || bytes % channels || channels % 4 || p.columns.count < pixels ||
	    p.columns.out_step != channels)
		return;
	p.split = 1;
	p.pixel_words = channels / 4;
	p.pixel_step = p.columns.in_step;
	if (QP_PIXELS_REACH(&p, bytes) > 2 * bytes)
		return;
	p.last_bytes = p.columns.count % pixels * channels;
	p.columns = (struct qp_loop){ p.columns.count / pixels, pixels * p.pixel_step, bytes };
	try_panels(planner, p, bytes, QP_UNIT_VECTORS);
}

static void try_tiles(struct planner *planner, struct qp_tuned_conv p)
{
	const bool permutes = planner->traits->permutes;

	for (p.split = 1; p.split <= (permutes ? LANE_WORDS : 1); p.split *= 2)
		for (int vectors = 1;
		     vectors <= QP_UNIT_VECTORS * p.split && vectors <= QP_MAX_TILE_VECTORS;
		     vectors++)
			try_panels(planner, p, planner->channels, vectors);
	if (permutes)
		try_shared_units(planner, p);
}

/* Tiles lie along the columns. Rows can stand in for those or, where they follow on, join them. */
static void try_grids(struct planner *planner, struct qp_tuned_conv p)
{
	const struct qp_loop rows = p.rows, columns = p.columns;
	const bool joinable = rows.in_step == (int64_t)columns.count * columns.in_step &&
	                      rows.out_step == columns.count * columns.out_step;

	try_tiles(planner, p);
	for (int32_t joined = 2; joinable && joined <= rows.count && joined * columns.count <= 256;
	     joined++) {
		/* A large layer keeps rows for threads to share. */
		if (rows.count % joined ||
		    (planner->large && rows.count / joined % 2 && rows.count % 2 == 0))
			continue;
		p.rows = (struct qp_loop){ rows.count / joined, rows.in_step * joined,
			                   rows.out_step * joined };
		p.columns.count = columns.count * joined;
		try_tiles(planner, p);
	}
	if (columns.count < 4 && rows.count > columns.count) {
		p.rows = columns;
		p.columns = rows;
		try_tiles(planner, p);
	}
}

static void choose_order(const struct qp_task *task, struct qp_tuned_conv *p)
{
	const int32_t panels = p->groups.count * (p->full.count + p->rest.count);
	const int64_t row_bytes = (int64_t)p->rows.in_step + p->rows.out_step + 1;
	const int64_t cache_bytes =
		task->weights.bytes < NEAR_CACHE_BYTES / 2 ? NEAR_CACHE_BYTES : FAR_CACHE_BYTES;

	p->band_rows = panels > 1 && cache_bytes / row_bytes < p->rows.count
	                       ? (int32_t)(cache_bytes / row_bytes) + 1
	                       : p->rows.count;
	p->share_panels = panels > 1 && p->rows.count < MIN_SHARED_ROWS && p->rows.count % 2;
}

/* The channel, within its panel, that word `word` of the tile's vector `vector` adds to. */
static int32_t word_channel(const struct qp_tuned_conv *p, const struct qp_panel *panel, int vector,
                            int word)
{
	const int lane = word / LANE_WORDS, place = word % LANE_WORDS;

	if (p->pixel_words && p->pixel_words < LANE_WORDS)
		return word % p->pixel_words * QP_UNIT_VECTORS + vector;
	const int32_t channel =
		(lane * LANE_WORDS * panel->vectors + vector * LANE_WORDS + place) / p->split;

	return p->pixel_words ? channel % (4 * p->pixel_words) : channel;
}

/* Returns the next vector of weights. `channels` takes the channel of each word of the scales. */
static size_t pack_panel(const struct qp_job *job, const struct planner *planner,
                         struct qp_task *task, const struct qp_panel *panel, int32_t first,
                         size_t next, int32_t *channels)
{
	const struct qp_tuned_conv *p = &task->conv;
	const int words = planner->traits->vector_bytes / 4;
	const int32_t taps = p->tap_rows.count * p->tap_columns.count;

	for (int i = 0; i < panel->vectors * words; i++) {
		const int vector = i / words, word = i % words;
		const int32_t channel = word_channel(p, panel, vector, word);

		if (channel >= panel->channels)
			continue;
		const int8_t *weights =
			job->layer->conv.weights + (size_t)(first + channel) * taps * planner->run;

		for (int pixel = 0; pixel < p->packed_pixels; pixel++) {
			const int place = ((pixel * panel->vectors + vector) * LANE_WORDS +
			                   word % LANE_WORDS) /
			                  p->split;

			channels[place / LANE_WORDS * words + word / LANE_WORDS * LANE_WORDS +
			         place % LANE_WORDS] = first + channel;
		}
		for (size_t tap = 0; tap < (size_t)taps; tap++, weights += planner->run)
			for (int32_t step = 0, k = 4 * (word % p->split); k < planner->run;
			     step++, k += 4 * p->split)
				for (int byte = 0; byte < 4 && k + byte < planner->run; byte++)
					qp_weights_set(
						&task->weights, planner->traits,
						next + (tap * p->depth + step) * panel->vectors +
							vector,
						4 * word + byte, weights[k + byte]);
	}
	return next + (size_t)steps_of(p) * panel->vectors;
}

static void pack(struct qp_job *job, const struct planner *planner, struct qp_task *task)
{
	struct qp_tuned_conv *p = &task->conv;
	const int32_t per_group = p->full.count + p->rest.count,
		      units = p->groups.count * per_group;
	const size_t unit_words = QP_UNIT_VECTORS * planner->traits->vector_bytes / 4;
	int32_t *channels = qp_allocate(&job->memory, units * unit_words, sizeof(*channels));
	size_t next = 0;

	for (size_t i = 0; i < units * unit_words; i++)
		channels[i] = -1;
	task->weights =
		qp_weights_open(job, planner->traits,
	                        (size_t)steps_of(p) * p->groups.count *
	                                (p->full.count * p->full.vectors + p->rest.vectors));
	for (int32_t unit = 0; unit < units; unit++) {
		int32_t panel = unit % per_group,
			first = unit / per_group * planner->channels + panel * p->full.channels;

		next = pack_panel(job, planner, task, panel < p->full.count ? &p->full : &p->rest,
		                  first, next, channels + unit * unit_words);
	}
	p->out = qp_plan_scales(job, planner->traits, channels, units, &task->scales);
}

void qp_plan_conv(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const struct qp_conv *conv = &job->layer->conv;
	const struct qp_walk walk = qp_walk_window(job, task);
	struct planner planner = { traits,
		                   conv->window.out.channels / conv->groups,
		                   conv->window.in.channels / conv->groups,
		                   qp_layer_macs(job->layer) >= LARGE_MACS,
		                   { .cycles = INFINITY } };
	struct qp_tuned_conv p = {
		.images = walk.images,
		.rows = walk.rows,
		.columns = walk.columns,
		.groups = { conv->groups, planner.run, planner.channels },
		.tap_rows = walk.tap_rows,
		.tap_columns = walk.tap_columns,
	};

	/* Taps that follow on in memory are one run. */
	if (p.tap_columns.in_step == planner.run) {
		planner.run *= p.tap_columns.count;
		p.tap_columns = (struct qp_loop){ .count = 1 };
	}
	if (p.rows.count == 1) {
		p.rows = p.images;
		p.images = walk.rows;
	}
	try_grids(&planner, p);
	task->conv = planner.best.conv;
	pack(job, &planner, task);
	choose_order(task, &task->conv);
	task->shares = task->conv.rows.count *
	               (task->conv.share_panels
	                        ? conv->groups * (task->conv.full.count + task->conv.rest.count)
	                        : 1);
}
