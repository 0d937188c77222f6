/* Products of two computed tensors. */
#ifndef QP_PLAIN_MATMUL_H
#define QP_PLAIN_MATMUL_H

#include "plugin/kernels/plain/binary.h"

/*
 * Each output element is the dot product of two runs of `depth` elements, which start where the
 * strides say. The bias, if there is one, goes along the last axis.
 */
struct QP_UNPADDED qp_matmul {
	/* Its type is that of both inputs. The operands' own rescales are not used. */
	struct qp_binary each;
	int32_t depth;
	/* To int16, sums have 64 bits; to int8 they have 32, and wrap. Float32 has no bias. */
	enum qp_type out_type;
	const int32_t *bias;
};

/* clang-format off */
#define QP_MATMUL_FIELDS(FIELD, TABLE) \
	FIELD(each.shape) FIELD(each.a.strides) FIELD(each.a.zero) FIELD(each.a.rescale) \
	FIELD(each.b.strides) FIELD(each.b.zero) FIELD(each.b.rescale) FIELD(each.rescale) \
	FIELD(each.out) FIELD(each.type) FIELD(depth) FIELD(out_type) \
	TABLE(bias, p->each.shape[QP_LAST_AXIS])
/* clang-format on */

static inline struct qp_cost qp_matmul_cost(const struct qp_matmul *p)
{
	uint64_t macs = (uint64_t)p->depth;

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		macs *= (uint64_t)p->each.shape[axis];
	return (struct qp_cost){ .macs = macs };
}

static inline int64_t qp_run_product(const struct qp_matmul *p, const void *a, int32_t i,
                                     const void *b, int32_t j)
{
	const int32_t a_zero = p->each.a.zero, b_zero = p->each.b.zero;
	int64_t wide = 0;
	int32_t sum = 0;

	if (p->each.type == QP_INT16) {
		for (int32_t k = 0; k < p->depth; k++)
			wide += (qp_load(QP_INT16, a, i + k) - a_zero) *
			        (qp_load(QP_INT16, b, j + k) - b_zero);
		return wide;
	}
	for (int32_t k = 0; k < p->depth; k++)
		sum = qp_wrapping_add(sum, (((const int8_t *)a)[i + k] - a_zero) *
		                                   (((const int8_t *)b)[j + k] - b_zero));
	return sum;
}

static inline void qp_store_product(const struct qp_matmul *p, const void *a, int32_t i,
                                    const void *b, int32_t j, void *out, int32_t index)
{
	if (p->out_type == QP_FLOAT32) {
		float real = 0;

		for (int32_t k = 0; k < p->depth; k++)
			real += qp_load_f32(a, i + k) * qp_load_f32(b, j + k);
		qp_store_real(out, index, real);
		return;
	}

	const int64_t sum = qp_run_product(p, a, i, b, j) +
	                    (p->bias ? p->bias[index % p->each.shape[QP_LAST_AXIS]] : 0);

	qp_store(p->out_type, out, index,
	         p->out_type == QP_INT16
	                 ? qp_requantize_wide(sum, p->each.rescale, p->each.out)
	                 : qp_requantize((int32_t)sum, p->each.rescale, p->each.out));
}

static inline void qp_plain_matmul(const struct qp_matmul *p, const void *a, const void *b,
                                   void *out)
{
	const struct qp_binary each = p->each;
	int32_t at[QP_MAX_RANK] = { 0 }, next = 0;

	do {
		int32_t i = qp_box_offset(at, each.a.strides),
			j = qp_box_offset(at, each.b.strides);

		for (int32_t column = 0; column < each.shape[QP_LAST_AXIS]; column++) {
			qp_store_product(p, a, i, b, j, out, next++);
			i += each.a.strides[QP_LAST_AXIS];
			j += each.b.strides[QP_LAST_AXIS];
		}
	} while (qp_box_next(at, each.shape, QP_LAST_AXIS));
}

#endif
