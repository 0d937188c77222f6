/* Weights that every CPU path reads, and the rooms in which threads work on them. */
#ifndef QP_TUNED_CONV_LINES_H
#define QP_TUNED_CONV_LINES_H

#include <stddef.h>

#include "plugin/kernels/tuned/params.h"

/* Shared weights come in lines, the widest vector. A narrower vector reads a part of one. */
#define QP_LINE_WORDS 16
#define QP_LINE_BYTES (4 * QP_LINE_WORDS)

#ifdef VEC_BYTES

/* Where a vector of channels starts, if each QP_LINE_WORDS channels have `lines` in a row. */
QP_INLINE size_t qp_line_offset(uint32_t vector, size_t lines)
{
	const uint32_t vectors = QP_LINE_BYTES / VEC_BYTES;

	return vector / vectors * lines * QP_LINE_BYTES + vector % vectors * VEC_BYTES;
}

/* The same call, shared by no more threads than have rooms. The others have to return. */
QP_INLINE struct qp_operands qp_at_most(const struct qp_operands *at, int32_t rooms)
{
	struct qp_operands fewer = *at;

	fewer.parts = qp_min(at->parts, rooms);
	return fewer;
}

#endif
#endif
