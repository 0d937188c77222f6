/* Fills the padding around a tensor, so that convolutions never test for an edge. */
#ifndef QP_TUNED_BORDER_H
#define QP_TUNED_BORDER_H

#include "plugin/kernels/tuned/params.h"

/* The padding around a tensor: before its first row, in the gap after each, and after the last. */
struct qp_tuned_border {
	/* From the address of the result to the tensor's first element. */
	int32_t origin;
	int32_t before, rows, row_bytes, gap, after;
	int32_t value;
};

/* clang-format off */
#define QP_TUNED_BORDER_FIELDS(FIELD, TABLE) \
	FIELD(origin) FIELD(before) FIELD(rows) FIELD(row_bytes) FIELD(gap) FIELD(after) \
	FIELD(value)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/share.h"

QP_INLINE void qp_fill(uint8_t *to, int32_t bytes, vec value)
{
	if (bytes <= VEC_BYTES) {
		if (bytes)
			vec_store_part(to, value, bytes);
		return;
	}
	for (int32_t i = 0; i < bytes - VEC_BYTES; i += VEC_BYTES)
		vec_store(to + i, value);
	vec_store(to + bytes - VEC_BYTES, value);
}

QP_INLINE void qp_tuned_border(const struct qp_tuned_border *p, const struct qp_operands *at)
{
	const struct qp_share rows = qp_share(at, p->rows);
	const int32_t pitch = p->row_bytes + p->gap;
	uint8_t *first = at->out[0] + p->origin;
	vec value = vec_splat_byte(p->value);

	/* Keeps the compiler from calling memset, which costs more than these short loops. */
	__asm__("" : "+m"(value));
	if (at->part == 0)
		qp_fill(first - p->before, p->before, value);
	QP_ROLLED
	for (int32_t y = rows.first; y < rows.end; y++)
		qp_fill(first + y * pitch + p->row_bytes, p->gap, value);
	if (at->part == at->parts - 1)
		qp_fill(first + p->rows * pitch, p->after, value);
}

#endif
#endif
