/* The plain kernels of the commonest layers, cut where an intermediate tensor is worth seeing. */
#ifndef QP_STAGED_STAGES_H
#define QP_STAGED_STAGES_H

#include "plugin/kernels/plain/plain.h"

/* One entry for each channel: x becomes (x + bias) * multiplier / 2^shift, rounded. */
struct QP_UNPADDED qp_requantization {
	int32_t rows, channels;
	struct qp_range out;
	const int32_t *bias, *multipliers;
	const int8_t *shifts;
};

/* clang-format off */
#define QP_REQUANTIZATION_FIELDS(FIELD, TABLE) \
	FIELD(rows) FIELD(channels) FIELD(out) \
	TABLE(bias, p->channels) \
	TABLE(multipliers, p->channels) \
	TABLE(shifts, p->channels)
/* clang-format on */

/* Weights are [depth][channels]. */
struct qp_product {
	int32_t depth, in_zero;
	struct qp_requantization requantization;
};

/* clang-format off */
#define QP_PRODUCT_FIELDS(FIELD, TABLE) \
	FIELD(depth) FIELD(in_zero) FIELD(requantization.rows) FIELD(requantization.channels) \
	FIELD(requantization.out) \
	TABLE(requantization.bias, p->requantization.channels) \
	TABLE(requantization.multipliers, p->requantization.channels) \
	TABLE(requantization.shifts, p->requantization.channels)
/* clang-format on */

struct qp_matrix {
	int32_t rows, columns;
};

#define QP_MATRIX_FIELDS(FIELD, TABLE) FIELD(rows) FIELD(columns)

static inline void
qp_stage_accumulate_with(struct qp_conv p, const void *in, const void *weights, int32_t *sums,
                         int64_t (*sum)(const struct qp_conv *, const void *, struct qp_place))
{
	struct qp_place at = { 0 };

	p.weights = weights;
	do
		*sums++ = (int32_t)sum(&p, in, at);
	while (qp_next_place(&at, p.window.batch, p.window.out));
}

static inline void qp_stage_accumulate(const struct qp_conv *p, const void *in, const void *weights,
                                       void *sums)
{
	qp_stage_accumulate_with(*p, in, weights, sums, qp_conv_sum);
}

static inline void qp_stage_accumulate_depthwise(const struct qp_conv *p, const void *in,
                                                 const void *weights, void *sums)
{
	qp_stage_accumulate_with(*p, in, weights, sums, qp_depthwise_sum);
}

static inline int8_t qp_stage_finish(const struct qp_requantization *p, int32_t sum,
                                     int32_t channel)
{
	const struct qp_rescale rescale = { p->multipliers[channel], 31 - p->shifts[channel] };

	return (int8_t)qp_requantize(qp_wrapping_add(sum, p->bias[channel]), rescale, p->out);
}

static inline void qp_stage_requantize(const struct qp_requantization *p, const void *sums,
                                       void *output)
{
	const int32_t *sum = sums;
	int8_t *out = output;

	for (int32_t row = 0; row < p->rows; row++)
		for (int32_t c = 0; c < p->channels; c++)
			*out++ = qp_stage_finish(p, *sum++, c);
}

static inline void qp_stage_column_sums(const struct qp_matrix *p, const void *matrix, void *output)
{
	const int8_t *weights = matrix;
	int32_t *sums = output;

	for (int32_t c = 0; c < p->columns; c++) {
		sums[c] = 0;
		for (int32_t k = 0; k < p->rows; k++)
			sums[c] = qp_wrapping_add(sums[c], weights[k * p->columns + c]);
	}
}

/* Channels side by side, so that weights are read in order and the compiler can use vectors. */
#define QP_PRODUCT_WIDTH 16

/* The column sums take the input's zero point out of the product. */
__attribute__((always_inline)) static inline void
qp_stage_product_part(const struct qp_product *p, const int8_t *in, const int8_t *weights,
                      const int32_t *columns, int32_t first, int32_t width, int8_t *out)
{
	uint32_t sums[QP_PRODUCT_WIDTH];

	for (int32_t c = 0; c < width; c++)
		sums[c] = (uint32_t)-p->in_zero * (uint32_t)columns[first + c];
	for (int32_t k = 0; k < p->depth; k++, weights += p->requantization.channels)
		for (int32_t c = 0; c < width; c++)
			sums[c] += (uint32_t)(in[k] * weights[first + c]);
	for (int32_t c = 0; c < width; c++)
		out[first + c] = qp_stage_finish(&p->requantization, (int32_t)sums[c], first + c);
}

static inline void qp_stage_product(const struct qp_product *p, const void *input,
                                    const void *matrix, const void *column_sums, void *output)
{
	const int32_t channels = p->requantization.channels, rest = channels % QP_PRODUCT_WIDTH;
	const int8_t *in = input;
	int8_t *out = output;

	for (int32_t row = 0; row < p->requantization.rows;
	     row++, in += p->depth, out += channels) {
		for (int32_t c = 0; c < channels - rest; c += QP_PRODUCT_WIDTH)
			qp_stage_product_part(p, in, matrix, column_sums, c, QP_PRODUCT_WIDTH, out);
		if (rest)
			qp_stage_product_part(p, in, matrix, column_sums, channels - rest, rest,
			                      out);
	}
}

static inline void qp_stage_pool_sum(const struct qp_pool *p, const void *in, void *sums)
{
	struct qp_place at = { 0 };
	int32_t *sum = sums;

	do
		*sum++ = qp_pool_sum(p, in, at);
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_stage_divide(const struct qp_pool *p, const void *sums, void *output)
{
	struct qp_place at = { 0 };
	const int32_t *sum = sums;
	int8_t *out = output;

	do
		*out++ = qp_pool_average(p, *sum++, at);
	while (qp_next_place(&at, p->window.batch, p->window.out));
}

static inline void qp_stage_maximum(const struct qp_softmax *p, const void *input, void *output)
{
	const int8_t *row = input;
	int8_t *maxima = output;

	for (int32_t i = 0; i < p->rows; i++, row += p->depth)
		maxima[i] = qp_softmax_maximum(p, row);
}

static inline void qp_stage_exponential_sum(const struct qp_softmax *p, const void *input,
                                            const void *maxima, void *output)
{
	const int8_t *row = input, *maximum = maxima;
	int32_t *sums = output;

	for (int32_t i = 0; i < p->rows; i++, row += p->depth)
		sums[i] = qp_softmax_sum(p, row, maximum[i]);
}

static inline void qp_stage_normalize(const struct qp_softmax *p, const void *input,
                                      const void *maxima, const void *sums, void *output)
{
	const int8_t *row = input, *maximum = maxima;
	const int32_t *sum = sums;
	int8_t *out = output;

	for (int32_t i = 0; i < p->rows; i++, row += p->depth, out += p->depth)
		qp_softmax_normalize(p, row, maximum[i], sum[i], out);
}

#endif
