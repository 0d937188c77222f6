/* The parameters of the kernels in this folder. */
#ifndef QP_TUNED_ROWS_PARAMS_H
#define QP_TUNED_ROWS_PARAMS_H

#include "plugin/kernels/tuned/params.h"

/* The longest rows that may be turned into columns. */
#define QP_MAX_SOFTMAX_COLUMNS 48

enum qp_rows_operation {
	QP_ROWS_SOFTMAX,
	QP_ROWS_LOG_SOFTMAX,
	QP_ROWS_L2_NORMALIZE,
};

struct qp_tuned_softmax {
	enum qp_rows_operation operation;
	int32_t rows, depth, by_columns;
	/* Turns the input's bytes into the path's encoding. */
	int32_t in_xor;
	/* As in struct qp_l2_normalize. */
	int32_t in_zero, early_bits;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_SOFTMAX_FIELDS(FIELD, TABLE)                                                      \
	FIELD(operation) FIELD(rows) FIELD(depth) FIELD(by_columns) FIELD(in_xor) FIELD(in_zero) \
	FIELD(early_bits) FIELD(out)
/* clang-format on */

#endif
