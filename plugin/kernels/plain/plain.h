/*
 * The plain kernels: obvious loops that define what each layer computes. They are freestanding,
 * take buffers of any alignment that do not overlap, and trust their parameters. Tensors are dense
 * and row-major, and a shape is padded to QP_MAX_RANK with leading ones.
 */
#ifndef QP_PLAIN_H
#define QP_PLAIN_H

#include "plugin/kernels/plain/binary.h"
#include "plugin/kernels/plain/conv.h"
#include "plugin/kernels/plain/convert.h"
#include "plugin/kernels/plain/move.h"
#include "plugin/kernels/plain/pool.h"
#include "plugin/kernels/plain/reduce.h"
#include "plugin/kernels/plain/resize.h"
#include "plugin/kernels/plain/softmax.h"

static inline struct qp_cost qp_no_extra_cost(const void *parameters)
{
	(void)parameters;
	return (struct qp_cost){ 0 };
}

/* clang-format off */

/* Each struct of parameters: its member in a layer, its tag and its fields. */
#define QP_PLAIN_PARAMETERS(ENTRY) \
	ENTRY(arg_max, qp_arg_max, QP_ARG_MAX_FIELDS) \
	ENTRY(binary, qp_binary, QP_BINARY_FIELDS) \
	ENTRY(conv, qp_conv, QP_CONV_FIELDS) \
	ENTRY(convert, qp_convert, QP_CONVERT_FIELDS) \
	ENTRY(copy, qp_copy, QP_COPY_FIELDS) \
	ENTRY(lookup, qp_lookup, QP_LOOKUP_FIELDS) \
	ENTRY(mean, qp_mean, QP_MEAN_FIELDS) \
	ENTRY(pad, qp_pad, QP_PAD_FIELDS) \
	ENTRY(pool, qp_pool, QP_POOL_FIELDS) \
	ENTRY(resizing, qp_resizing, QP_RESIZING_FIELDS) \
	ENTRY(softmax, qp_softmax, QP_SOFTMAX_FIELDS)

/*
 * Each kernel: its id, function, member of parameters, inputs, outputs and cost. The function takes
 * the parameters, a pointer for each input and one for each output, up to four of each. Where the
 * count is QP_MANY, it takes an array of pointers instead.
 */
#define QP_PLAIN_KERNELS(ENTRY) \
	ENTRY(QP_CONV, qp_plain_conv, conv, 1, 1, qp_conv_cost) \
	ENTRY(QP_DEPTHWISE, qp_plain_depthwise, conv, 1, 1, qp_conv_cost) \
	ENTRY(QP_FULLY_CONNECTED, qp_plain_conv, conv, 1, 1, qp_conv_cost) \
	ENTRY(QP_TRANSPOSE_CONV, qp_plain_transpose_conv, conv, 1, 1, qp_transpose_conv_cost) \
	ENTRY(QP_AVERAGE_POOL, qp_plain_average_pool, pool, 1, 1, qp_pool_cost) \
	ENTRY(QP_MAX_POOL, qp_plain_max_pool, pool, 1, 1, qp_pool_cost) \
	ENTRY(QP_MEAN, qp_plain_mean, mean, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_ADD, qp_plain_add, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_SUB, qp_plain_sub, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_MUL, qp_plain_mul, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_MAXIMUM, qp_plain_maximum, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_MINIMUM, qp_plain_minimum, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_PRELU, qp_plain_prelu, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_LOOKUP, qp_plain_lookup, lookup, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_SOFTMAX, qp_plain_softmax, softmax, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_QUANTIZE, qp_plain_quantize, convert, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_DEQUANTIZE, qp_plain_dequantize, convert, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_ARG_MAX, qp_plain_arg_max, arg_max, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_COPY, qp_plain_copy, copy, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_PAD, qp_plain_pad, pad, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_RESIZE_NEAREST, qp_plain_resize_nearest, resizing, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_RESIZE_BILINEAR, qp_plain_resize_bilinear, resizing, 1, 1, qp_no_extra_cost)

/* clang-format on */

#endif
