/* Softmax, and the others that scale each row of int8 by what the whole row holds. */
#ifndef QP_TUNED_SOFTMAX_H
#define QP_TUNED_SOFTMAX_H

#include "plugin/kernels/tuned/rows/params.h"

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/rows/normalize.h"

QP_INLINE void qp_tuned_softmax(const struct qp_tuned_softmax *p, const struct qp_operands *at)
{
	const int32_t rows = p->operation != QP_ROWS_SOFTMAX ? VEC_WORDS
	                     : p->by_columns                 ? VEC_BYTES
	                                                     : 1;
	const struct qp_share share = qp_share(at, qp_divide_up(p->rows, rows));

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const int32_t first = qp_piece_start(i, rows, p->rows) * p->depth;

		if (p->operation != QP_ROWS_SOFTMAX)
			qp_normalize_rows(p, at->weights, at->in[0] + first, at->out[0] + first);
		else if (p->by_columns)
			qp_softmax_band(p, at->weights, at->in[0] + first, at->out[0] + first);
		else
			qp_softmax_row(p, at->weights, at->in[0] + first, at->out[0] + first);
	}
}

#endif
#endif
