/* Plans a convolution, and packs its weights to suit its tiles. */
#include "plugin/pack/fused/conv_tiles.h"
#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/fused/task.h"

/* With fewer rows, threads do better with their own weights than with their own pixels. */
#define MIN_SHARED_ROWS 8
#define MIN_SHARED_MACS 1000000

static int32_t panel_count(const struct qp_tuned_conv *p)
{
	return p->groups.count * (p->full.count + p->rest.count);
}

/* Taps that follow on in memory are one run. */
static bool joins_taps(const struct qp_conv *conv)
{
	return conv->groups == 1 && conv->window.x.dilation == 1;
}

static struct qp_conv_problem problem_of(const struct qp_layer *layer,
                                         const struct qp_traits *traits)
{
	const struct qp_conv *conv = &layer->conv;
	const struct qp_window *w = &conv->window;

	return (struct qp_conv_problem){
		.traits = traits,
		.channels = w->out.channels / conv->groups,
		.run = w->in.channels / conv->groups * (joins_taps(conv) ? w->x.kernel : 1),
		.shared = qp_layer_macs(layer) >= MIN_SHARED_MACS,
	};
}

static void choose_order(const struct qp_task *task, struct qp_tuned_conv *p)
{
	const int32_t panels = panel_count(p);
	const int64_t row_bytes = (int64_t)p->rows.in_step + p->rows.out_step + 1;
	const int64_t cache_bytes = task->weights.bytes < QP_NEAR_CACHE_BYTES / 2
	                                    ? QP_NEAR_CACHE_BYTES
	                                    : QP_FAR_CACHE_BYTES;

	p->band_rows = panels > 1 && cache_bytes / row_bytes < p->rows.count
	                       ? (int32_t)(cache_bytes / row_bytes) + 1
	                       : p->rows.count;
	p->share_panels = panels > 1 && p->rows.count < MIN_SHARED_ROWS && p->rows.count % 2;
}

/* The channel, within its panel, that word `word` of the tile's vector `vector` adds to. */
static int32_t word_channel(const struct qp_tuned_conv *p, const struct qp_panel *panel, int vector,
                            int word)
{
	const int lane = word / QP_LANE_WORDS, place = word % QP_LANE_WORDS;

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
static void pack_word(const struct qp_conv_problem *problem, struct qp_task *task,
                      const int8_t *weights, size_t first, int stride, int word)
{
	const struct qp_tuned_conv *p = &task->conv;

	for (size_t step = 0; step < qp_conv_steps(p); step++) {
		const int8_t *tap = weights + step / p->depth * problem->run;
		const int32_t k = 4 * ((int32_t)(step % p->depth) * p->split + word % p->split);

		for (int byte = 0; byte < 4 && k + byte < problem->run; byte++)
			qp_weights_set(&task->weights, problem->traits, first + step * stride,
			               4 * word + byte, tap[k + byte]);
	}
}

/* Returns the next vector of weights. `channels` takes the channel of each word of the scales. */
static size_t pack_panel(const struct qp_job *job, const struct qp_conv_problem *problem,
                         struct qp_task *task, const struct qp_panel *panel, int32_t first,
                         size_t next, int32_t *channels)
{
	const struct qp_tuned_conv *p = &task->conv;
	const int words = problem->traits->vector_bytes / 4;
	const size_t channel_weights =
		(size_t)p->tap_rows.count * p->tap_columns.count * problem->run;

	for (int i = 0; i < panel->vectors * words; i++) {
		const int vector = i / words, word = i % words;
		const int32_t channel = word_channel(p, panel, vector, word);

		if (channel >= panel->channels)
			continue;
		for (int pixel = 0; pixel < p->packed_pixels; pixel++)
			channels[total_word(p, words, pixel * panel->vectors + vector, word)] =
				first + channel;
		pack_word(problem, task,
		          job->layer->conv.weights + (first + channel) * channel_weights,
		          next + vector, panel->vectors, word);
	}
	return next + qp_conv_steps(p) * panel->vectors;
}

void qp_pack_conv(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	struct qp_tuned_conv *p = &task->conv;
	const int32_t per_group = p->full.count + p->rest.count;
	const int32_t units = panel_count(p);
	const size_t unit_words = QP_UNIT_VECTORS * traits->vector_bytes / 4;
	const struct qp_conv_problem problem = problem_of(job->layer, traits);
	int32_t *channels = qp_allocate(&job->memory, units * unit_words, sizeof(*channels));
	size_t next = 0;

	for (size_t i = 0; i < units * unit_words; i++)
		channels[i] = -1;
	for (int32_t unit = 0; unit < units; unit++) {
		int32_t panel = unit % per_group;
		int32_t first = unit / per_group * problem.channels + panel * p->full.channels;

		next = pack_panel(job, &problem, task, panel < p->full.count ? &p->full : &p->rest,
		                  first, next, channels + unit * unit_words);
	}
	p->out = qp_plan_scales(job, traits, channels, units, &task->scales);
}

void qp_plan_conv(struct qp_job *job, const struct qp_traits *traits, struct qp_task *task)
{
	const struct qp_conv *conv = &job->layer->conv;
	const struct qp_conv_problem problem = problem_of(job->layer, traits);
	const struct qp_walk walk = qp_walk_window(job, task);
	const bool one_row = walk.rows.count == 1;
	const struct qp_tuned_conv loops = {
		.images = one_row ? walk.rows : walk.images,
		.rows = one_row ? walk.images : walk.rows,
		.columns = walk.columns,
		.groups = { conv->groups, conv->window.in.channels / conv->groups,
		            problem.channels },
		.tap_rows = walk.tap_rows,
		.tap_columns = joins_taps(conv) ? (struct qp_loop){ .count = 1 } : walk.tap_columns,
	};
	struct qp_tuned_conv *p = &task->conv;

	*p = qp_choose_conv_tiles(&problem, loops);
	task->weights.bytes = qp_weight_bytes(traits) * qp_conv_steps(p) * p->groups.count *
	                      (p->full.count * p->full.vectors + p->rest.vectors);
	choose_order(task, p);
	task->shares = p->rows.count * (p->share_panels ? panel_count(p) : 1);
}
