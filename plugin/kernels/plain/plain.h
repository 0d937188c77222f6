/*
 * The plain kernels: obvious loops that define what each layer computes. They are freestanding,
 * take buffers of any alignment that do not overlap, and trust their parameters. Tensors are dense
 * and row-major, and a shape is padded to QP_MAX_RANK with leading ones.
 */
#ifndef QP_PLAIN_H
#define QP_PLAIN_H

#include "plugin/kernels/plain/binary.h"
#include "plugin/kernels/plain/combine.h"
#include "plugin/kernels/plain/conv.h"
#include "plugin/kernels/plain/convert.h"
#include "plugin/kernels/plain/curve.h"
#include "plugin/kernels/plain/detect.h"
#include "plugin/kernels/plain/lstm.h"
#include "plugin/kernels/plain/matmul.h"
#include "plugin/kernels/plain/move.h"
#include "plugin/kernels/plain/normalize.h"
#include "plugin/kernels/plain/pool.h"
#include "plugin/kernels/plain/real.h"
#include "plugin/kernels/plain/real_window.h"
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
	ENTRY(cast, qp_cast, QP_CAST_FIELDS) \
	ENTRY(combine, qp_combine, QP_COMBINE_FIELDS) \
	ENTRY(conv, qp_conv, QP_CONV_FIELDS) \
	ENTRY(convert, qp_convert, QP_CONVERT_FIELDS) \
	ENTRY(copy, qp_copy, QP_COPY_FIELDS) \
	ENTRY(cumsum, qp_cumsum, QP_CUMSUM_FIELDS) \
	ENTRY(curve, qp_curve, QP_CURVE_FIELDS) \
	ENTRY(decode_boxes, qp_decode_boxes, QP_DECODE_BOXES_FIELDS) \
	ENTRY(gather, qp_gather, QP_GATHER_FIELDS) \
	ENTRY(l2_normalize, qp_l2_normalize, QP_L2_NORMALIZE_FIELDS) \
	ENTRY(log_softmax, qp_log_softmax, QP_LOG_SOFTMAX_FIELDS) \
	ENTRY(lookup, qp_lookup, QP_LOOKUP_FIELDS) \
	ENTRY(lstm_cell, qp_lstm_cell, QP_LSTM_CELL_FIELDS) \
	ENTRY(matmul, qp_matmul, QP_MATMUL_FIELDS) \
	ENTRY(mean, qp_mean, QP_MEAN_FIELDS) \
	ENTRY(pad, qp_pad, QP_PAD_FIELDS) \
	ENTRY(pool, qp_pool, QP_POOL_FIELDS) \
	ENTRY(ramp, qp_ramp, QP_RAMP_FIELDS) \
	ENTRY(real, qp_real, QP_REAL_FIELDS) \
	ENTRY(real_conv, qp_real_conv, QP_REAL_CONV_FIELDS) \
	ENTRY(real_lstm_cell, qp_real_lstm_cell, QP_REAL_LSTM_CELL_FIELDS) \
	ENTRY(real_pool, qp_real_pool, QP_REAL_POOL_FIELDS) \
	ENTRY(real_resizing, qp_real_resizing, QP_REAL_RESIZING_FIELDS) \
	ENTRY(real_rows, qp_real_rows, QP_REAL_ROWS_FIELDS) \
	ENTRY(reduce, qp_reduce, QP_REDUCE_FIELDS) \
	ENTRY(resizing, qp_resizing, QP_RESIZING_FIELDS) \
	ENTRY(scale_sums, qp_scale_sums, QP_SCALE_SUMS_FIELDS) \
	ENTRY(select, qp_select, QP_SELECT_FIELDS) \
	ENTRY(sigmoid, qp_sigmoid, QP_SIGMOID_FIELDS) \
	ENTRY(softmax, qp_softmax, QP_SOFTMAX_FIELDS) \
	ENTRY(softmax_16, qp_softmax_16, QP_SOFTMAX_16_FIELDS) \
	ENTRY(suppress, qp_suppress, QP_SUPPRESS_FIELDS) \
	ENTRY(update, qp_update, QP_UPDATE_FIELDS)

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
	ENTRY(QP_RESIZE_BILINEAR, qp_plain_resize_bilinear, resizing, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_SCALE_SUMS, qp_plain_scale_sums, scale_sums, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_UNSIGNED_AVERAGE_POOL, qp_plain_unsigned_average_pool, pool, 1, 1, qp_pool_cost) \
	ENTRY(QP_AVERAGE_POOL_16, qp_plain_average_pool_16, pool, 1, 1, qp_pool_cost) \
	ENTRY(QP_MAX_POOL_16, qp_plain_max_pool_16, pool, 1, 1, qp_pool_cost) \
	ENTRY(QP_MEAN_16, qp_plain_mean_16, mean, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_QUANTIZE_16, qp_plain_quantize_16, convert, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_DEQUANTIZE_16, qp_plain_dequantize_16, convert, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_SOFTMAX_TO_16, qp_plain_softmax_to_16, softmax, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_SOFTMAX_16, qp_plain_softmax_16, softmax_16, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_LOGISTIC_16, qp_plain_logistic_16, sigmoid, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_TANH_16, qp_plain_tanh_16, sigmoid, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_CURVE, qp_plain_curve, curve, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_RAMP, qp_plain_ramp, ramp, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_LSTM_CELL, qp_plain_lstm_cell, lstm_cell, 3, 3, qp_lstm_cell_cost) \
	ENTRY(QP_MATMUL, qp_plain_matmul, matmul, 2, 1, qp_matmul_cost) \
	ENTRY(QP_DIV, qp_plain_div, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_SQUARED_DIFFERENCE, qp_plain_squared_difference, binary, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_LOG_SOFTMAX, qp_plain_log_softmax, log_softmax, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_L2_NORMALIZE, qp_plain_l2_normalize, l2_normalize, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_CUMSUM, qp_plain_cumsum, cumsum, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_REDUCE, qp_plain_reduce, reduce, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_COMBINE, qp_plain_combine, combine, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_SELECT, qp_plain_select, select, 3, 1, qp_no_extra_cost) \
	ENTRY(QP_CAST, qp_plain_cast, cast, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_GATHER, qp_plain_gather, gather, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_UPDATE, qp_plain_update, update, 3, 1, qp_no_extra_cost) \
	ENTRY(QP_REAL, qp_plain_real, real, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_REAL_CONV, qp_plain_real_conv, real_conv, 1, 1, qp_real_conv_cost) \
	ENTRY(QP_REAL_DEPTHWISE, qp_plain_real_depthwise, real_conv, 1, 1, qp_real_conv_cost) \
	ENTRY(QP_REAL_TRANSPOSE_CONV, qp_plain_real_transpose_conv, real_conv, 1, 1, qp_real_transpose_conv_cost) \
	ENTRY(QP_REAL_AVERAGE_POOL, qp_plain_real_average_pool, real_pool, 1, 1, qp_real_pool_cost) \
	ENTRY(QP_REAL_L2_POOL, qp_plain_real_l2_pool, real_pool, 1, 1, qp_real_pool_cost) \
	ENTRY(QP_REAL_MAX_POOL, qp_plain_real_max_pool, real_pool, 1, 1, qp_real_pool_cost) \
	ENTRY(QP_REAL_LSTM_CELL, qp_plain_real_lstm_cell, real_lstm_cell, 3, 3, qp_lstm_cell_cost) \
	ENTRY(QP_REAL_SOFTMAX, qp_plain_real_softmax, real_rows, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_REAL_LOG_SOFTMAX, qp_plain_real_log_softmax, real_rows, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_REAL_L2_NORMALIZE, qp_plain_real_l2_normalize, real_rows, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_RESIZE_REAL, qp_plain_resize_real, real_resizing, 1, 1, qp_no_extra_cost) \
	ENTRY(QP_DECODE_BOXES, qp_plain_decode_boxes, decode_boxes, 2, 1, qp_no_extra_cost) \
	ENTRY(QP_SUPPRESS, qp_plain_suppress, suppress, 2, QP_MANY, qp_suppress_cost)

/* clang-format on */

#endif
