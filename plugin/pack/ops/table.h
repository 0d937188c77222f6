/* The operators that pack. A test keeps the table in docs/operators.md equal to this one. */
#ifndef QP_OPS_TABLE_H
#define QP_OPS_TABLE_H

#include <limits.h>

#include "plugin/pack/ops/op.h"

#define QP_ANY_NUMBER INT_MAX

typedef bool qp_lower_function(struct qp_op *op);

struct qp_operator_kind {
	const char *name;
	/* Inputs after the first `min` may be absent, unless there can be any number. */
	struct {
		int min, max;
	} inputs;
	/* `fold` is for shape arithmetic, `lower` for all else. One of them may be NULL. */
	qp_lower_function *lower, *fold;
	/* Its table's number in the schema's union BuiltinOptions, or 0 if no option matters. */
	int options_type;
	/* Whether it may have more outputs than one. */
	bool splits;
};

/* Ends with an entry that has no name. */
extern const struct qp_operator_kind qp_operator_kinds[];

/* window.c */
qp_lower_function qp_lower_conv, qp_lower_depthwise, qp_lower_transpose_conv,
	qp_lower_fully_connected, qp_lower_average_pool, qp_lower_max_pool;

/* reduce.c */
qp_lower_function qp_lower_mean, qp_lower_reduce_max, qp_lower_arg_max, qp_lower_softmax;

/* binary.c */
qp_lower_function qp_lower_add, qp_lower_sub, qp_lower_mul, qp_lower_prelu, qp_lower_maximum,
	qp_lower_minimum;
/* Gives the result its shape, and fills in all but the rescales. */
bool qp_op_broadcast(struct qp_op *op, struct qp_binary *binary);

/* activation.c */
qp_lower_function qp_lower_relu, qp_lower_relu6, qp_lower_leaky_relu, qp_lower_logistic,
	qp_lower_tanh, qp_lower_hard_swish, qp_lower_quantize, qp_lower_dequantize;

/* reshape.c */
qp_lower_function qp_lower_reshape, qp_lower_squeeze, qp_lower_expand_dims;

/* arrange.c */
qp_lower_function qp_lower_transpose, qp_lower_tile, qp_lower_fill, qp_lower_pad,
	qp_lower_concatenation, qp_lower_pack;

/* slice.c */
qp_lower_function qp_lower_slice, qp_lower_strided_slice, qp_lower_split, qp_lower_split_v,
	qp_lower_unpack;

/* resize.c */
qp_lower_function qp_lower_resize_nearest, qp_lower_resize_bilinear;

/* integer.c */
qp_lower_function qp_lower_shape, qp_fold_add, qp_fold_sub, qp_fold_mul, qp_fold_floor_div,
	qp_fold_maximum, qp_fold_minimum, qp_fold_cast, qp_fold_gather, qp_fold_reduce_prod;
/* Whether all operands are integers, and all inputs constant. */
bool qp_op_on_shapes(const struct qp_op *op);

#endif
