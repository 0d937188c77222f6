/* Plans a convolution, and packs its weights to suit its tiles. */
#include <string.h>

#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/strategies/conv/tail.h"
#include "plugin/pack/fused/strategies/conv/tiles.h"
#include "plugin/pack/fused/strategies/weights.h"

/* With fewer rows, threads do better with their own weights than with their own pixels. */
#define MIN_SHARED_ROWS 8
#define MIN_SHARED_MACS 1000000

/* Lines cost a little speed, so only large layers of large models have them. */
#define MIN_LINED_WEIGHTS (12 << 10)
#define MIN_LINED_MODEL_WEIGHTS (1 << 20)
/* This keeps the rooms small. */
#define MAX_LINED_DEPTH (16 << 10)
/* With fewer pixels, it is cheaper to widen weights for each tile than to store them. */
#define MIN_ROOM_PIXELS 4

static bool has_lines(const struct qp_step *step)
{
	const struct qp_conv *conv = &step->layer->conv;
	const int32_t channels = conv->window.out.channels;
	const size_t weights = qp_layer_weight_count(step->layer);
	size_t all = 0;

	if (weights < MIN_LINED_WEIGHTS || weights / channels > MAX_LINED_DEPTH ||
	    conv->groups > 1 || channels < (channels % QP_LINE_WORDS ? 8 : 2) * QP_LINE_WORDS)
		return false;
	for (int i = 0; i < step->graph->layer_count && all < MIN_LINED_MODEL_WEIGHTS; i++)
		all += qp_layer_weight_count(&step->graph->layers[i]);
	return all >= MIN_LINED_MODEL_WEIGHTS;
}

static int32_t room_count(const struct qp_step *step, const struct qp_traits *traits)
{
	const struct qp_window *w = &step->layer->conv.window;

	if (!traits->wide_weights || w->batch * w->out.height * w->out.width < MIN_ROOM_PIXELS ||
	    !has_lines(step))
		return 0;
	return qp_room_count(step->layer);
}

static int32_t panel_count(const struct qp_tuned_conv *p)
{
	return p->groups.count * (p->full.count + p->rest.count);
}

static int32_t run_bytes(const struct qp_conv *conv)
{
	return conv->window.in.channels / conv->groups *
	       (qp_joins_taps(conv) ? conv->window.x.kernel : 1);
}

static struct qp_conv_problem problem_of(const struct qp_step *step, const struct qp_traits *traits)
{
	const struct qp_conv *conv = &step->layer->conv;
	const struct qp_window *w = &conv->window;

	return (struct qp_conv_problem){
		.traits = traits,
		.channels = w->out.channels / conv->groups,
		.run = run_bytes(conv),
		.weight_zero = conv->weight_zero,
		.shared = qp_layer_macs(step->layer) >= MIN_SHARED_MACS,
		.keeps_rows = qp_tail_parts_rows(step),
		.tail_cycles = qp_tail_cycles(step, traits),
	};
}

static int32_t work_bytes(const struct qp_step *step, const struct qp_traits *traits)
{
	const struct qp_conv *conv = &step->layer->conv;
	const int32_t runs =
		conv->window.y.kernel * (qp_joins_taps(conv) ? 1 : conv->window.x.kernel);

	return room_count(step, traits) * runs * qp_divide_up(run_bytes(conv), 4) *
	       QP_UNIT_VECTORS * (int32_t)qp_weight_bytes(traits);
}

static void choose_order(const struct qp_call *call, struct qp_tuned_conv *p)
{
	const int32_t panels = panel_count(p);
	const int64_t row_bytes = (int64_t)p->rows.in_stride + p->rows.out_stride + 1;
	const int64_t cache_bytes = call->weights.bytes < QP_NEAR_CACHE_BYTES / 2
	                                    ? QP_NEAR_CACHE_BYTES
	                                    : QP_FAR_CACHE_BYTES;

	p->band_rows = panels > 1 && cache_bytes / row_bytes < p->rows.count
	                       ? (int32_t)(cache_bytes / row_bytes) + 1
	                       : p->rows.count;
	p->share_panels = panels > 1 && p->rows.count < MIN_SHARED_ROWS && p->rows.count % 2;
}

/* The channel, within its panel, that word `word` of the tile's vector `vector` adds to. */
static int32_t word_channel(const struct qp_tuned_conv *p, const struct qp_panel *panel, int words,
                            int vector, int word)
{
	const int lane = word / QP_LANE_WORDS, place = word % QP_LANE_WORDS;

	if (p->lines)
		return vector * words + word;
	if (p->pixel_words && p->pixel_words < QP_LANE_WORDS)
		return word % p->pixel_words * QP_UNIT_VECTORS + vector;
	const int32_t channel =
		(lane * QP_LANE_WORDS * panel->vectors + vector * QP_LANE_WORDS + place) / p->split;

	return p->pixel_words ? channel % (4 * p->pixel_words) : channel;
}

/* Where that word lies in its unit once the splits are added up, counted through all vectors. */
static int total_word(const struct qp_tuned_conv *p, int words, int vector, int word)
{
	const int place = (vector * QP_LANE_WORDS + word % QP_LANE_WORDS) / p->split;

	return place / QP_LANE_WORDS * words + word - word % QP_LANE_WORDS + place % QP_LANE_WORDS;
}

/* Puts a word's share of its channel's weights into every `stride`th vector from `first` on. */
static void pack_word(const struct qp_conv_problem *problem, struct qp_call *call,
                      const int8_t *weights, size_t first, int stride, int word)
{
	const struct qp_tuned_conv *p = call->parameters;

	for (size_t iteration = 0; iteration < qp_conv_iterations(p); iteration++) {
		const int8_t *tap = weights + iteration / p->depth * problem->run;
		const int32_t k =
			4 * ((int32_t)(iteration % p->depth) * p->split + word % p->split);

		for (int byte = 0; byte < 4 && k + byte < problem->run; byte++)
			qp_weights_set(&call->weights, problem->traits, first + iteration * stride,
			               4 * word + byte, tap[k + byte], problem->weight_zero);
	}
}

/* Returns the next vector of weights. `channels` takes the channel of each word of the scales. */
static size_t pack_panel(const struct qp_step *step, const struct qp_conv_problem *problem,
                         struct qp_call *call, const struct qp_panel *panel, int32_t first,
                         size_t next, int32_t *channels)
{
	const struct qp_tuned_conv *p = call->parameters;
	const int words = problem->traits->vector_bytes / 4;
	const int stride = p->lines ? QP_LINE_WORDS / words : panel->vectors;
	const size_t channel_weights =
		(size_t)p->tap_rows.count * p->tap_columns.count * problem->run;

	for (int i = 0; i < panel->vectors * words; i++) {
		const int vector = i / words, word = i % words;
		const int32_t channel = word_channel(p, panel, words, vector, word);

		if (channel >= panel->channels)
			continue;
		for (int pixel = 0; pixel < p->packed_pixels; pixel++)
			channels[total_word(p, words, pixel * panel->vectors + vector, word)] =
				first + channel;
		pack_word(problem, call,
		          step->layer->conv.weights + (first + channel) * channel_weights,
		          next + vector / stride * stride * qp_conv_iterations(p) + vector % stride,
		          stride, word);
	}
	return next + qp_conv_iterations(p) * panel->vectors;
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_conv *p = call->parameters;
	const int32_t per_group = p->full.count + p->rest.count;
	const int32_t units = panel_count(p);
	const size_t unit_words = QP_UNIT_VECTORS * traits->vector_bytes / 4;
	struct qp_traits stored = *traits;
	const struct qp_conv_problem problem = problem_of(step, &stored);
	int32_t *channels = qp_allocate(&step->memory, units * unit_words, sizeof(*channels));
	size_t next = 0;

	stored.wide_weights &= !p->lines;
	memset(call->weights.data, qp_weight_zero(&stored, &step->layer->conv),
	       call->weights.bytes);
	for (size_t i = 0; i < units * unit_words; i++)
		channels[i] = -1;
	for (int32_t unit = 0; unit < units; unit++) {
		int32_t panel = unit % per_group;
		int32_t first = unit / per_group * problem.channels + panel * p->full.channels;

		next = pack_panel(step, &problem, call, panel < p->full.count ? &p->full : &p->rest,
		                  first, next, channels + unit * unit_words);
	}
	qp_describe_channels(step, step->layer->conv.window.out.channels, qp_convolved_channel);
	p->out = qp_plan_scales(step, traits, channels, units, &call->scales);
	p->tail = qp_plan_tail(step, traits, &p->out, &call->scales);
}

/* Returns the cycles. */
static double choose_tiles(const struct qp_step *step, const struct qp_traits *traits,
                           struct qp_call *call)
{
	const struct qp_conv *conv = &step->layer->conv;
	const struct qp_conv_problem problem = problem_of(step, traits);
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);
	const bool one_row = outer.rows.count == 1;
	struct qp_tuned_conv *p = call->parameters;

	*p = (struct qp_tuned_conv){
		.images = one_row ? outer.rows : outer.images,
		.rows = one_row ? outer.images : outer.rows,
		.columns = outer.columns,
		.groups = { conv->groups, conv->window.in.channels / conv->groups,
		            problem.channels },
		.weight_zero = qp_weight_zero(traits, conv),
		.tap_rows = outer.tap_rows,
		.tap_columns =
			qp_joins_taps(conv) ? (struct qp_loop){ .count = 1 } : outer.tap_columns,
		.lines = has_lines(step),
		.rooms = room_count(step, traits),
	};
	p->line_zero = p->lines ? conv->weight_zero - p->weight_zero : 0;
	return qp_choose_conv_tiles(&problem, p);
}

static double cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	struct qp_tuned_conv p;

	return choose_tiles(step, traits, &(struct qp_call){ .parameters = &p }) *
	       step->layer->conv.groups;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_conv *p = call->parameters;

	choose_tiles(step, traits, call);
	call->weights.bytes = qp_weight_bytes(traits) * qp_conv_iterations(p) * p->groups.count *
	                      (p->full.count * p->full.vectors + p->rest.vectors);
	if (p->lines)
		call->weights.bytes = QP_LINE_BYTES * qp_conv_iterations(p) *
		                      qp_divide_up(p->groups.out_stride, QP_LINE_WORDS);
	choose_order(call, p);
	call->shares = p->rows.count * (p->share_panels ? panel_count(p) : 1);
	if (p->rooms)
		call->shares = qp_min(call->shares, p->rooms);
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)traits;
	if (layers->kernel != QP_CONV || !qp_layer_has_type(graph, layers, QPLUG_INT8) ||
	    !qp_suits_tiles(layers, 64.0 * layers->conv.groups))
		return 0;
	return qp_match_tail(graph, layers, count);
}

static unsigned extensions(const struct qp_call *call)
{
	const struct qp_tuned_conv *p = call->parameters;

	return qp_conv_extensions(&p->tail,
	                          p->pixel_words || (!p->lines && (p->groups.out_stride % 4 ||
	                                                           p->full.vectors % p->split ||
	                                                           p->rest.vectors % p->split)));
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_conv, QP_TUNED_CONV_FIELDS);

const struct qp_strategy qp_conv_strategy = {
	.name = "conv",
	.header = "conv.h",
	.parameters = &parameters,
	.match = match,
	.cycles = cycles,
	.plan = plan,
	.pack = pack,
	.allows_gaps = qp_conv_allows_gaps,
	.extensions = extensions,
	.padding = qp_conv_padding,
	.work_bytes = work_bytes,
};
