/* Pooling and means, a unit of channels at a time. They read nothing outside their input. */
#ifndef QP_TUNED_POOL_H
#define QP_TUNED_POOL_H

#include "plugin/kernels/tuned/params.h"

/* Up to here, a rounded sum is a float, and its quotient never rounds up to a whole number. */
#define QP_MAX_DIVISOR 32768

enum qp_pool_operation {
	QP_POOL_MAXIMUM,
	QP_POOL_AVERAGE,
	/* As if of uint8, so that ties round up. */
	QP_POOL_UNSIGNED_AVERAGE,
	/* The sum, through the table of scales. */
	QP_POOL_MEAN,
};

/* The loops' input strides are those of one input row or column. */
struct qp_tuned_pool {
	enum qp_pool_operation operation;
	struct qp_loop images, rows, columns;
	struct qp_extent in;
	struct qp_axis y, x;
	/* Turns the input's bytes into unsigned ones. */
	int32_t in_xor;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_POOL_FIELDS(FIELD, TABLE) \
	FIELD(operation) FIELD(images) FIELD(rows) FIELD(columns) FIELD(in) FIELD(y) FIELD(x) \
	FIELD(in_xor) FIELD(out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/output.h"

/* As many bytes as 16 bits can sum. */
#define QP_POOL_CHUNK 256

/* A window, cut to the part inside the input. */
struct qp_patch {
	const uint8_t *first;
	int32_t rows, columns;
};

/* Whether any window is cut. If none is, the loops over a window have constant bounds. */
QP_INLINE bool qp_pool_cuts(struct qp_axis axis, int32_t in, int32_t out)
{
	return axis.pad || (out - 1) * axis.stride + axis.kernel > in;
}

QP_INLINE struct qp_share qp_pool_span(struct qp_axis axis, int32_t in, int32_t out, int32_t at)
{
	int32_t first = at * axis.stride - axis.pad;

	if (!qp_pool_cuts(axis, in, out))
		return (struct qp_share){ first, first + axis.kernel };
	return (struct qp_share){ qp_max(first, 0), qp_min(first + axis.kernel, in) };
}

QP_INLINE vec qp_pool_load(const struct qp_tuned_pool *p, struct qp_patch patch, int32_t y,
                           int32_t x)
{
	const uint8_t *from = patch.first + y * p->rows.in_stride + x * p->columns.in_stride;

	return vec_load_part(from, qp_min(p->in.channels, VEC_BYTES)) ^ vec_splat_byte(p->in_xor);
}

QP_INLINE vec qp_pool_largest(const struct qp_tuned_pool *p, struct qp_patch patch)
{
	vec largest = vec_splat_byte(INT8_MIN + VEC_XOR);

	for (int32_t y = 0; y < patch.rows; y++)
		for (int32_t x = 0; x < patch.columns; x++)
			largest = vec_max_bytes(largest,
			                        qp_pool_load(p, patch, y, x) ^
			                                vec_splat_byte(VEC_XOR ^ QP_TO_UNSIGNED));
	return qp_activate(&p->out, largest);
}

/* Of unsigned bytes. */
QP_INLINE void qp_pool_add(const struct qp_tuned_pool *p, struct qp_patch patch, vec *sums)
{
	const vec zero = { 0 };

	QP_ROLLED
	for (int32_t y = 0; y < patch.rows; y++) {
		QP_ROLLED
		for (int32_t chunk = 0; chunk < patch.columns; chunk += QP_POOL_CHUNK) {
			vec halves[2] = { 0 };

			for (int32_t x = chunk; x < qp_min(chunk + QP_POOL_CHUNK, patch.columns);
			     x++) {
				vec bytes = qp_pool_load(p, patch, y, x);

				halves[0] = vec_add(halves[0], vec_zip_bytes(bytes, zero, false));
				halves[1] = vec_add(halves[1], vec_zip_bytes(bytes, zero, true));
			}
			QP_UNROLL
			for (int v = 0; v < QP_UNIT_VECTORS; v++)
				sums[v] = vec_add(sums[v],
				                  vec_zip_halves(halves[v / 2], zero, v % 2));
		}
	}
}

/* Floats divide exactly enough while a window has at most QP_MAX_DIVISOR cells. */
QP_INLINE vec qp_pool_divide(const struct qp_tuned_pool *p, vec *sums, int32_t cells)
{
	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++) {
		vec sum = sums[v] + (p->operation == QP_POOL_AVERAGE ? cells * INT8_MIN : 0);
		vec half = vec_splat(cells / 2);
		vec_f32 rounded =
			__builtin_convertvector(sum + vec_select(sum < 0, -half, half), vec_f32);

		sums[v] = vec_truncate(rounded / (float)cells);
	}
	return qp_pack(&p->out, QP_BY_INTEGERS, sums, QP_UNIT_VECTORS);
}

QP_INLINE vec qp_pool_unit(const struct qp_tuned_pool *p, const uint8_t *scales,
                           struct qp_patch patch)
{
	vec sums[QP_UNIT_VECTORS] = { 0 };

	if (p->operation == QP_POOL_MAXIMUM)
		return qp_pool_largest(p, patch);
	qp_pool_add(p, patch, sums);
	if (p->operation != QP_POOL_MEAN)
		return qp_pool_divide(p, sums, patch.rows * patch.columns);
	return qp_requantize_unit(&p->out, scales, sums);
}

QP_INLINE void qp_pool_row(const struct qp_tuned_pool *p, const struct qp_operands *at,
                           int32_t image, int32_t y)
{
	const struct qp_share rows = qp_pool_span(p->y, p->in.height, p->rows.count, y);
	const uint8_t *in =
		at->in[0] + image * p->images.in_stride + rows.first * p->rows.in_stride;
	uint8_t *out = at->out[0] + image * p->images.out_stride + y * p->rows.out_stride;

	QP_ROLLED
	for (int32_t x = 0; x < p->columns.count; x++, out += p->columns.out_stride) {
		const struct qp_share columns =
			qp_pool_span(p->x, p->in.width, p->columns.count, x);

		QP_ROLLED
		for (int32_t unit = 0; unit < qp_divide_up(p->in.channels, VEC_BYTES); unit++) {
			int32_t channel = qp_piece_start(unit, VEC_BYTES, p->in.channels);
			struct qp_patch patch = { in + columns.first * p->columns.in_stride +
				                          channel,
				                  rows.end - rows.first,
				                  columns.end - columns.first };

			vec_store_part(out + channel, qp_pool_unit(p, at->scales, patch),
			               qp_min(p->in.channels, VEC_BYTES));
		}
	}
}

QP_INLINE void qp_tuned_pool(const struct qp_tuned_pool *p, const struct qp_operands *at)
{
	const struct qp_share rows = qp_share(at, p->rows.count);

	QP_ROLLED
	for (int32_t image = 0; image < p->images.count; image++) {
		QP_ROLLED
		for (int32_t y = rows.first; y < rows.end; y++)
			qp_pool_row(p, at, image, y);
	}
}

#endif
#endif
