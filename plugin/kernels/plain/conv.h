/* Convolutions and fully connected layers. A sum leaves out the bias. */
#ifndef QP_PLAIN_CONV_H
#define QP_PLAIN_CONV_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/*
 * Weights are [out][ky][kx][in / groups], or [ky][kx][out] for a depthwise convolution, whose
 * groups equal its input channels. Bias and rescales hold one entry for each output channel.
 * A fully connected layer is a 1x1 convolution over a picture one row high.
 *
 * The input is int8 or int16, and the output either of those or int32. Sums have 32 bits and wrap,
 * unless there is a `wide_bias`: then they have 64, `bias` is NULL, and qp_requantize_wide()
 * applies.
 */
struct QP_UNPADDED qp_conv {
	struct qp_window window;
	int32_t groups;
	int32_t in_zero;
	struct qp_range out;
	int32_t weight_zero;
	enum qp_type in_type, out_type;
	const int8_t *weights;
	const int32_t *bias;
	const struct qp_rescale *rescales;
	const int64_t *wide_bias;
};

/* clang-format off */
#define QP_CONV_FIELDS(FIELD, TABLE) \
	QP_WINDOW_FIELDS(FIELD) FIELD(groups) FIELD(in_zero) FIELD(out) \
	FIELD(weight_zero) FIELD(in_type) FIELD(out_type) \
	TABLE(weights, qp_conv_weight_count(p)) \
	TABLE(bias, p->window.out.channels) \
	TABLE(rescales, p->window.out.channels) \
	TABLE(wide_bias, p->window.out.channels)
/* clang-format on */

static inline uint64_t qp_filter_size(struct qp_window w, int32_t groups)
{
	return (uint64_t)w.out.channels * w.y.kernel * w.x.kernel * (w.in.channels / groups);
}

static inline struct qp_cost qp_filter_cost(struct qp_window w, int32_t groups)
{
	const uint64_t weights = qp_filter_size(w, groups);

	return (struct qp_cost){ .weights = weights,
		                 .macs = weights * w.batch * w.out.height * w.out.width };
}

static inline struct qp_cost qp_transposed_filter_cost(struct qp_window w)
{
	const uint64_t weights = qp_filter_size(w, 1);

	return (struct qp_cost){
		.weights = weights,
		.macs = weights * w.batch * w.in.height * w.in.width,
		.operations_per_output = (1 + (double)w.y.kernel / w.y.stride) *
		                         (1 + (double)w.x.kernel / w.x.stride) * w.in.channels,
	};
}

static inline uint64_t qp_conv_weight_count(const struct qp_conv *p)
{
	return qp_filter_size(p->window, p->groups);
}

static inline struct qp_cost qp_conv_cost(const struct qp_conv *p)
{
	return qp_filter_cost(p->window, p->groups);
}

static inline struct qp_cost qp_transpose_conv_cost(const struct qp_conv *p)
{
	return qp_transposed_filter_cost(p->window);
}

/* The input index that an output's tap reads, or -1 if that is padding. */
static inline int32_t qp_tap_source(struct qp_axis axis, int32_t size, int32_t out, int32_t tap)
{
	int32_t index = out * axis.stride - axis.pad + tap * axis.dilation;

	return index >= 0 && index < size ? index : -1;
}

/* `count` inputs, from element `first` on, times as many weights. */
static inline int64_t qp_dot(const struct qp_conv *p, const void *in, int32_t first,
                             const int8_t *weights, int32_t count)
{
	int64_t wide = 0;
	int32_t sum = 0;

	if (p->in_type == QP_INT16) {
		for (int32_t i = 0; i < count; i++)
			wide += (qp_load(QP_INT16, in, first + i) - p->in_zero) * weights[i];
		return wide;
	}
	for (int32_t i = 0; i < count; i++)
		sum = qp_wrapping_add(sum, (((const int8_t *)in)[first + i] - p->in_zero) *
		                                   (weights[i] - p->weight_zero));
	return sum;
}

/* Adds up a window, whose tap t has `depth` weights at t * tap_stride. */
static inline int64_t qp_window_dot(const struct qp_conv *p, const void *in, struct qp_place at,
                                    const int8_t *weights, int32_t tap_stride, int32_t depth)
{
	const struct qp_window *w = &p->window;
	struct qp_place from = { at.n, 0, 0, at.c / (w->out.channels / p->groups) * depth };
	int64_t sum = 0;

	for (int32_t ky = 0; ky < w->y.kernel; ky++) {
		from.y = qp_tap_source(w->y, w->in.height, at.y, ky);
		for (int32_t kx = 0; from.y >= 0 && kx < w->x.kernel; kx++) {
			from.x = qp_tap_source(w->x, w->in.width, at.x, kx);
			if (from.x >= 0)
				sum += qp_dot(p, in, qp_place_offset(w->in, from),
				              &weights[(ky * w->x.kernel + kx) * tap_stride],
				              depth);
		}
	}
	return sum;
}

static inline int64_t qp_conv_sum(const struct qp_conv *p, const void *in, struct qp_place at)
{
	int32_t depth = p->window.in.channels / p->groups;
	int32_t first = at.c * p->window.y.kernel * p->window.x.kernel * depth;

	return qp_window_dot(p, in, at, &p->weights[first], depth, depth);
}

static inline int64_t qp_depthwise_sum(const struct qp_conv *p, const void *in, struct qp_place at)
{
	return qp_window_dot(p, in, at, &p->weights[at.c], p->window.out.channels, 1);
}

/*
 * The input pixels that add to an output of a transposed convolution. There the window runs over
 * the output: tap j of input i adds to output i * stride - pad + j.
 */
static inline struct qp_cut_window qp_transposed_sources(const struct qp_window *w,
                                                         struct qp_place at)
{
	const int32_t y = at.y + w->y.pad, x = at.x + w->x.pad;

	return (struct qp_cut_window){
		.top = y < w->y.kernel ? 0 : (y - w->y.kernel) / w->y.stride + 1,
		.bottom = qp_clamp(y / w->y.stride + 1, 0, w->in.height),
		.left = x < w->x.kernel ? 0 : (x - w->x.kernel) / w->x.stride + 1,
		.right = qp_clamp(x / w->x.stride + 1, 0, w->in.width),
	};
}

/* Where the weights start by which one of those pixels adds to it. */
static inline int32_t qp_transposed_tap(const struct qp_window *w, struct qp_place from,
                                        struct qp_place at)
{
	const int32_t ky = at.y + w->y.pad - from.y * w->y.stride;
	const int32_t kx = at.x + w->x.pad - from.x * w->x.stride;

	return ((at.c * w->y.kernel + ky) * w->x.kernel + kx) * w->in.channels;
}

static inline int64_t qp_transpose_conv_sum(const struct qp_conv *p, const void *in,
                                            struct qp_place at)
{
	const struct qp_window *w = &p->window;
	const struct qp_cut_window cut = qp_transposed_sources(w, at);
	struct qp_place from = { at.n, 0, 0, 0 };
	int64_t sum = 0;

	for (from.y = cut.top; from.y < cut.bottom; from.y++)
		for (from.x = cut.left; from.x < cut.right; from.x++)
			sum += qp_dot(p, in, qp_place_offset(w->in, from),
			              &p->weights[qp_transposed_tap(w, from, at)], w->in.channels);
	return sum;
}

static inline int32_t qp_conv_finish(const struct qp_conv *p, int64_t sum, int32_t channel)
{
	if (p->wide_bias)
		return qp_requantize_wide(
			(int64_t)((uint64_t)sum + (uint64_t)p->wide_bias[channel]),
			p->rescales[channel], p->out);
	return qp_requantize((int32_t)(sum + p->bias[channel]), p->rescales[channel], p->out);
}

static inline void qp_convolve_with(const struct qp_conv *p, const void *in, void *out,
                                    int64_t (*sum)(const struct qp_conv *, const void *,
                                                   struct qp_place))
{
	struct qp_place at = { 0 };
	int32_t next = 0;

	do
		qp_store(p->out_type, out, next++, qp_conv_finish(p, sum(p, in, at), at.c));
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_plain_conv(const struct qp_conv *p, const void *in, void *out)
{
	qp_convolve_with(p, in, out, qp_conv_sum);
}

static inline void qp_plain_depthwise(const struct qp_conv *p, const void *in, void *out)
{
	qp_convolve_with(p, in, out, qp_depthwise_sum);
}

static inline void qp_plain_transpose_conv(const struct qp_conv *p, const void *in, void *out)
{
	qp_convolve_with(p, in, out, qp_transpose_conv_sum);
}

#endif
