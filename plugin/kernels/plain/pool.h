/* Pooling of raw values, over windows cut to the part inside the input. */
#ifndef QP_PLAIN_POOL_H
#define QP_PLAIN_POOL_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

struct qp_pool {
	struct qp_window window;
	struct qp_range out;
};

#define QP_POOL_FIELDS(FIELD, TABLE) QP_WINDOW_FIELDS(FIELD) FIELD(out)

static inline struct qp_cost qp_pool_window_cost(struct qp_window w)
{
	return (struct qp_cost){ .operations_per_output =
		                         (double)qp_clamp(w.y.kernel, 0, w.in.height) *
		                         qp_clamp(w.x.kernel, 0, w.in.width) };
}

static inline struct qp_cost qp_pool_cost(const struct qp_pool *p)
{
	return qp_pool_window_cost(p->window);
}

/* Never empty. */
static inline struct qp_cut_window qp_pool_window(const struct qp_window *w, struct qp_place at)
{
	int32_t top = at.y * w->y.stride - w->y.pad, left = at.x * w->x.stride - w->x.pad;

	return (struct qp_cut_window){
		.top = qp_clamp(top, 0, w->in.height),
		.bottom = qp_clamp(top + w->y.kernel, 0, w->in.height),
		.left = qp_clamp(left, 0, w->in.width),
		.right = qp_clamp(left + w->x.kernel, 0, w->in.width),
	};
}

static inline int64_t qp_pool_sum_of(enum qp_type type, const struct qp_pool *p, const void *in,
                                     struct qp_place at)
{
	struct qp_cut_window cut = qp_pool_window(&p->window, at);
	int64_t sum = 0;

	for (at.y = cut.top; at.y < cut.bottom; at.y++)
		for (at.x = cut.left; at.x < cut.right; at.x++)
			sum += qp_load(type, in, qp_place_offset(p->window.in, at));
	return sum;
}

static inline int32_t qp_pool_sum(const struct qp_pool *p, const void *in, struct qp_place at)
{
	return (int32_t)qp_pool_sum_of(QP_INT8, p, in, at);
}

/* Ties round away from `origin`. */
static inline int32_t qp_pool_divide_from(int32_t origin, const struct qp_pool *p, int64_t sum,
                                          struct qp_place at)
{
	struct qp_cut_window cut = qp_pool_window(&p->window, at);
	int64_t count = (int64_t)(cut.bottom - cut.top) * (cut.right - cut.left);
	int64_t rest = sum - origin * count, half = rest < 0 ? -count / 2 : count / 2;

	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a window is never empty. */
	return qp_clamp(origin + (rest + half) / count, p->out.min, p->out.max);
}

static inline int8_t qp_pool_average(const struct qp_pool *p, int32_t sum, struct qp_place at)
{
	return (int8_t)qp_pool_divide_from(0, p, sum, at);
}

static inline void qp_average_pool_of(enum qp_type type, int32_t origin, const struct qp_pool *p,
                                      const void *in, void *out)
{
	struct qp_place at = { 0 };
	int32_t next = 0;

	do
		qp_store(type, out, next++,
		         qp_pool_divide_from(origin, p, qp_pool_sum_of(type, p, in, at), at));
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_max_pool_of(enum qp_type type, const struct qp_pool *p, const void *in,
                                  void *out)
{
	struct qp_place at = { 0 };
	int32_t next = 0;

	do {
		struct qp_cut_window cut = qp_pool_window(&p->window, at);
		struct qp_place from = at;
		int32_t largest = p->out.min;

		for (from.y = cut.top; from.y < cut.bottom; from.y++)
			for (from.x = cut.left; from.x < cut.right; from.x++)
				largest = qp_clamp(
					qp_load(type, in, qp_place_offset(p->window.in, from)),
					largest, p->out.max);
		qp_store(type, out, next++, largest);
	} while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_plain_average_pool(const struct qp_pool *p, const void *in, void *out)
{
	qp_average_pool_of(QP_INT8, 0, p, in, out);
}

static inline void qp_plain_average_pool_16(const struct qp_pool *p, const void *in, void *out)
{
	qp_average_pool_of(QP_INT16, 0, p, in, out);
}

/* On int8 that stands for uint8, so that ties round up. */
static inline void qp_plain_unsigned_average_pool(const struct qp_pool *p, const void *in,
                                                  void *out)
{
	qp_average_pool_of(QP_INT8, INT8_MIN, p, in, out);
}

static inline void qp_plain_max_pool(const struct qp_pool *p, const void *in, void *out)
{
	qp_max_pool_of(QP_INT8, p, in, out);
}

static inline void qp_plain_max_pool_16(const struct qp_pool *p, const void *in, void *out)
{
	qp_max_pool_of(QP_INT16, p, in, out);
}

#endif
