/* Kernels that reduce whole axes. */
#ifndef QP_PLAIN_REDUCE_H
#define QP_PLAIN_REDUCE_H

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

/* Sums the axes whose bit is set in `reduced`. The rescale includes the division by their size. */
struct qp_mean {
	int32_t shape[QP_MAX_RANK];
	uint32_t reduced;
	int32_t in_zero, out_zero;
	struct qp_rescale rescale;
};

#define QP_MEAN_FIELDS(FIELD, TABLE)                                                               \
	FIELD(shape) FIELD(reduced) FIELD(in_zero) FIELD(out_zero) FIELD(rescale)

/* The input is [outer][depth][inner]; the output holds indices of `index_bytes` along depth. */
struct qp_arg_max {
	int32_t outer, depth, inner;
	int32_t index_bytes;
};

#define QP_ARG_MAX_FIELDS(FIELD, TABLE) FIELD(outer) FIELD(depth) FIELD(inner) FIELD(index_bytes)

static inline void qp_plain_mean(const struct qp_mean *p, const void *input, void *output)
{
	const struct qp_range range = { p->out_zero, INT8_MIN, INT8_MAX };
	int32_t kept[QP_MAX_RANK], summed[QP_MAX_RANK], strides[QP_MAX_RANK];
	int32_t at[QP_MAX_RANK] = { 0 }, within[QP_MAX_RANK] = { 0 };
	int8_t *out = output;

	for (int32_t axis = QP_LAST_AXIS, stride = 1; axis >= 0; axis--) {
		kept[axis] = p->reduced >> axis & 1 ? 1 : p->shape[axis];
		summed[axis] = p->shape[axis] / kept[axis];
		strides[axis] = stride;
		stride *= p->shape[axis];
	}
	do {
		const int8_t *in = (const int8_t *)input + qp_box_offset(at, strides);
		int32_t sum = 0;

		do
			sum += in[qp_box_offset(within, strides)] - p->in_zero;
		while (qp_box_next(within, summed, QP_MAX_RANK));
		*out++ = qp_requantize(sum, p->rescale, range);
	} while (qp_box_next(at, kept, QP_MAX_RANK));
}

static inline void qp_plain_arg_max(const struct qp_arg_max *p, const void *input, void *output)
{
	int32_t words = p->index_bytes / 4;

	for (int32_t i = 0; i < p->outer * p->inner; i++) {
		int32_t first = i / p->inner * p->depth * p->inner + i % p->inner;
		const int8_t *in = (const int8_t *)input + first;
		int32_t best = 0;

		for (int32_t d = 1; d < p->depth; d++)
			if (in[d * p->inner] > in[best * p->inner])
				best = d;
		for (int32_t word = 0; word < words; word++)
			qp_store_i32(output, i * words + word, word ? 0 : best);
	}
}

#endif
