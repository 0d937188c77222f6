/* Plans a dense 3x3 convolution as Winograd's, where that is proved exact, and transforms its
 * weights. */
#include <math.h>

#include "plugin/kernels/tuned/conv/winograd.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/strategies/conv/tail.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

#define TAPS 3
/* With fewer channels, the transforms cost more than they save. */
#define MIN_CHANNELS 8
/* These keep the room and the weights of a layer far below 2^31 bytes. */
#define MAX_CHANNELS 2048

/* Vector operations to transform one vector of a patch. */
#define INPUT_OPERATIONS 280
#define OUTPUT_OPERATIONS 340
/* Weights come from the third cache once, and again for each tile if the second cannot hold them.
 */
#define KEPT_WEIGHT_BYTES (640 << 10)
#define KEPT_BYTES_PER_CYCLE 36
#define FETCHED_BYTES_PER_CYCLE 20

/* Three taps to their values at each point, times 24 or, at infinity, times 6. */
static const int32_t to_points[QP_PATCH_INPUTS][TAPS] = {
	{ 6, 0, 0 }, { -4, -4, -4 }, { -4, 4, -4 }, { 1, 2, 4 }, { 1, -2, 4 }, { 0, 0, 6 },
};

static int32_t vector_count(const struct qp_traits *traits, const struct qp_tuned_winograd *p)
{
	return qp_divide_up(p->out_channels, traits->vector_bytes / 4);
}

static size_t weight_bytes(const struct qp_tuned_winograd *p)
{
	return (size_t)qp_divide_up(p->out_channels, QP_LINE_WORDS) * QP_PATCH_POINTS *
	       qp_divide_up(p->in_channels, 2) * QP_LINE_BYTES;
}

static double tile_cycles(const struct qp_traits *traits, const struct qp_tuned_winograd *p,
                          int patches, int vectors, double bytes_per_cycle)
{
	const double sums = patches * vectors, loads = patches + vectors;
	double pair = fmax(sums * traits->halves_cycles, loads * 0.55) + loads * 0.02;

	pair = fmax(pair, traits->dot_latency * 1.1);
	pair = fmax(pair, vectors * traits->vector_bytes / bytes_per_cycle);
	return sums ? QP_PATCH_POINTS * (qp_divide_up(p->in_channels, 2) * pair + sums / 2 + 2) : 0;
}

/* All vectors of some patches. */
static double pass_cycles(const struct qp_traits *traits, const struct qp_tuned_winograd *p,
                          int patches, double bytes_per_cycle)
{
	const int32_t vectors = vector_count(traits, p), full = vectors / p->vectors;

	return full * tile_cycles(traits, p, patches, p->vectors, bytes_per_cycle) +
	       tile_cycles(traits, p, patches, vectors % p->vectors, bytes_per_cycle);
}

static double layer_cycles(const struct qp_traits *traits, const struct qp_tuned_winograd *p)
{
	const int32_t patches = qp_patch_count(p), later = patches / p->patches - 1;
	const int32_t inputs = qp_point_bytes(p, traits->vector_bytes) / traits->vector_bytes;
	const double again = weight_bytes(p) <= QP_NEAR_CACHE_BYTES ? INFINITY
	                     : weight_bytes(p) <= KEPT_WEIGHT_BYTES ? KEPT_BYTES_PER_CYCLE
	                                                            : FETCHED_BYTES_PER_CYCLE;
	/* Room that does not fit the first cache goes to the second and back. */
	const double spilled =
		fmax(qp_winograd_room(p, traits->vector_bytes) - QP_NEAR_CACHE_BYTES, 0) /
		p->patches;

	return pass_cycles(traits, p, p->patches, FETCHED_BYTES_PER_CYCLE) +
	       later * pass_cycles(traits, p, p->patches, again) +
	       pass_cycles(traits, p, patches % p->patches, again) +
	       patches * (spilled / 64 + (inputs * INPUT_OPERATIONS +
	                                  vector_count(traits, p) * OUTPUT_OPERATIONS) *
	                                         traits->operation_cycles);
}

/* Gives all that does not depend on the layout, and returns the cycles. */
static double choose_tiles(const struct qp_step *step, const struct qp_traits *traits,
                           struct qp_tuned_winograd *best)
{
	const struct qp_window *w = &step->layer->conv.window;
	const int line = QP_LINE_BYTES / traits->vector_bytes;
	struct qp_tuned_winograd p = {
		.rows.count = w->out.height,
		.columns.count = w->out.width,
		.in_channels = w->in.channels,
		.out_channels = w->out.channels,
		.threads = qp_room_count(step->layer),
	};
	double least = INFINITY;

	for (p.vectors = line; p.vectors <= QP_MAX_TILE_VECTORS; p.vectors += line) {
		for (p.patches = 1; p.patches <= qp_min(qp_patch_count(&p), QP_MAX_TILE_PIXELS) &&
		                    p.vectors * (p.patches * traits->sum_registers + 1) <=
		                            traits->registers + 2 * (traits->operand_registers - 1);
		     p.patches++) {
			const double cycles = layer_cycles(traits, &p);

			if (cycles < least) {
				least = cycles;
				*best = p;
			}
		}
	}
	return least;
}

static double cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	const double units = (double)qp_step_tensor(step, QP_RESULT)->bytes / traits->vector_bytes;
	struct qp_tuned_winograd p;

	return choose_tiles(step, traits, &p) + units * qp_tail_cycles(step, traits);
}

static int32_t work_bytes(const struct qp_step *step, const struct qp_traits *traits)
{
	struct qp_tuned_winograd p;

	choose_tiles(step, traits, &p);
	return p.threads * qp_winograd_room(&p, traits->vector_bytes);
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);
	struct qp_tuned_winograd *p = call->parameters;

	choose_tiles(step, traits, p);
	p->rows = outer.rows;
	p->columns = outer.columns;
	call->weights.bytes = weight_bytes(p);
	call->shares =
		qp_min(p->threads, qp_divide_up(qp_patch_count(p), p->patches) *
	                                   qp_divide_up(vector_count(traits, p), p->vectors));
}

/* The weights from input channel k to output channel c, into every `stride`th half. */
static void transform(const struct qp_layer *layer, int32_t c, int32_t k, int16_t *to,
                      size_t stride)
{
	int32_t rows[TAPS][QP_PATCH_INPUTS] = { 0 };

	for (int tap = 0; tap < TAPS * TAPS; tap++)
		for (int x = 0; x < QP_PATCH_INPUTS; x++)
			rows[tap / TAPS][x] +=
				to_points[x][tap % TAPS] *
				(qp_conv_weight(layer, c, tap, k) - layer->conv.weight_zero);
	for (int y = 0; y < QP_PATCH_INPUTS; y++)
		for (int x = 0; x < QP_PATCH_INPUTS; x++, to += stride)
			*to = (int16_t)(to_points[y][0] * rows[0][x] +
			                to_points[y][1] * rows[1][x] +
			                to_points[y][2] * rows[2][x]);
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_winograd *p = call->parameters;
	const int32_t units = vector_count(traits, p), bytes = traits->vector_bytes;
	const size_t line = QP_LINE_BYTES / sizeof(int16_t);
	const size_t point = qp_divide_up(p->in_channels, 2) * line;
	int32_t *channels = qp_allocate(&step->memory, (size_t)units * bytes, sizeof(*channels));

	for (int32_t c = 0; c < p->out_channels; c++)
		for (int32_t k = 0; k < p->in_channels; k++)
			transform(step->layer, c, k,
			          (int16_t *)call->weights.data +
			                  c / QP_LINE_WORDS * point * QP_PATCH_POINTS +
			                  k / 2 * line + c % QP_LINE_WORDS * 2 + k % 2,
			          point);
	/* The four vectors of a unit have the same channels, so only the first has scales. */
	for (int32_t i = 0; i < units * bytes; i++) {
		const int32_t channel = i / bytes * (bytes / 4) + i % bytes;

		channels[i] = i % bytes < bytes / 4 && channel < p->out_channels ? channel : -1;
	}
	qp_describe_channels(step, p->out_channels, qp_convolved_channel);
	p->out = qp_plan_scales(step, traits, channels, units, &call->scales);
	p->tail = qp_plan_tail(step, traits, &p->out, &call->scales);
}

static bool suits_patches(struct qp_axis axis, int32_t outputs)
{
	return axis.kernel == TAPS && axis.stride == 1 && axis.dilation == 1 &&
	       outputs >= QP_PATCH_OUTPUTS;
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	const struct qp_window *w = &layers->conv.window;

	(void)traits;
	if (layers->kernel != QP_CONV || !qp_layer_has_type(graph, layers, QPLUG_INT8) ||
	    layers->conv.groups != 1 || w->batch != 1 || !suits_patches(w->y, w->out.height) ||
	    !suits_patches(w->x, w->out.width) ||
	    qp_min(w->in.channels, w->out.channels) < MIN_CHANNELS ||
	    qp_max(w->in.channels, w->out.channels) > MAX_CHANNELS ||
	    !qp_suits_tiles(layers, QP_LINE_BYTES) || !qp_prove_winograd(layers))
		return 0;
	return qp_match_tail(graph, layers, count);
}

static unsigned extensions(const struct qp_call *call)
{
	const struct qp_tuned_winograd *p = call->parameters;

	return qp_conv_extensions(&p->tail, false);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_winograd, QP_TUNED_WINOGRAD_FIELDS);

const struct qp_strategy qp_winograd_strategy = {
	.name = "winograd",
	.header = "conv/winograd.h",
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
