/* Plans a convolution to int16 or int32, and packs its weights and scales. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/kernels/tuned/wide.h"
#include "plugin/pack/fused/loops.h"
#include "plugin/pack/fused/strategies/weights.h"
#include "plugin/pack/passes/window.h"

/* A channel's weights: their sum, and the sum of their sizes. */
struct totals {
	int64_t sum, size;
};

/* The result is (sum * multiplier + addend) >> (32 + shift). */
struct long_scale {
	int64_t multiplier;
	uint64_t addend;
	int32_t shift;
};

static int32_t group_depth(const struct qp_conv *conv)
{
	return conv->window.in.channels / conv->groups;
}

static struct totals totals_of(const struct qp_layer *layer, int32_t c)
{
	const struct qp_window *w = &layer->conv.window;
	struct totals totals = { 0 };

	for (int32_t tap = 0; tap < w->y.kernel * w->x.kernel; tap++) {
		for (int32_t k = 0; k < group_depth(&layer->conv); k++) {
			const int32_t weight =
				qp_conv_weight(layer, c, tap, k) - layer->conv.weight_zero;

			totals.sum += weight;
			totals.size += abs(weight);
		}
	}
	return totals;
}

/* As qp_requantize_wide(), but scaled up until the shift is a word or more. */
static struct long_scale long_scale_of(const struct qp_conv *conv, int32_t c)
{
	const struct qp_rescale rescale = conv->rescales[c];
	const int32_t shift = qp_clamp(15 - rescale.exponent, 1, 46), up = qp_max(32 - shift, 0);
	const int64_t multiplier =
		(int64_t)qp_clamp((rescale.multiplier + (INT64_C(1) << 15)) >> 16, 0, INT16_MAX)
		<< up;

	return (struct long_scale){ multiplier,
		                    (uint64_t)conv->wide_bias[c] * (uint64_t)multiplier +
		                            (UINT64_C(1) << (shift + up - 1)),
		                    shift + up - 32 };
}

/* Whether neither the sums of bytes nor the scaled result can overflow. */
static bool long_sums_fit(const struct qp_layer *layer)
{
	const struct qp_conv *conv = &layer->conv;

	for (int32_t c = 0; c < conv->window.out.channels; c++) {
		const double size = (double)totals_of(layer, c).size;
		const int64_t multiplier = long_scale_of(conv, c).multiplier;

		if (size > INT32_MAX / UINT8_MAX || multiplier > INT32_MAX ||
		    (fabs((double)conv->wide_bias[c]) - size * INT16_MIN) * (double)multiplier >
		            0x1p62)
			return false;
	}
	return true;
}

/* Whether sums of bytes stay clear of where a shift to the left saturates, which int32 would show.
 */
static bool whole_sums_fit(const struct qp_layer *layer)
{
	const struct qp_conv *conv = &layer->conv;

	for (int32_t c = 0; c < conv->window.out.channels; c++)
		if (conv->rescales[c].exponent > 1 ||
		    llabs(conv->bias[c]) + totals_of(layer, c).size * UINT8_MAX >= 1 << 30)
			return false;
	return !conv->out.zero;
}

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	const struct qp_conv *conv = &layers->conv;

	(void)graph;
	(void)count;
	(void)traits;
	if ((!qp_is_convolution(layers) && layers->kernel != QP_FULLY_CONNECTED) ||
	    conv->out_type == QP_INT8 || !qp_suits_tiles(layers, 256.0 * conv->groups))
		return 0;
	if (conv->in_type == QP_INT8)
		return !conv->wide_bias && (conv->out_type == QP_INT16 || whole_sums_fit(layers));
	/* A border repeats one byte. */
	return conv->out_type == QP_INT16 && !conv->in_zero && !conv->weight_zero &&
	       (!conv->wide_bias || long_sums_fit(layers));
}

/* The input elements that a tap reads in one run. Taps that follow on in memory are one. */
static int32_t run_of(const struct qp_conv *conv, const struct qp_tuned_wide *p)
{
	return group_depth(conv) * conv->window.x.kernel / p->tap_columns.count;
}

/* As many sums as the registers hold, cut evenly. */
static void choose_tile(const struct qp_traits *traits, struct qp_tuned_wide *p)
{
	const int32_t vectors = qp_divide_up(p->channels, traits->vector_bytes / 4);
	const int32_t sums = traits->registers * 4 / 5 / traits->sum_registers / (1 + p->overflows);
	const int32_t widest = qp_clamp(sums / qp_min(p->columns.count, 4), 1, QP_MAX_TILE_VECTORS);

	p->panels = qp_divide_up(vectors, widest);
	p->vectors = qp_divide_up(vectors, p->panels);
	p->pixels = qp_divide_up(
		p->columns.count,
		qp_divide_up(p->columns.count, qp_min(sums / p->vectors, QP_MAX_TILE_PIXELS)));
}

static size_t vector_bytes(const struct qp_traits *traits, const struct qp_tuned_wide *p)
{
	return p->input == QP_FOUR_BYTES ? qp_weight_bytes(traits) : (size_t)traits->vector_bytes;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_conv *conv = &step->layer->conv;
	const struct qp_window *w = &conv->window;
	const struct qp_window_loops outer = qp_plan_window_loops(step, call);
	const int32_t in_bytes = conv->in_type == QP_INT16 ? 2 : 1;
	const int32_t out_bytes = conv->out_type == QP_INT16 ? 2 : 4;
	const bool depthwise = in_bytes == 2 && conv->groups > 1 &&
	                       conv->groups == w->in.channels && conv->groups == w->out.channels;
	const int32_t groups = depthwise ? 1 : conv->groups, channels = w->out.channels / groups;
	struct qp_tuned_wide *p = call->parameters;

	*p = (struct qp_tuned_wide){
		.input = depthwise       ? QP_OWN_HALF
		         : in_bytes == 2 ? QP_TWO_HALVES
		                         : QP_FOUR_BYTES,
		.images = outer.images,
		.rows = outer.rows,
		.columns = outer.columns,
		.groups = { groups, group_depth(conv) * in_bytes, out_bytes * channels },
		.tap_rows = outer.tap_rows,
		.tap_columns =
			qp_joins_taps(conv) ? (struct qp_loop){ .count = 1 } : outer.tap_columns,
		.channels = channels,
		.long_sums = conv->wide_bias != NULL,
		.weight_zero = qp_weight_zero(traits, conv),
		.out_bytes = out_bytes,
		.out = conv->out,
	};
	p->depth = qp_divide_up(run_of(conv, p) * in_bytes, 4);
	for (int32_t c = 0; c < w->out.channels; c++) {
		p->overflows |= p->long_sums && totals_of(step->layer, c).size > UINT16_MAX;
		p->shifts_left |= conv->rescales[c].exponent > 0;
	}
	choose_tile(traits, p);
	call->weights.bytes = vector_bytes(traits, p) * groups * p->panels * p->tap_rows.count *
	                      p->tap_columns.count * p->depth * p->vectors;
	call->shares = groups * p->panels * p->images.count * p->rows.count;
}

/* Puts a channel's weights into one word of every `p->vectors`th vector from `first` on. */
static void pack_weights(const struct qp_layer *layer, const struct qp_traits *traits,
                         struct qp_call *call, int32_t c, size_t first, int word)
{
	const struct qp_tuned_wide *p = call->parameters;
	const int32_t depth = group_depth(&layer->conv), run = run_of(&layer->conv, p);
	const int per_word = p->input == QP_FOUR_BYTES ? 4 : 2;

	for (int32_t i = 0; i < p->tap_rows.count * p->tap_columns.count * run; i++) {
		const int32_t k = i % run, weight = qp_conv_weight(layer, c, i / depth, i % depth);
		const size_t vector =
			first + ((size_t)(i / run) * p->depth + k / per_word) * p->vectors;

		if (p->input == QP_FOUR_BYTES)
			qp_weights_set(&call->weights, traits, vector, 4 * word + k % 4, weight,
			               layer->conv.weight_zero);
		else
			((int16_t *)call->weights
			         .data)[vector * traits->vector_bytes / 2 + 2 * word + k % 2] =
				(int16_t)weight;
	}
}

static void pack_scales(const struct qp_layer *layer, const struct qp_traits *traits, int32_t c,
                        int32_t *fields, int word)
{
	const struct qp_conv *conv = &layer->conv;
	const int words = traits->vector_bytes / 4;

	if (conv->wide_bias) {
		const struct long_scale scale = long_scale_of(conv, c);

		fields[QP_WIDE_MULTIPLIER * words + word] = (int32_t)scale.multiplier;
		fields[QP_WIDE_SHIFT * words + word] = scale.shift;
		memcpy(&fields[(QP_WIDE_BIAS + word % 2) * words + word / 2 * 2], &scale.addend,
		       sizeof(scale.addend));
		return;
	}
	const struct qp_rescale rescale = qp_tuned_rescale(conv->rescales[c]);
	const int32_t zero = conv->in_type == QP_INT16 ? 0 : conv->in_zero + traits->xor_mask;

	fields[QP_WIDE_MULTIPLIER * words + word] = rescale.multiplier;
	fields[QP_WIDE_SHIFT * words + word] = -rescale.exponent;
	fields[QP_WIDE_BIAS * words + word] =
		(int32_t)(uint32_t)(conv->bias[c] - zero * totals_of(layer, c).sum);
}

static void pack(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_tuned_wide *p = call->parameters;
	const int32_t words = traits->vector_bytes / 4, per_group = p->panels * p->vectors;
	const size_t iterations = (size_t)p->tap_rows.count * p->tap_columns.count * p->depth;

	memset(call->weights.data, p->weight_zero, call->weights.bytes);
	call->scales.bytes =
		(size_t)p->groups.count * per_group * QP_WIDE_FIELDS * traits->vector_bytes;
	call->scales.data = qp_allocate(&step->memory, call->scales.bytes, 1);
	for (int32_t v = 0; v < p->groups.count * per_group; v++) {
		const int32_t first =
			v / per_group * p->channels + qp_wide_channel(p, v % per_group, words);

		for (int word = 0; word < qp_min(words, p->channels); word++) {
			pack_weights(step->layer, traits, call, first + word,
			             (v - v % p->vectors) * iterations + v % p->vectors, word);
			pack_scales(step->layer, traits, first + word,
			            (int32_t *)call->scales.data +
			                    (size_t)v * QP_WIDE_FIELDS * words,
			            word);
		}
	}
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_wide, QP_TUNED_WIDE_FIELDS);

const struct qp_strategy qp_wide_strategy = {
	.name = "wide",
	.header = "wide.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.pack = pack,
	.allows_gaps = qp_window_allows_gaps,
	.padding = qp_conv_padding,
};
