/* Convolutions and fully connected layers. A sum leaves out the bias. */
#ifndef QP_PLAIN_CONV_H
#define QP_PLAIN_CONV_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/*
 * Weights are [out][ky][kx][in / groups], or [ky][kx][out] for a depthwise convolution, whose
 * groups equal its input channels. Bias and rescales hold one entry for each output channel.
 * A fully connected layer is a 1x1 convolution over a picture one row high.
 */
struct qp_conv {
	struct qp_window window;
	int32_t groups;
	int32_t in_zero;
	struct qp_range out;
	const int8_t *weights;
	const int32_t *bias;
	const struct qp_rescale *rescales;
};

/* clang-format off */
#define QP_CONV_FIELDS(FIELD, TABLE) \
	QP_WINDOW_FIELDS(FIELD) FIELD(groups) FIELD(in_zero) FIELD(out) \
	TABLE(weights, qp_conv_weight_count(p)) \
	TABLE(bias, p->window.out.channels) \
	TABLE(rescales, p->window.out.channels)
/* clang-format on */

static inline uint64_t qp_conv_weight_count(const struct qp_conv *p)
{
	const struct qp_window *w = &p->window;

	return (uint64_t)w->out.channels * w->y.kernel * w->x.kernel * (w->in.channels / p->groups);
}

static inline struct qp_cost qp_conv_cost(const struct qp_conv *p)
{
	const struct qp_window *w = &p->window;
	const uint64_t weights = qp_conv_weight_count(p);

	return (struct qp_cost){ .weights = weights,
		                 .macs = weights * w->batch * w->out.height * w->out.width };
}

static inline struct qp_cost qp_transpose_conv_cost(const struct qp_conv *p)
{
	const struct qp_window *w = &p->window;
	const uint64_t weights = qp_conv_weight_count(p);

	return (struct qp_cost){
		.weights = weights,
		.macs = weights * w->batch * w->in.height * w->in.width,
		.operations_per_output = (1 + (double)w->y.kernel / w->y.stride) *
		                         (1 + (double)w->x.kernel / w->x.stride) * w->in.channels,
	};
}

/* The input index that an output's tap reads, or -1 if that is padding. */
static inline int32_t qp_tap_source(struct qp_axis axis, int32_t size, int32_t out, int32_t tap)
{
	int32_t index = out * axis.stride - axis.pad + tap * axis.dilation;

	return index >= 0 && index < size ? index : -1;
}

static inline int32_t qp_dot(int32_t sum, const int8_t *in, int32_t zero, const int8_t *weights,
                             int32_t count)
{
	for (int32_t i = 0; i < count; i++)
		sum = qp_wrapping_add(sum, (in[i] - zero) * weights[i]);
	return sum;
}

/* Adds up a window, whose tap t has `depth` weights at t * tap_stride. */
static inline int32_t qp_window_dot(const struct qp_conv *p, const int8_t *in, struct qp_place at,
                                    const int8_t *weights, int32_t tap_stride, int32_t depth)
{
	const struct qp_window *w = &p->window;
	struct qp_place from = { at.n, 0, 0, at.c / (w->out.channels / p->groups) * depth };
	int32_t sum = 0;

	for (int32_t ky = 0; ky < w->y.kernel; ky++) {
		from.y = qp_tap_source(w->y, w->in.height, at.y, ky);
		for (int32_t kx = 0; from.y >= 0 && kx < w->x.kernel; kx++) {
			from.x = qp_tap_source(w->x, w->in.width, at.x, kx);
			if (from.x >= 0)
				sum = qp_dot(sum, &in[qp_place_offset(w->in, from)], p->in_zero,
				             &weights[(ky * w->x.kernel + kx) * tap_stride], depth);
		}
	}
	return sum;
}

static inline int32_t qp_conv_sum(const struct qp_conv *p, const void *in, struct qp_place at)
{
	int32_t depth = p->window.in.channels / p->groups;
	int32_t first = at.c * p->window.y.kernel * p->window.x.kernel * depth;

	return qp_window_dot(p, in, at, &p->weights[first], depth, depth);
}

static inline int32_t qp_depthwise_sum(const struct qp_conv *p, const void *in, struct qp_place at)
{
	return qp_window_dot(p, in, at, &p->weights[at.c], p->window.out.channels, 1);
}

/* Here the window runs over the output: tap j of input i adds to output i * stride - pad + j. */
static inline int32_t qp_transpose_conv_sum(const struct qp_conv *p, const void *input,
                                            struct qp_place at)
{
	const struct qp_window *w = &p->window;
	const int8_t *in = input;
	int32_t y = at.y + w->y.pad, x = at.x + w->x.pad, depth = w->in.channels;
	int32_t sum = 0;

	for (int32_t ky = y % w->y.stride; ky < w->y.kernel && ky <= y; ky += w->y.stride) {
		for (int32_t kx = x % w->x.stride; kx < w->x.kernel && kx <= x; kx += w->x.stride) {
			struct qp_place from = { at.n, (y - ky) / w->y.stride,
				                 (x - kx) / w->x.stride, 0 };
			int32_t first = ((at.c * w->y.kernel + ky) * w->x.kernel + kx) * depth;

			if (from.y < w->in.height && from.x < w->in.width)
				sum = qp_dot(sum, &in[qp_place_offset(w->in, from)], p->in_zero,
				             &p->weights[first], depth);
		}
	}
	return sum;
}

static inline int8_t qp_conv_finish(const struct qp_conv *p, int32_t sum, int32_t channel)
{
	return qp_requantize(qp_wrapping_add(sum, p->bias[channel]), p->rescales[channel], p->out);
}

static inline void qp_convolve_with(const struct qp_conv *p, const void *in, int8_t *out,
                                    int32_t (*sum)(const struct qp_conv *, const void *,
                                                   struct qp_place))
{
	struct qp_place at = { 0 };

	do
		*out++ = qp_conv_finish(p, sum(p, in, at), at.c);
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
