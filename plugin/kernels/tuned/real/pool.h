/* Pools, reductions and bilinear resizing of float32, a vector of channels at a time. */
#ifndef QP_TUNED_REAL_POOL_H
#define QP_TUNED_REAL_POOL_H

#include "plugin/kernels/tuned/pool.h"
#include "plugin/kernels/tuned/real/chain.h"

/* The chain's strides for the first input are those of one input row or column. */
struct qp_tuned_real_pool {
	/* A result starts as `start`. The operation takes in each cell as its a. */
	enum qp_link operation;
	float start;
	int32_t averages;
	/* If so, the weights are the taps of the rows and columns, with floats as fractions. */
	int32_t resizes;
	struct qp_extent in;
	struct qp_axis y, x;
	struct qp_chain chain;
};

/* clang-format off */
#define QP_TUNED_REAL_POOL_FIELDS(FIELD, TABLE) \
	FIELD(operation) FIELD(start) FIELD(averages) FIELD(resizes) FIELD(in) FIELD(y) FIELD(x) \
	QP_CHAIN_FIELDS(FIELD)
/* clang-format on */

#ifdef VEC_BYTES

QP_INLINE vec_f32 qp_real_cell(const struct qp_chain *p, const uint8_t *image, ptrdiff_t y,
                               ptrdiff_t x)
{
	return qp_load_reals(image + y * p->strides[QP_ROWS][0] + x * p->strides[QP_COLUMNS][0],
	                     qp_min(p->run_bytes, VEC_BYTES));
}

QP_INLINE vec_f32 qp_real_pooled(const struct qp_tuned_real_pool *p, const uint8_t *image,
                                 int32_t y, int32_t x)
{
	const int32_t *counts = p->chain.counts;
	const struct qp_share rows = qp_pool_span(p->y, p->in.height, counts[QP_ROWS], y);
	const struct qp_share columns = qp_pool_span(p->x, p->in.width, counts[QP_COLUMNS], x);
	const int32_t height = rows.end - rows.first, width = columns.end - columns.first;
	vec_f32 result = vec_real(p->start);

	for (int32_t i = 0; i < height; i++)
		for (int32_t j = 0; j < width; j++)
			result = qp_link_operation(
				p->operation,
				qp_real_cell(&p->chain, image, rows.first + i, columns.first + j),
				result);
	return p->averages ? result / (float)(height * width) : result;
}

QP_INLINE vec_f32 qp_real_resized(const struct qp_chain *p, const uint8_t *image,
                                  struct qp_resize_tap y, struct qp_resize_tap x)
{
	const vec_f32 down = (vec_f32)vec_splat(y.fraction),
		      across = (vec_f32)vec_splat(x.fraction);

	return qp_real_cell(p, image, y.low, x.low) * (1 - down) * (1 - across) +
	       qp_real_cell(p, image, y.high, x.low) * down * (1 - across) +
	       qp_real_cell(p, image, y.low, x.high) * (1 - down) * across +
	       qp_real_cell(p, image, y.high, x.high) * down * across + 0.0f;
}

QP_INLINE void qp_real_pool_pixel(const struct qp_tuned_real_pool *p, const struct qp_operands *all,
                                  int32_t image, int32_t y, int32_t x)
{
	const struct qp_chain *chain = &p->chain;
	const struct qp_runs_at at = qp_grid_place(chain, all, image, y, x);
	const uint8_t *in = qp_grid_place(chain, all, image, 0, 0).in[0];
	struct qp_resize_tap row = { 0 }, column = { 0 };

	if (p->resizes) {
		row = ((const struct qp_resize_tap *)all->weights)[y];
		column = ((const struct qp_resize_tap *)all->weights)[chain->counts[QP_ROWS] + x];
	}
	QP_ROLLED
	for (int32_t v = 0; v < qp_divide_up(chain->run_bytes, VEC_BYTES); v++) {
		const int32_t offset = qp_piece_start(v, VEC_BYTES, chain->run_bytes);

		qp_chain_store(chain, &at, offset, qp_min(chain->run_bytes, VEC_BYTES),
		               p->resizes ? qp_real_resized(chain, in + offset, row, column)
		                          : qp_real_pooled(p, in + offset, y, x));
	}
}

QP_INLINE void qp_tuned_real_pool(const struct qp_tuned_real_pool *p, const struct qp_operands *at)
{
	const int32_t *counts = p->chain.counts;
	const struct qp_share rows = qp_share(at, counts[QP_IMAGES] * counts[QP_ROWS]);

	QP_ROLLED
	for (uint32_t y = rows.first; y < (uint32_t)rows.end; y++) {
		QP_ROLLED
		for (int32_t x = 0; x < counts[QP_COLUMNS]; x++)
			qp_real_pool_pixel(p, at, y / counts[QP_ROWS], y % counts[QP_ROWS], x);
	}
}

#endif
#endif
