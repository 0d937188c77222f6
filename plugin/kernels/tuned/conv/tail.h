/* The elementwise layers after a convolution, applied to each unit before it is stored. */
#ifndef QP_TUNED_CONV_TAIL_H
#define QP_TUNED_CONV_TAIL_H

#include "plugin/kernels/tuned/map.h"

/* First a table, and then an operation with a residual. Either may be missing. */
struct qp_tuned_tail {
	/* If not 0, where the table lies among the scales. */
	int32_t table_offset;
	/* If not 0, the input that holds the residual. */
	int32_t residual;
	/* Whether it is the operation's first operand, and whether it may be read past its end. */
	int32_t residual_leads, overreads;
	/* Their input is the residual. */
	struct qp_loop rows, columns;
	/* As in struct qp_tuned_map. The masks make each operand unsigned. */
	enum qp_map_operation operation;
	int32_t xor_masks[2], zeros[2];
	struct qp_rescale a_rescale, b_rescale;
	int32_t offset, shift, scales_offset;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_TAIL_FIELDS(FIELD) \
	FIELD(tail.table_offset) FIELD(tail.residual) FIELD(tail.residual_leads) \
	FIELD(tail.overreads) FIELD(tail.rows) FIELD(tail.columns) FIELD(tail.operation) \
	FIELD(tail.xor_masks) FIELD(tail.zeros) FIELD(tail.a_rescale) FIELD(tail.b_rescale) \
	FIELD(tail.offset) FIELD(tail.shift) FIELD(tail.scales_offset) FIELD(tail.out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/vector/opaque.h"

/* The element of the residual that meets the result's at `to`. */
QP_INLINE const uint8_t *qp_tail_residual(const struct qp_tuned_tail *p,
                                          const struct qp_operands *at, const uint8_t *to)
{
	uint32_t offset = (uint32_t)(to - at->out[0]), row = 0, column = 0;

	if (p->rows.in_stride == p->rows.out_stride &&
	    p->columns.in_stride == p->columns.out_stride)
		return at->in[p->residual] + offset;
	if (p->rows.out_stride)
		row = offset / p->rows.out_stride;
	offset -= row * p->rows.out_stride;
	if (p->columns.out_stride)
		column = offset / p->columns.out_stride;
	offset += column * (p->columns.in_stride - p->columns.out_stride);
	return at->in[p->residual] + (row * p->rows.in_stride + offset);
}

QP_INLINE vec qp_tail_apply(const struct qp_tuned_tail *p, const struct qp_operands *at, vec unit,
                            vec residual)
{
	const struct qp_tuned_map map = { .operation = p->operation,
		                          .a = { .zero = p->zeros[0], .rescale = p->a_rescale },
		                          .b = { .zero = p->zeros[1], .rescale = p->b_rescale },
		                          .offset = p->offset,
		                          .shift = p->shift,
		                          .out = p->out };

	if (p->table_offset)
		unit = vec_lookup(qp_unhoisted(at->scales) + p->table_offset, unit);
	if (!p->residual)
		return unit;
	return qp_map_binary(
		&map, at->scales + p->scales_offset,
		(p->residual_leads ? residual : unit) ^ vec_splat_byte(p->xor_masks[0]),
		(p->residual_leads ? unit : residual) ^ vec_splat_byte(p->xor_masks[1]));
}

/* The bytes must follow on in the residual, as they do in the result. */
QP_INLINE void qp_tail_store(const struct qp_tuned_tail *p, const struct qp_operands *at,
                             uint8_t *to, vec unit, int bytes)
{
	vec residual = { 0 };

	if (p->residual)
		residual = p->overreads ? vec_load(qp_tail_residual(p, at, to))
		                        : vec_load_part(qp_tail_residual(p, at, to), bytes);
	vec_store_part(to, qp_tail_apply(p, at, unit, residual), bytes);
}

#endif
#endif
