/*
 * Convolutions and pools of float32. A sum starts at +0 and takes one rounded product at a time, in
 * the order in which the input lies in memory. It skips padding, and its bias comes last.
 */
#ifndef QP_PLAIN_REAL_WINDOW_H
#define QP_PLAIN_REAL_WINDOW_H

#include "plugin/kernels/plain/conv.h"
#include "plugin/kernels/plain/pool.h"
#include "plugin/kernels/plain/real.h"

/* Laid out as struct qp_conv. Results are clamped between the bounds, which NaN passes. */
struct QP_UNPADDED qp_real_conv {
	struct qp_window window;
	int32_t groups;
	float min, max;
	const float *weights, *bias;
};

/* clang-format off */
#define QP_REAL_CONV_FIELDS(FIELD, TABLE) \
	QP_WINDOW_FIELDS(FIELD) FIELD(groups) FIELD(min) FIELD(max) \
	TABLE(weights, qp_filter_size(p->window, p->groups)) \
	TABLE(bias, p->window.out.channels)
/* clang-format on */

struct qp_real_pool {
	struct qp_window window;
	float min, max;
};

#define QP_REAL_POOL_FIELDS(FIELD, TABLE) QP_WINDOW_FIELDS(FIELD) FIELD(min) FIELD(max)

static inline struct qp_cost qp_real_conv_cost(const struct qp_real_conv *p)
{
	return qp_filter_cost(p->window, p->groups);
}

static inline struct qp_cost qp_real_transpose_conv_cost(const struct qp_real_conv *p)
{
	return qp_transposed_filter_cost(p->window);
}

static inline struct qp_cost qp_real_pool_cost(const struct qp_real_pool *p)
{
	return qp_pool_window_cost(p->window);
}

/* Adds to `sum` the products of `count` inputs, from element `first` on, and as many weights. */
static inline float qp_real_dot(float sum, const void *in, int32_t first, const float *weights,
                                int32_t count)
{
	for (int32_t i = 0; i < count; i++)
		sum += qp_load_f32(in, first + i) * weights[i];
	return sum;
}

/* Adds up a window, whose tap t has `depth` weights at t * tap_stride. */
static inline float qp_real_window_dot(const struct qp_real_conv *p, const void *in,
                                       struct qp_place at, const float *weights, int32_t tap_stride,
                                       int32_t depth)
{
	const struct qp_window *w = &p->window;
	struct qp_place from = { at.n, 0, 0, at.c / (w->out.channels / p->groups) * depth };
	float sum = 0;

	for (int32_t ky = 0; ky < w->y.kernel; ky++) {
		from.y = qp_tap_source(w->y, w->in.height, at.y, ky);
		for (int32_t kx = 0; from.y >= 0 && kx < w->x.kernel; kx++) {
			from.x = qp_tap_source(w->x, w->in.width, at.x, kx);
			if (from.x >= 0)
				sum = qp_real_dot(sum, in, qp_place_offset(w->in, from),
				                  &weights[(ky * w->x.kernel + kx) * tap_stride],
				                  depth);
		}
	}
	return sum;
}

static inline float qp_real_conv_sum(const struct qp_real_conv *p, const void *in,
                                     struct qp_place at)
{
	const int32_t depth = p->window.in.channels / p->groups;
	const int32_t first = at.c * p->window.y.kernel * p->window.x.kernel * depth;

	return qp_real_window_dot(p, in, at, &p->weights[first], depth, depth);
}

static inline float qp_real_depthwise_sum(const struct qp_real_conv *p, const void *in,
                                          struct qp_place at)
{
	return qp_real_window_dot(p, in, at, &p->weights[at.c], p->window.out.channels, 1);
}

static inline float qp_real_transpose_conv_sum(const struct qp_real_conv *p, const void *in,
                                               struct qp_place at)
{
	const struct qp_window *w = &p->window;
	const struct qp_cut_window cut = qp_transposed_sources(w, at);
	const int32_t depth = w->in.channels;
	struct qp_place from = { at.n, 0, 0, 0 };
	float sum = 0;

	for (from.y = cut.top; from.y < cut.bottom; from.y++)
		for (from.x = cut.left; from.x < cut.right; from.x++)
			sum = qp_real_dot(sum, in, qp_place_offset(w->in, from),
			                  &p->weights[qp_transposed_tap(w, from, at)], depth);
	return sum;
}

static inline void qp_real_convolve_with(const struct qp_real_conv *p, const void *in, void *out,
                                         float (*sum)(const struct qp_real_conv *, const void *,
                                                      struct qp_place))
{
	struct qp_place at = { 0 };
	int32_t next = 0;

	do
		qp_store_real(out, next++,
		              qp_clamp_real(sum(p, in, at) + p->bias[at.c], p->min, p->max));
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_plain_real_conv(const struct qp_real_conv *p, const void *in, void *out)
{
	qp_real_convolve_with(p, in, out, qp_real_conv_sum);
}

static inline void qp_plain_real_depthwise(const struct qp_real_conv *p, const void *in, void *out)
{
	qp_real_convolve_with(p, in, out, qp_real_depthwise_sum);
}

static inline void qp_plain_real_transpose_conv(const struct qp_real_conv *p, const void *in,
                                                void *out)
{
	qp_real_convolve_with(p, in, out, qp_real_transpose_conv_sum);
}

enum qp_pooling {
	QP_MEAN_OF_CELLS,
	QP_ROOT_MEAN_SQUARE,
	/* It passes over NaN, and keeps the first of two zeros. */
	QP_LARGEST_CELL,
};

static inline float qp_real_pool_one(enum qp_pooling pooling, const struct qp_window *w,
                                     const void *in, struct qp_place at)
{
	const struct qp_cut_window cut = qp_pool_window(w, at);
	const float count = (float)((cut.bottom - cut.top) * (cut.right - cut.left));
	float sum = 0, largest = -__FLT_MAX__;

	for (at.y = cut.top; at.y < cut.bottom; at.y++) {
		for (at.x = cut.left; at.x < cut.right; at.x++) {
			const float x = qp_load_f32(in, qp_place_offset(w->in, at));

			sum += pooling == QP_MEAN_OF_CELLS ? x : x * x;
			largest = largest < x ? x : largest;
		}
	}
	if (pooling == QP_LARGEST_CELL)
		return largest;
	return pooling == QP_MEAN_OF_CELLS ? sum / count : qp_sqrt(sum / count);
}

static inline void qp_real_pool_with(enum qp_pooling pooling, const struct qp_real_pool *p,
                                     const void *in, void *out)
{
	struct qp_place at = { 0 };
	int32_t next = 0;

	do
		qp_store_real(out, next++,
		              qp_clamp_real(qp_real_pool_one(pooling, &p->window, in, at), p->min,
		                            p->max));
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_plain_real_average_pool(const struct qp_real_pool *p, const void *in,
                                              void *out)
{
	qp_real_pool_with(QP_MEAN_OF_CELLS, p, in, out);
}

static inline void qp_plain_real_l2_pool(const struct qp_real_pool *p, const void *in, void *out)
{
	qp_real_pool_with(QP_ROOT_MEAN_SQUARE, p, in, out);
}

static inline void qp_plain_real_max_pool(const struct qp_real_pool *p, const void *in, void *out)
{
	qp_real_pool_with(QP_LARGEST_CELL, p, in, out);
}

#endif
