/* Chooses how a depthwise convolution's rows are cut into units, and packs its weights to suit. */
#include <math.h>
#include <string.h>

#include "plugin/kernels/tuned/depthwise.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/strategies/conv/tail.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

/* Fetching a unit's weights and scales takes about as long as computing this many of its rows. */
#define FETCH_ROWS 2
#define MAX_FOLDED_ROWS 64
/* For the weights, sums and scales of a 3x3 kernel. */
#define WHOLE_UNIT_REGISTERS 30
/* Several pixels share their weights' vectors only up to this size. */
#define MAX_SPAN_BYTES 4096

/* A row of results is flat bytes, so pixels can share units and leave none part empty. */
static int32_t choose_span(const struct qp_traits *traits, const struct qp_tuned_depthwise *p)
{
	int32_t best = 1;
	double least = INFINITY;

	for (int32_t pixels = 1; pixels <= p->columns.count && pixels <= traits->vector_bytes &&
	                         pixels * p->columns.out_stride <= MAX_SPAN_BYTES;
	     pixels++) {
		double rows =
			(double)qp_divide_up(p->columns.count, pixels) * p->rows.count + FETCH_ROWS;
		double cost =
			rows * qp_divide_up(pixels * p->columns.out_stride, traits->vector_bytes);

		if (cost < least) {
			least = cost;
			best = pixels;
		}
	}
	return best;
}

/* The furthest that a half's taps lie from its first, if a unit holds whole pixels. */
static int64_t gathered_reach(const struct qp_traits *traits, const struct qp_tuned_depthwise *p)
{
	const int32_t channels = p->columns.out_stride, half = traits->vector_bytes / 2;
	const int32_t next_pixels = (half - 1) / channels + (half % channels != 0);

	return half + next_pixels * ((int64_t)p->columns.in_stride - channels) +
	       (qp_min(p->tap_columns.count, 4) - INT64_C(1)) * p->tap_columns.in_stride;
}

static void choose_columns(const struct qp_traits *traits, const struct qp_window *w,
                           struct qp_tuned_depthwise *p)
{
	const int32_t channels = w->in.channels, pixels = traits->vector_bytes / channels;

	p->columns.out_stride = channels;
	p->span_pixels = 1;
	/* Where units would be part empty, only a stride makes gathering worth that. */
	if (traits->permutes && pixels > 0 && p->columns.count > 1 &&
	    (w->x.stride > 1 || pixels * channels == traits->vector_bytes) &&
	    gathered_reach(traits, p) <= 2 * traits->vector_bytes &&
	    p->tap_columns.in_stride < traits->vector_bytes) {
		p->span_pixels = qp_min(pixels, p->columns.count);
		p->gathers = true;
	} else if (w->x.stride == 1) {
		p->span_pixels = choose_span(traits, p);
	} else if (!traits->permutes && w->x.stride == 2 && channels % 8 == 0 &&
	           pixels * channels == traits->vector_bytes && pixels > 1) {
		p->span_pixels = qp_min(pixels, p->columns.count);
		p->run_bytes = channels;
	} else if (traits->permutes && channels > traits->vector_bytes) {
		p->span_pixels = choose_span(traits, p);
		p->skip = p->span_pixels > 1 ? p->columns.in_stride - channels : 0;
	}
}

/* A tile reads its weights once for all its rows, so a single row is folded into several. */
static void fold_row(struct qp_tuned_depthwise *p)
{
	const int32_t width = p->columns.count, channels = p->columns.out_stride;
	int32_t best = width;
	double least = INFINITY;

	for (int32_t rows = 1; rows <= width && rows <= MAX_FOLDED_ROWS; rows++) {
		const double cost = (double)qp_divide_up(width / rows, p->span_pixels) *
		                    (rows + qp_divide_up(rows, QP_MAX_TILE_ROWS));

		if (width % rows == 0 && width / rows >= p->span_pixels && cost < least) {
			least = cost;
			best = width / rows;
		}
	}
	p->rows = (struct qp_loop){ width / best, best < width ? best * p->columns.in_stride : 0,
		                    best * channels };
	p->columns.count = best;
}

/* A taller tile zips each input row for more output rows, but the last may repeat some. */
static int32_t choose_tile_rows(const struct qp_traits *traits, const struct qp_tuned_depthwise *p)
{
	const int32_t taps = p->tap_rows.count, words = qp_divide_up(p->tap_columns.count, 4);
	int32_t best = 1;
	double least = INFINITY;

	for (int32_t rows = 1; rows <= p->rows.count && rows <= QP_MAX_TILE_ROWS &&
	                       2.0 * rows * taps * words <= traits->unrolled_dots;
	     rows++) {
		double cost = qp_divide_up(p->rows.count, rows) *
		              (words * ((rows - 1.0) * p->stride + taps + 2.0 * rows * taps) +
		               2 * rows + taps);

		if (cost < least) {
			least = cost;
			best = rows;
		}
	}
	return best;
}

static int32_t unit_count(const struct qp_traits *traits, const struct qp_tuned_depthwise *p)
{
	return qp_divide_up(p->span_pixels * p->columns.out_stride, traits->vector_bytes);
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	struct qp_tuned_depthwise *p = call->parameters;
	const int32_t units = unit_count(traits, p);
	const int32_t bytes = traits->vector_bytes, span = p->span_pixels * p->columns.out_stride;
	const int32_t taps = p->tap_columns.count, words = qp_divide_up(taps, 4);
	const size_t half_iterations = (size_t)p->tap_rows.count * words;
	int32_t *channels = qp_allocate(&step->memory, (size_t)units * bytes, sizeof(*channels));

	memset(call->weights.data, p->weight_zero, call->weights.bytes);
	for (int32_t unit = 0; unit < units; unit++) {
		const int32_t start = qp_piece_start(unit, bytes, span);

		for (int32_t byte = 0; byte < bytes; byte++) {
			const int vector = p->gathers ? byte / (bytes / 4) : byte % 16 / 4;
			const int word = p->gathers ? byte % (bytes / 4) : byte / 16 * 4 + byte % 4;
			const int32_t channel = (start + byte) % p->columns.out_stride;
			const size_t first = (unit * 2 + vector / 2) * half_iterations;

			channels[unit * bytes + vector * bytes / 4 + word] = channel;
			for (int32_t tap = 0; tap < p->tap_rows.count * taps; tap++) {
				const int32_t x = tap % taps;
				const size_t iteration =
					first + (size_t)(tap / taps) * words + x / 4;

				qp_weights_set(&call->weights, traits, 2 * iteration + vector % 2,
				               4 * word + x % 4,
				               qp_conv_weight(step->layer, channel, tap, 0),
				               step->layer->conv.weight_zero);
			}
		}
	}
	qp_describe_channels(step, step->layer->conv.window.out.channels, qp_convolved_channel);
	p->out = qp_plan_scales(step, traits, channels, units, &call->scales);
	p->tail = qp_plan_tail(step, traits, &p->out, &call->scales);
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_window *w = &step->layer->conv.window;
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);
	struct qp_tuned_depthwise *p = call->parameters;

	*p = (struct qp_tuned_depthwise){
		.images = outer.images,
		.rows = outer.rows,
		.columns = outer.columns,
		.tap_rows = outer.tap_rows,
		.tap_columns = outer.tap_columns,
		.tile_rows = 1,
		.stride = 1,
		.pass_halves = 1,
		.weight_zero = qp_weight_zero(traits, &step->layer->conv),
	};
	choose_columns(traits, w, p);
	if (w->y.kernel == 1 && p->rows.count == 1)
		fold_row(p);
	if (w->y.kernel == 1) {
		p->tap_rows.in_stride = p->rows.in_stride;
		p->tile_rows = choose_tile_rows(traits, p);
	} else if (w->y.dilation == 1 && w->y.stride <= w->y.kernel) {
		p->stride = w->y.stride;
		p->tile_rows = choose_tile_rows(traits, p);
	}
	/* With a stride, few rows of sums are open at once, and loads are what a tile waits for. */
	if (p->stride > 1 && traits->registers >= WHOLE_UNIT_REGISTERS && w->y.kernel <= 3 &&
	    w->x.kernel <= 4 && !p->weight_zero)
		p->pass_halves = 2;
	call->weights.bytes = qp_weight_bytes(traits) * QP_UNIT_VECTORS * unit_count(traits, p) *
	                      p->tap_rows.count * qp_divide_up(p->tap_columns.count, 4);
	call->shares = qp_divide_up(p->columns.count, p->span_pixels) *
	               qp_divide_up(p->rows.count, p->tile_rows);
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)traits;
	if (layers->kernel != QP_DEPTHWISE || !qp_layer_has_type(graph, layers, QPLUG_INT8) ||
	    !qp_suits_tiles(layers, MAX_SPAN_BYTES))
		return 0;
	return qp_match_tail(graph, layers, count);
}

static unsigned extensions(const struct qp_call *call)
{
	const struct qp_tuned_depthwise *p = call->parameters;

	return qp_conv_extensions(&p->tail, p->gathers);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_depthwise, QP_TUNED_DEPTHWISE_FIELDS);

const struct qp_strategy qp_depthwise_strategy = {
	.name = "depthwise",
	.header = "depthwise.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.pack = pack,
	.allows_gaps = qp_conv_allows_gaps,
	.extensions = extensions,
	.padding = qp_conv_padding,
};
