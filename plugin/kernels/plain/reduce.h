/* Kernels that reduce whole axes. */
#ifndef QP_PLAIN_REDUCE_H
#define QP_PLAIN_REDUCE_H

#include "plugin/kernels/plain/combine.h"

/* Sums the axes whose bit is set in `reduced`. For a mean, the rescale divides too. */
struct qp_mean {
	int32_t shape[QP_MAX_RANK];
	uint32_t reduced;
	int32_t in_zero, out_zero;
	struct qp_rescale rescale;
};

#define QP_MEAN_FIELDS(FIELD, TABLE)                                                               \
	FIELD(shape) FIELD(reduced) FIELD(in_zero) FIELD(out_zero) FIELD(rescale)

/* Folds those axes with an operation, element after element. `count` is for a mean of reals. */
struct qp_reduce {
	int32_t shape[QP_MAX_RANK];
	uint32_t reduced;
	enum qp_type type;
	enum qp_operation operation;
	int32_t count;
};

#define QP_REDUCE_FIELDS(FIELD, TABLE)                                                             \
	FIELD(shape) FIELD(reduced) FIELD(type) FIELD(operation) FIELD(count)

/* A tensor seen as [outer][depth][inner]. */
struct qp_lanes {
	int32_t outer, depth, inner;
};

/* Gives the index along depth of the first largest element, or of the first smallest. */
struct qp_arg_max {
	struct qp_lanes lanes;
	enum qp_type type, index_type;
	int32_t smallest;
};

#define QP_ARG_MAX_FIELDS(FIELD, TABLE) FIELD(lanes) FIELD(type) FIELD(index_type) FIELD(smallest)

/* Running sums along depth, of int8 or float32. The rescale is from 2^-19 of an input's step. */
struct qp_cumsum {
	struct qp_lanes lanes;
	enum qp_type type;
	int32_t exclusive, reverse;
	int32_t in_zero;
	struct qp_rescale rescale;
	struct qp_range out;
};

/* clang-format off */
#define QP_CUMSUM_FIELDS(FIELD, TABLE) \
	FIELD(lanes) FIELD(type) FIELD(exclusive) FIELD(reverse) FIELD(in_zero) FIELD(rescale) \
	FIELD(out)
/* clang-format on */

/* The axes that a reduction keeps and those that it folds, as two boxes. */
struct qp_split_axes {
	int32_t kept[QP_MAX_RANK], folded[QP_MAX_RANK], strides[QP_MAX_RANK];
};

static inline struct qp_split_axes qp_split_axes(const int32_t *shape, uint32_t reduced)
{
	struct qp_split_axes axes;

	for (int32_t axis = QP_LAST_AXIS, stride = 1; axis >= 0; axis--) {
		axes.kept[axis] = reduced >> axis & 1 ? 1 : shape[axis];
		axes.folded[axis] = shape[axis] / axes.kept[axis];
		axes.strides[axis] = stride;
		stride *= shape[axis];
	}
	return axes;
}

static inline void qp_mean_of(enum qp_type type, const struct qp_mean *p, const void *in, void *out)
{
	const struct qp_split_axes axes = qp_split_axes(p->shape, p->reduced);
	int32_t at[QP_MAX_RANK] = { 0 }, within[QP_MAX_RANK] = { 0 }, next = 0;

	do {
		const int32_t first = qp_box_offset(at, axes.strides);
		int64_t sum = 0;

		do
			sum += qp_load(type, in, first + qp_box_offset(within, axes.strides)) -
			       p->in_zero;
		while (qp_box_next(within, axes.folded, QP_MAX_RANK));
		qp_store(type, out, next++,
		         qp_requantize((int32_t)sum, p->rescale, qp_range_of(type, p->out_zero)));
	} while (qp_box_next(at, axes.kept, QP_MAX_RANK));
}

static inline void qp_plain_mean(const struct qp_mean *p, const void *in, void *out)
{
	qp_mean_of(QP_INT8, p, in, out);
}

static inline void qp_plain_mean_16(const struct qp_mean *p, const void *in, void *out)
{
	qp_mean_of(QP_INT16, p, in, out);
}

/* So a sum of -0 is +0, and an extreme passes over NaN and is never the opposite infinity. */
static inline float qp_reduction_start(enum qp_operation operation)
{
	if (operation == QP_PLUS || operation == QP_TIMES)
		return operation == QP_TIMES ? 1 : 0;
	return operation == QP_LARGER ? -__FLT_MAX__ : __FLT_MAX__;
}

static inline void qp_plain_reduce(const struct qp_reduce *p, const void *in, void *out)
{
	const struct qp_split_axes axes = qp_split_axes(p->shape, p->reduced);
	int32_t at[QP_MAX_RANK] = { 0 }, within[QP_MAX_RANK] = { 0 }, next = 0;

	do {
		const int32_t first = qp_box_offset(at, axes.strides);

		if (p->type == QP_FLOAT32) {
			float x = qp_reduction_start(p->operation);

			do
				x = qp_combine_reals(
					p->operation,
					qp_load_f32(in,
				                    first + qp_box_offset(within, axes.strides)),
					x);
			while (qp_box_next(within, axes.folded, QP_MAX_RANK));
			qp_store_real(out, next++, p->count ? x / (float)p->count : x);
		} else {
			int64_t x = qp_load(p->type, in, first);

			while (qp_box_next(within, axes.folded, QP_MAX_RANK))
				x = qp_combine_integers(
					p->operation,
					qp_load(p->type, in,
				                first + qp_box_offset(within, axes.strides)),
					x);
			qp_store(p->type, out, next++, x);
		}
	} while (qp_box_next(at, axes.kept, QP_MAX_RANK));
}

static inline int32_t qp_lane_start(struct qp_lanes lanes, int32_t lane)
{
	return lane / lanes.inner * lanes.depth * lanes.inner + lane % lanes.inner;
}

static inline void qp_plain_arg_max(const struct qp_arg_max *p, const void *in, void *out)
{
	for (int32_t lane = 0; lane < p->lanes.outer * p->lanes.inner; lane++) {
		const int32_t first = qp_lane_start(p->lanes, lane);
		double record = qp_load_number(p->type, in, first);
		int32_t best = 0;

		for (int32_t d = 1; d < p->lanes.depth; d++) {
			const double x = qp_load_number(p->type, in, first + d * p->lanes.inner);

			if (p->smallest ? x < record : x > record) {
				record = x;
				best = d;
			}
		}
		qp_store(p->index_type, out, lane, best);
	}
}

static inline void qp_plain_cumsum(const struct qp_cumsum *p, const void *in, void *out)
{
	const int32_t depth = p->lanes.depth;

	for (int32_t lane = 0; lane < p->lanes.outer * p->lanes.inner; lane++) {
		/* TFLite Micro starts from the raw byte 0, not from the real value 0. */
		int64_t steps = -p->in_zero;
		float real = 0;

		for (int32_t d = 0; d < depth; d++) {
			const int32_t i = qp_lane_start(p->lanes, lane) +
			                  (p->reverse ? depth - 1 - d : d) * p->lanes.inner;

			if (p->type == QP_FLOAT32) {
				qp_store_real(out, i,
				              p->exclusive ? real : real + qp_load_f32(in, i));
				real += qp_load_f32(in, i);
			} else {
				const int64_t x = qp_load(QP_INT8, in, i) - p->in_zero;

				steps += x;
				qp_store(
					QP_INT8, out, i,
					qp_requantize((int32_t)((p->exclusive ? steps - x : steps) *
				                                (1 << 19)),
				                      p->rescale, p->out));
			}
		}
	}
}

#endif
