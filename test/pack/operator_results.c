#include "test/pack/operator_examples.h"

#include <float.h>
#include <math.h>

/* clang-format off */
#define PICTURE TENSOR((1, 3, 3, 1), (1, 2, 3, 4, 5, 6, 7, 8, 9))
#define MATRIX TENSOR((2, 3), (1, 2, 3, 4, 5, 6))
#define RAMP(scale) TENSOR((5), (-128, -3, 0, 3, 127), SCALE(scale))
#define ONE(value, scale) TENSOR((1, 1, 1, 1), (value), SCALE(scale))
#define UNIT(scale) TENSOR((1, 1, 1, 1), (1), SCALE(scale), CONSTANT)
#define SHARES SCALE(1 / 256.), .zero = -128
#define SIZES(...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), INT32)
#define TRUTHS(...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), BOOL)
#define WIDE(scale, ...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), INT16, SCALE(scale))
#define BYTES(shape, values, ...) TENSOR(shape, values, UINT8, __VA_ARGS__)
#define REAL(shape, values) TENSOR(shape, values, FLOAT32)
#define FIXED(shape, values) TENSOR(shape, values, FLOAT32, CONSTANT)
#define BIG 0x1p24
/* Three boxes, of which the first two overlap, with a background and two classes. */
#define DETECTOR TENSOR((1, 3, 4), (0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0), FLOAT32), \
	TENSOR((1, 3, 3), (0, 8, 1, 0, 2, 7, 9, 3, 4), SCALE(0.125)), \
	TENSOR((3, 4), (1, 1, 2, 2, 1, 1, 2, 2, 5, 5, 2, 2), FLOAT32, CONSTANT)
#define SUPPRESSION(by_class) .custom_options = (const struct named_number[]){ \
	{ "h_scale", 1 }, { "max_classes_per_detection", 1 }, { "max_detections", 3 }, \
	{ "nms_iou_threshold", 0.5 }, { "nms_score_threshold", 0.25 }, { "num_classes", 2 }, \
	{ "use_regular_nms", by_class }, { "w_scale", 1 }, { "x_scale", 8 }, { "y_scale", 8 }, { 0 } }

const struct example operator_results[] = {
	/* Padding adds nothing whatever the zero point, and its odd cell goes last. */
	{ "CONV_2D", { TENSOR((1, 2, 2, 1), (11, 12, 13, 14), .zero = 10),
	               TENSOR((1, 2, 2, 1), (1, 2, 3, 4), CONSTANT), INTEGERS(100) },
	  { TENSOR((1, 2, 2, 1), (127, 114, 111, 104)) }, .options = LIST(SAME, 1, 1) },
	/* Two groups, dilation, scales per channel and no bias. */
	{ "CONV_2D", { TENSOR((1, 1, 3, 2), (1, 2, 3, 4, 5, 6)),
	               TENSOR((2, 1, 2, 1), (1, 1, -1, 2), CONSTANT, SCALE(1, 2)) },
	  { TENSOR((1, 1, 1, 2), (6, 20)) }, .options = LIST(VALID, 1, 1, NONE, 2, 1) },
	{ "DEPTHWISE_CONV_2D", { PICTURE, TENSOR((1, 1, 1, 2), (1, -1), CONSTANT), INTEGERS(0, 8) },
	  { TENSOR((1, 2, 2, 2), (1, 6, 3, 5, 6, 1, 6, 0)) }, .options = LIST(SAME, 2, 2, 2, RELU6) },
	{ "TRANSPOSE_CONV", { INTEGERS(1, 1, 5, 1), TENSOR((1, 1, 3, 1), (1, 2, 3), CONSTANT),
	                      TENSOR((1, 1, 2, 1), (1, 10)), INTEGERS(1) },
	  { TENSOR((1, 1, 5, 1), (2, 3, 14, 21, 31)) }, .options = LIST(VALID, 2, 1) },
	{ "TRANSPOSE_CONV", { SIZES(1, 1, 2, 1), TENSOR((1, 1, 2, 1), (1, 2), CONSTANT), ONE(3, 1) },
	  { TENSOR((1, 1, 2, 1), (3, 6)) }, .options = LIST(VALID, 1, 1) },
	/* Rounding twice turns 5 / 4 into 2. */
	{ "FULLY_CONNECTED", { TENSOR((2, 2), (1, 2, -1, -2)), TENSOR((1, 2), (1, 2), CONSTANT) },
	  { TENSOR((2, 1), (2, -1), SCALE(4)) } },
	{ "AVERAGE_POOL_2D", { PICTURE }, { TENSOR((1, 2, 2, 1), (3, 5, 8, 9)) },
	  .options = LIST(SAME, 2, 2, 2, 2) },
	{ "MAX_POOL_2D", { PICTURE }, { TENSOR((1, 2, 2, 1), (5, 6, 8, 9)) },
	  .options = LIST(VALID, 1, 1, 2, 2) },
	{ "MEAN", { MATRIX, INTEGERS(-1, 1) }, { TENSOR((2), (4, 10), SCALE(0.5)) } },
	{ "REDUCE_MAX", { MATRIX, INTEGERS(0) }, { TENSOR((3), (4, 5, 6)) } },

	{ "ADD", { MATRIX, TENSOR((2, 1), (5, 100), SCALE(2)) },
	  { TENSOR((2, 3), (11, 12, 13, 127, 127, 127)) } },
	{ "SUB", { TENSOR((1), (4), CONSTANT), MATRIX }, { TENSOR((2, 3), (3, 2, 1, 0, 0, 0)) },
	  .options = LIST(RELU) },
	{ "MUL", { MATRIX, TENSOR((3), (2, 3, -99), .zero = 1) },
	  { TENSOR((2, 3), (1, 4, -128, 4, 10, -128)) } },
	{ "MAXIMUM", { MATRIX, TENSOR((1), (3), CONSTANT) }, { TENSOR((2, 3), (3, 3, 3, 4, 5, 6)) } },
	{ "MINIMUM", { MATRIX, TENSOR((3), (5, -1, 4)) }, { TENSOR((2, 3), (1, -1, 3, 4, -1, 4)) } },
	{ "PRELU", { TENSOR((2, 2), (-8, -8, 8, 8)), TENSOR((2), (1, -2), CONSTANT, SCALE(0.25)) },
	  { TENSOR((2, 2), (-2, 4, 8, 8)) } },

	{ "SOFTMAX", { TENSOR((2, 2), (7, 7, 0, 1)) }, { TENSOR((2, 2), (0, 0, -59, 59), SHARES) },
	  .float_option = LIST(1) },
	{ "LOGISTIC", { RAMP(0.25) }, { TENSOR((5), (-128, -46, 0, 46, 127), SHARES) } },
	{ "TANH", { RAMP(0.25) }, { TENSOR((5), (-128, -81, 0, 81, 127), SCALE(1 / 128.)) } },
	{ "HARD_SWISH", { RAMP(0.5) }, { TENSOR((5), (0, -3, 0, 9, 127), SCALE(0.125)) } },
	{ "HARD_SWISH", { RAMP(0.5) }, { TENSOR((5), (1, -1, 1, 1, 1), SCALE(1000)) } },
	{ "RELU", { RAMP(1) }, { TENSOR((5), (-9, -9, -9, -3, 127), SCALE(0.5), .zero = -9) } },
	{ "RELU6", { RAMP(0.5) }, { TENSOR((5), (0, 0, 0, 3, 12), SCALE(0.1)) } },
	{ "LEAKY_RELU", { RAMP(1) }, { TENSOR((5), (-32, -1, 0, 3, 127)) }, .float_option = LIST(0.25) },
	{ "QUANTIZE", { TENSOR((4), (-1.25, 0.24, 1.25, 99), FLOAT32) },
	  { TENSOR((4), (-2, 1, 4, 127), SCALE(0.5), .zero = 1) } },
	{ "QUANTIZE", { TENSOR((2), (0, 255), UINT8, .zero = 128) }, { TENSOR((2), (-128, 127)) } },
	{ "QUANTIZE", { TENSOR((2), (-128, 127)) }, { TENSOR((2), (0, 255), UINT8, .zero = 128) } },
	{ "DEQUANTIZE", { RAMP(0.5) }, { TENSOR((5), (-64, -1.5, 0, 1.5, 63.5), FLOAT32) } },
	{ "DEQUANTIZE", { TENSOR((2), (0, 255), UINT8, .zero = 5) }, { TENSOR((2), (-5, 250), FLOAT32) } },
	{ "ARG_MAX", { TENSOR((2, 3), (1, 7, 7, 9, 0, 9)), INTEGERS(-1) }, { SIZES(1, 0) } },

	{ "RESHAPE", { MATRIX, INTEGERS(3, -1) }, { TENSOR((3, 2), (1, 2, 3, 4, 5, 6)) } },
	{ "SQUEEZE", { TENSOR((1, 2, 1), (1, 2)) }, { TENSOR((1, 2), (1, 2)) }, .list_option = LIST(-1) },
	{ "EXPAND_DIMS", { TENSOR((2), (1, 2)), INTEGERS(-1) }, { TENSOR((2, 1), (1, 2)) } },
	{ "TRANSPOSE", { MATRIX, INTEGERS(1, 0) }, { TENSOR((3, 2), (1, 4, 2, 5, 3, 6)) } },
	{ "TRANSPOSE", { TENSOR((2, 2), (0.5, 1, 2, 3), FLOAT32), INTEGERS(1, 0) },
	  { TENSOR((2, 2), (0.5, 2, 1, 3), FLOAT32) } },
	{ "PAD", { TENSOR((1, 2), (1, 2), .zero = -7), INTEGERS(0, 1, 1, 0) },
	  { TENSOR((2, 3), (-7, 1, 2, -7, -7, -7), .zero = -7) } },
	{ "PADV2", { TENSOR((1), (1)), INTEGERS(2, 1), TENSOR((1), (9), CONSTANT) },
	  { TENSOR((4), (9, 9, 1, 9)) } },
	{ "CONCATENATION", { TENSOR((2, 1), (8, 9)), MATRIX },
	  { TENSOR((2, 4), (8, 1, 2, 3, 9, 4, 5, 6)) }, .options = LIST(-1) },
	{ "PACK", { TENSOR((2), (1, 2)), TENSOR((2), (3, 4)) }, { TENSOR((2, 2), (1, 3, 2, 4)) },
	  .options = LIST(2, 1) },
	{ "UNPACK", { MATRIX }, { TENSOR((3), (1, 2, 3)), TENSOR((3), (4, 5, 6)) }, .options = LIST(2, 0) },
	{ "SPLIT", { INTEGERS(1), MATRIX },
	  { TENSOR((2, 1), (1, 4)), TENSOR((2, 1), (2, 5)), TENSOR((2, 1), (3, 6)) } },
	{ "SPLIT_V", { MATRIX, INTEGERS(-1, 1), INTEGERS(1) },
	  { TENSOR((2, 2), (1, 2, 4, 5)), TENSOR((2, 1), (3, 6)) } },
	{ "SLICE", { MATRIX, INTEGERS(1, 1), INTEGERS(1, -1) }, { TENSOR((1, 2), (5, 6)) } },
	{ "STRIDED_SLICE", { MATRIX, INTEGERS(-1, 9), INTEGERS(0, 0), INTEGERS(1, -2) },
	  { TENSOR((2), (6, 4)) }, .options = LIST(0, 2, 0, 0, 1) },
	{ "FILL", { INTEGERS(2, 2), { .values = LIST(7) } }, { TENSOR((2, 2), (7, 7, 7, 7)) } },
	{ "RESIZE_NEAREST_NEIGHBOR", { PICTURE, INTEGERS(1, 4) }, { TENSOR((1, 1, 4, 1), (4, 5, 5, 6)) },
	  .options = LIST(false, true) },
	{ "RESIZE_BILINEAR", { TENSOR((1, 1, 2, 1), (-10, 11)), INTEGERS(1, 3) },
	  { TENSOR((1, 1, 3, 1), (-10, 1, 11)) }, .options = LIST(0, 0, true) },

	{ "BATCH_MATMUL", { MATRIX, TENSOR((2, 3, 1), (2, 1, 1, 1, 1, 3), .zero = 1) },
	  { TENSOR((2, 2, 1), (1, 4, 6, 12)) } },
	{ "BATCH_MATMUL", { MATRIX, TENSOR((1, 2), (1, -1), CONSTANT) }, { TENSOR((3, 1), (-3, -3, -3)) },
	  .options = LIST(true, true) },
	{ "FULLY_CONNECTED", { MATRIX, TENSOR((1, 3), (1, 0, -1)), TENSOR((1), (10), INT32, CONSTANT, SCALE(1)) },
	  { TENSOR((2, 1), (8, 8)) } },
	{ "SUM", { MATRIX, INTEGERS(1) }, { TENSOR((2), (6, 15)) } },
	{ "REDUCE_MIN", { MATRIX, INTEGERS(1) }, { TENSOR((2), (1, 4)) } },
	{ "REDUCE_MAX", { TENSOR((2, 2, 2), (1, 2, 3, 8, 5, 6, 7, 4)), INTEGERS(0, 2) }, { TENSOR((2), (6, 8)) } },
	{ "ARG_MIN", { TENSOR((2, 3), (7, 1, 1, 0, 9, 0)), INTEGERS(1) }, { SIZES(1, 0) } },
	{ "CUMSUM", { MATRIX, INTEGERS(1) }, { TENSOR((2, 3), (5, 3, 0, 11, 6, 0)) }, .options = LIST(true, true) },
	{ "ADD_N", { MATRIX, MATRIX, MATRIX }, { TENSOR((2, 3), (3, 6, 9, 12, 15, 18)) } },
	{ "DIV", { TENSOR((5), (9, -9, 7, -7, 0)), TENSOR((5), (4, 3, 0, 0, 0)) },
	  { TENSOR((5), (9, -12, 127, -128, 0), SCALE(0.25)) } },
	{ "SQUARED_DIFFERENCE", { MATRIX, TENSOR((2, 1), (2, 0), SCALE(2)) }, { TENSOR((2, 3), (9, 4, 1, 16, 25, 36)) } },
	{ "ABS", { RAMP(1) }, { TENSOR((5), (127, 6, 0, 6, 127), SCALE(0.5)) } },
	{ "RSQRT", { TENSOR((4), (0, 1, 4, 100)) }, { TENSOR((4), (127, 100, 50, 10), SCALE(0.01)) } },
	{ "ELU", { RAMP(0.25) }, { TENSOR((5), (-100, -53, 0, 75, 127), SCALE(0.01)) } },
	{ "EXP", { RAMP(0.25) }, { TENSOR((5), (0, 9, 20, 42, 127), SCALE(0.05)) } },
	{ "GELU", { RAMP(0.25) }, { TENSOR((5), (0, -17, 0, 58, 127), SCALE(0.01)) } },
	{ "RELU_0_TO_1", { RAMP(0.25) }, { TENSOR((5), (0, 0, 0, 6, 8), SCALE(0.125)) } },
	{ "RELU_N1_TO_1", { RAMP(0.25) }, { TENSOR((5), (-8, -6, 0, 6, 8), SCALE(0.125)) } },
	{ "LOG_SOFTMAX", { TENSOR((2, 2), (7, 7, 0, 1)) }, { TENSOR((2, 2), (116, 116, 106, 122), SCALE(1 / 16.), .zero = 127) } },
	{ "L2_NORMALIZATION", { TENSOR((2, 2), (3, -4, 0, 0)) }, { TENSOR((2, 2), (77, -102, 0, 0), SCALE(1 / 128.)) } },

	{ "CONCATENATION", { TENSOR((2), (3, 100), SCALE(2), .zero = 1), TENSOR((1), (5)) }, { TENSOR((3), (4, 127, 5)) } },
	{ "BROADCAST_TO", { TENSOR((2, 1), (1, 2)), INTEGERS(2, 2) }, { TENSOR((2, 2), (1, 1, 2, 2)) } },
	{ "REVERSE_V2", { MATRIX, INTEGERS(-1) }, { TENSOR((2, 3), (3, 2, 1, 6, 5, 4)) } },
	{ "MIRROR_PAD", { TENSOR((3), (1, 2, 3)), INTEGERS(2, 1) }, { TENSOR((6), (3, 2, 1, 2, 3, 2)) } },
	{ "MIRROR_PAD", { TENSOR((3), (1, 2, 3)), INTEGERS(2, 1) }, { TENSOR((6), (2, 1, 1, 2, 3, 3)) }, .options = LIST(true) },
	{ "DEPTH_TO_SPACE", { TENSOR((1, 1, 2, 4), (1, 2, 3, 4, 5, 6, 7, 8)) },
	  { TENSOR((1, 2, 4, 1), (1, 2, 5, 6, 3, 4, 7, 8)) }, .options = LIST(2) },
	{ "SPACE_TO_DEPTH", { TENSOR((1, 2, 4, 1), (1, 2, 5, 6, 3, 4, 7, 8)) },
	  { TENSOR((1, 1, 2, 4), (1, 2, 3, 4, 5, 6, 7, 8)) }, .options = LIST(2) },
	{ "SPACE_TO_BATCH_ND", { TENSOR((1, 3, 1), (1, 2, 3), .zero = 9), INTEGERS(2), INTEGERS(1, 0) },
	  { TENSOR((2, 2, 1), (9, 2, 1, 3), .zero = 9) } },
	{ "BATCH_TO_SPACE_ND", { TENSOR((2, 2, 1), (9, 2, 1, 3)), INTEGERS(2), INTEGERS(1, 0) }, { TENSOR((1, 3, 1), (1, 2, 3)) } },
	{ "GATHER", { MATRIX, SIZES(2, 0) }, { TENSOR((2), (3, 4)) }, .options = LIST(1, 1) },
	{ "GATHER_ND", { MATRIX, TENSOR((2, 2), (1, 0, 0, 2), INT64) }, { TENSOR((2), (4, 3)) } },
	{ "EMBEDDING_LOOKUP", { SIZES(1), MATRIX }, { TENSOR((1, 3), (4, 5, 6)) } },
	{ "DYNAMIC_UPDATE_SLICE", { MATRIX, TENSOR((1, 2), (8, 9)), SIZES(-1, 5) }, { TENSOR((2, 3), (1, 8, 9, 4, 5, 6)) } },
	{ "ZEROS_LIKE", { SIZES(1, 2) }, { SIZES(0, 0) } },

	/* Truth values. */
	{ "EQUAL", { TENSOR((3), (1, 2, 3), SCALE(0.5)), TENSOR((1), (4), SCALE(0.25)) }, { TRUTHS(0, 1, 0) } },
	{ "NOT_EQUAL", { REALS(1, 2, NAN), REALS(2, 2, NAN) }, { TRUTHS(1, 0, 1) } },
	{ "LESS", { SIZES(1, 2, 3), INTEGERS(2) }, { TRUTHS(1, 0, 0) } },
	{ "LESS_EQUAL", { SIZES(1, 2, 3), INTEGERS(2) }, { TRUTHS(1, 1, 0) } },
	{ "GREATER", { SIZES(1, 2, 3), INTEGERS(2) }, { TRUTHS(0, 0, 1) } },
	{ "GREATER_EQUAL", { REALS(1, 2, 3, NAN), REALS(2) }, { TRUTHS(0, 1, 1, 0) } },
	{ "LOGICAL_AND", { TRUTHS(0, 1, 2), TRUTHS(1, 0, 1) }, { TRUTHS(0, 0, 1) } },
	{ "LOGICAL_OR", { TRUTHS(0, 1, 0), TRUTHS(0, 0, 2) }, { TRUTHS(0, 1, 1) } },
	{ "LOGICAL_NOT", { TRUTHS(0, 1) }, { TRUTHS(1, 0) } },
	{ "REDUCE_ALL", { TENSOR((2, 2), (1, 1, 0, 1), BOOL), INTEGERS(1) }, { TRUTHS(1, 0) } },
	{ "REDUCE_ANY", { TENSOR((2, 2), (0, 0, 0, 1), BOOL), INTEGERS(1) }, { TRUTHS(0, 1) } },
	{ "SELECT", { TRUTHS(0, 1), MATRIX, TENSOR((1), (9)) }, { TENSOR((2, 3), (9, 9, 9, 4, 5, 6)) } },
	{ "SELECT_V2", { TRUTHS(0, 1, 0), MATRIX, TENSOR((1), (9)) }, { TENSOR((2, 3), (9, 2, 9, 9, 5, 9)) } },

	/* Legacy uint8. Its fully connected layer rounds once, and its averages round ties up. */
	{ "CONV_2D", { BYTES((1, 1, 2, 1), (0, 255), .zero = 3), BYTES((1, 1, 1, 1), (0), CONSTANT, .zero = 200) },
	  { BYTES((1, 1, 2, 1), (202, 3), SCALE(256), .zero = 200) }, .options = LIST(SAME, 1, 1) },
	{ "FULLY_CONNECTED", { BYTES((1, 2), (1, 2), .zero = 0), BYTES((1, 2), (8, 9), CONSTANT, .zero = 7) },
	  { BYTES((1, 1), (1), SCALE(4)) } },
	{ "AVERAGE_POOL_2D", { BYTES((1, 1, 2, 1), (1, 2), .zero = 0) }, { BYTES((1, 1, 1, 1), (2), .zero = 0) },
	  .options = LIST(VALID, 1, 1, 2, 1) },
	{ "RESIZE_BILINEAR", { BYTES((1, 1, 2, 1), (0, 255), .zero = 0), INTEGERS(1, 3) },
	  { BYTES((1, 1, 3, 1), (0, 128, 255), .zero = 0) }, .options = LIST(0, 0, true) },
	{ "RELU6", { BYTES((3), (0, 13, 255), .zero = 10) }, { BYTES((3), (0, 6, 12), SCALE(0.5)) } },

	/* 16-bit activations. With 64-bit sums, 5 / 4 is rounded once. */
	{ "FULLY_CONNECTED", { TENSOR((2, 1), (5, -30000), INT16), TENSOR((1, 1), (1), CONSTANT) },
	  { TENSOR((2, 1), (1, -7500), INT16, SCALE(4)) } },
	{ "ADD", { WIDE(1, 300, 30000), WIDE(2, -50, 2000) }, { WIDE(1, 200, 32767) } },
	{ "LEAKY_RELU", { WIDE(1, -4000, 4000) }, { WIDE(1, -1000, 4000) }, .float_option = LIST(0.25) },
	{ "LOGISTIC", { WIDE(1 / 4096., 0, 4096, -4096) }, { WIDE(1 / 32768., 16384, 23956, 8812) } },
	{ "TANH", { WIDE(1 / 4096., 0, 4096, -4096) }, { WIDE(1 / 32768., 0, 24956, -24956) } },
	{ "SOFTMAX", { WIDE(1, 7, 7, -900) }, { WIDE(1 / 32768., 16384, 16384, 1) }, .float_option = LIST(1) },
	{ "SOFTMAX", { TENSOR((2), (7, 7)) }, { TENSOR((2), (0, 0), INT16, SCALE(1 / 65536.), .zero = -32768) },
	  .float_option = LIST(1) },
	{ "MEAN", { WIDE(1, 1000, 3000), INTEGERS(0) }, { WIDE(1, 2000) }, .options = LIST(true) },
	{ "PAD", { TENSOR((1, 1), (300), INT16), INTEGERS(0, 1, 1, 0) }, { TENSOR((2, 2), (0, 300, 0, 0), INT16) } },
	{ "QUANTIZE", { REALS(-300.5, 1e9) }, { WIDE(1, -301, 32767) } },
	{ "QUANTIZE", { WIDE(1, -512, 32767) }, { TENSOR((2), (-4, 127), SCALE(128)) } },

	/* Float32. */
	{ "CEIL", { REALS(-1.5, -0.5, 1.25) }, { REALS(-1, -0.0, 2) } },
	{ "FLOOR", { REALS(-1.5, 2, 1.75) }, { REALS(-2, 2, 1) } },
	{ "ROUND", { REALS(-1.5, 2.5, 2.75) }, { REALS(-2, 2, 3) } },
	{ "NEG", { REALS(-1.5, 2) }, { REALS(1.5, -2) } },
	{ "SQUARE", { REALS(-1.5) }, { REALS(2.25) } },
	{ "SQRT", { REALS(2, 0, -1) }, { REALS(M_SQRT2, 0, NAN) } },
	{ "LOG", { REALS(2, 0) }, { REALS(M_LN2, -INFINITY) } },
	{ "EXP", { REALS(1, -200, 200) }, { REALS(M_E, 0, INFINITY) } },
	{ "SIN", { REALS(0, 1) }, { REALS(0, 0.8414709848) } },
	{ "COS", { REALS(0, 1) }, { REALS(1, 0.5403023059) } },
	{ "DIV", { REALS(1, 0), REALS(3, 0) }, { REALS(1 / 3., NAN) } },
	{ "MEAN", { REALS(1, 2), INTEGERS(0) }, { REALS(1.5) }, .options = LIST(true) },
	{ "SOFTMAX", { REALS(3, 3, -999) }, { REALS(0.5, 0.5, 0) }, .float_option = LIST(1) },
	{ "CAST", { REALS(-1.75, 1e30, NAN) }, { SIZES(-1, INT32_MAX, 0) } },
	{ "TFLite_Detection_PostProcess", { DETECTOR },
	  { TENSOR((1, 3, 4), (0, 0, 2, 2, 4, 4, 6, 6, 0, 0, 0, 0), FLOAT32), TENSOR((1, 3), (0, 1, 0), FLOAT32),
	    TENSOR((1, 3), (1, 0.5, 0), FLOAT32), REALS(2) }, SUPPRESSION(false) },
	{ "TFLite_Detection_PostProcess", { DETECTOR },
	  { TENSOR((1, 3, 4), (0, 0, 2, 2, 0, 0.25, 2, 2.25, 4, 4, 6, 6), FLOAT32), TENSOR((1, 3), (0, 1, 1), FLOAT32),
	    TENSOR((1, 3), (1, 0.875, 0.5), FLOAT32), REALS(3) }, SUPPRESSION(true) },

	/* TFLite Micro's results. Each is a step away if its ratio is taken in another precision. */
	{ "FULLY_CONNECTED", { ONE(5, 1.4), TENSOR((1, 1), (1), SCALE(0.54), CONSTANT) }, { ONE(11, 0.36) } },
	{ "CONV_2D", { ONE(70, 0.54), UNIT(0.9) }, { ONE(122, 0.28) }, .options = LIST(SAME, 1, 1) },
	{ "CONV_2D", { ONE(15, 0.7), UNIT(0.28) }, { ONE(25, 0.12) }, .options = LIST(SAME, 1, 1) },
	{ "ADD", { ONE(51, 0.7), UNIT(1.2) }, { ONE(102, 0.36) } },
	{ "SUB", { ONE(23, 0.9), UNIT(0.36) }, { ONE(56, 0.36) } },
	{ "MUL", { ONE(3, 1.4), UNIT(0.7) }, { ONE(24, 0.12) } },
	{ "PRELU", { ONE(30, 0.9), UNIT(0.28) }, { ONE(67, 0.4) } },
	{ "RELU", { ONE(19, 0.42) }, { ONE(67, 0.12) } },
	{ "LEAKY_RELU", { ONE(-10, 0.42) }, { ONE(-32, 0.12) }, .float_option = LIST(0.9) },
	{ "QUANTIZE", { ONE(-43, 0.6) }, { ONE(-65, 0.4) } },
	{ "MEAN", { ONE(25, 0.7), INTEGERS(3) }, { ONE(62, 0.28) }, .options = LIST(true) },

	/* TFLite Micro has no answer to these. */
	{ "TILE", { TENSOR((2, 1), (1, 2)), INTEGERS(2, 3) },
	  { TENSOR((4, 3), (1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2)) } },
	{ "QUANTIZE", { TENSOR((6), (NAN, INFINITY, -INFINITY, 3e38, -3e38, 1e-45), FLOAT32) },
	  { TENSOR((6), (5, 127, -128, 127, -128, 5), SCALE(1e-3), .zero = 5) } },
	{ "QUANTIZE", { TENSOR((3), (-9, 1, 999), FLOAT32) }, { TENSOR((3), (0, 4, 255), UINT8, .zero = 3) } },
	{ "QUANTIZE", { RAMP(1e20) }, { TENSOR((5), (-128, -128, 0, 127, 127), SCALE(1e-20)) } },
	{ "ADD", { RAMP(1), RAMP(1) }, { TENSOR((5), (-128, -128, 0, 127, 127), SCALE(1e-9)) } },
	{ "TANH", { RAMP(1e-10) }, { TENSOR((5), (0, 0, 0, 0, 0), SCALE(1 / 128.)) } },
	{ "RELU6", { RAMP(1e-10) }, { TENSOR((5), (0, 0, 0, 3, 127)) } },
	{ "ARG_MAX", { MATRIX, INTEGERS(0) }, { TENSOR((3), (1, 1, 1), INT64) } },
	{ "SOFTMAX", { TENSOR((4), (-128, 0, 1, 127), SCALE(1e-9)) },
	  { TENSOR((4), (-64, -64, -64, -64), SHARES) }, .float_option = LIST(1) },

	/* Where the reference kernels stop short of infinity, and where they do not. */
	{ "ADD", { REALS(3e38, -INFINITY), REALS(3e38) }, { REALS(FLT_MAX, -FLT_MAX) } },
	{ "SUB", { REALS(INFINITY, -INFINITY), REALS(1) }, { REALS(FLT_MAX, 0) }, .options = LIST(RELU) },
	{ "MUL", { REALS(3e38, -3e38), REALS(2) }, { REALS(FLT_MAX, -FLT_MAX) } },
	{ "DIV", { REALS(1, -1), REALS(0) }, { REALS(FLT_MAX, -FLT_MAX) } },
	{ "SQUARED_DIFFERENCE", { REALS(3e38), REALS(0) }, { REALS(INFINITY) } },
	{ "REDUCE_MAX", { TENSOR((3, 2), (-INFINITY, -INFINITY, NAN, 1, 1, INFINITY), FLOAT32), INTEGERS(1) },
	  { REALS(-FLT_MAX, 1, INFINITY) } },
	{ "REDUCE_MIN", { TENSOR((2, 2), (INFINITY, INFINITY, NAN, 1), FLOAT32), INTEGERS(1) }, { REALS(FLT_MAX, 1) } },

	/* Arithmetic on shapes. */
	{ "ADD", { SIZES(1, -5), SIZES(2) }, { SIZES(3, -3) }, .options = LIST(RELU) },
	{ "SUB", { SIZES(3, -5), SIZES(2) }, { SIZES(1, 0) }, .options = LIST(RELU) },
	{ "SHAPE", { MATRIX }, { SIZES(2, 3) } },
	{ "ADD", { INTEGERS(1, 2), INTEGERS(300) }, { SIZES(301, 302) } },
	{ "SUB", { INTEGERS(1, 2), INTEGERS(300) }, { SIZES(-299, -298) } },
	{ "MUL", { INTEGERS(1, 2), INTEGERS(300, 7) }, { SIZES(300, 14) } },
	{ "MAXIMUM", { INTEGERS(1, 400), INTEGERS(300) }, { SIZES(300, 400) } },
	{ "MINIMUM", { INTEGERS(1, 400), INTEGERS(300) }, { SIZES(1, 300) } },
	{ "FLOOR_DIV", { INTEGERS(7, -7, -8), INTEGERS(2) }, { SIZES(3, -4, -4) } },
	{ "FLOOR_MOD", { INTEGERS(7, -7, 7), INTEGERS(3, 3, 0) }, { SIZES(1, 2, 0) } },
	{ "BROADCAST_ARGS", { INTEGERS(3, 1), INTEGERS(2, 1, 4) }, { SIZES(2, 3, 4) } },
	{ "CAST", { INTEGERS(-1, 300) }, { TENSOR((2), (-1, 300), INT64) } },
	{ "GATHER", { INTEGERS(10, 20, 30), INTEGERS(2, 0) }, { SIZES(30, 10) } },
	{ "REDUCE_PROD", { INTEGERS(2, 3, 7), INTEGERS(0) }, { SIZES(42) }, .options = LIST(true) },

	/* In float32, 2^24 + 1 is 2^24, so these sums show their order, and that the bias comes last. */
	{ "CONV_2D", { REAL((1, 2, 1, 2), (BIG, 1, 1, -BIG)), FIXED((1, 2, 1, 2), (1, 1, 1, 1)), FIXED((1), (0.5)) },
	  { REAL((1, 2, 1, 1), (0.5, -BIG + 2)) }, .options = LIST(SAME, 1, 1) },
	{ "TRANSPOSE_CONV", { INTEGERS(1, 1, 3, 1), FIXED((1, 1, 3, 1), (1, 1, 1)), REAL((1, 1, 3, 1), (BIG, 1, -BIG)) },
	  { REAL((1, 1, 3, 1), (BIG, 0, 1 - BIG)) }, .options = LIST(SAME, 1, 1) },
	/* Padding is skipped, so it makes no NaN of an infinite weight. */
	{ "DEPTHWISE_CONV_2D", { REAL((1, 1, 1, 2), (2, 3)), FIXED((1, 1, 2, 2), (1, 4, INFINITY, 1)) },
	  { REAL((1, 1, 1, 2), (2, 6)) }, .options = LIST(SAME, 1, 1, 1, RELU6) },
	/* A fused multiply-add would leave 2^-24. Infinity is clamped, and every NaN is the same. */
	{ "FULLY_CONNECTED", { REAL((4, 2), (-1 - 0x1p-11, 1 + 0x1p-12, INFINITY, 0, INFINITY, -INFINITY, 0x1p-149, 0)),
	                       FIXED((1, 2), (1, 1 + 0x1p-12)) }, { REAL((4, 1), (0, FLT_MAX, NAN, 0x1p-149)) } },
	{ "FULLY_CONNECTED", { REAL((1, 2), (1, 2)), REAL((2, 2), (3, 4, -5, 1)), REALS(0.5, 1) },
	  { REAL((1, 2), (11.5, 0)) }, .options = LIST(RELU) },
	{ "BATCH_MATMUL", { REAL((1, 2), (1, 2)), REAL((2, 2), (3, 4, INFINITY, 1)) }, { REAL((1, 2), (INFINITY, 6)) } },
	{ "AVERAGE_POOL_2D", { REAL((1, 1, 3, 1), (1, 2, 5)) }, { REAL((1, 1, 2, 1), (1.5, 5)) }, .options = LIST(SAME, 2, 1, 2, 1) },
	{ "MAX_POOL_2D", { REAL((1, 1, 3, 1), (-0.0, 0, NAN)) }, { REAL((1, 1, 2, 1), (-0.0, -FLT_MAX)) }, .options = LIST(SAME, 2, 1, 2, 1) },
	{ "L2_POOL_2D", { REAL((1, 1, 2, 1), (1, -7)) }, { REAL((1, 1, 1, 1), (5)) }, .options = LIST(VALID, 1, 1, 2, 1) },
	{ "PRELU", { REALS(-2, -0.0, 3, -NAN), REALS(-0.25) }, { REALS(0.5, -0.0, 3, NAN) } },
	{ "POW", { REALS(3, -2, -2, 0), REALS(2, -3, 0.5, 0) }, { REALS(9, -0.125, NAN, 1) } },
	{ "FLOOR_MOD", { REALS(7.5, -7.5, 1), REALS(2, 2, 0) }, { REALS(1.5, 0.5, NAN) } },

	/* Weights that are widened or expanded while packing. */
	{ "DEQUANTIZE", { TENSOR((6), (0x3c00, 0xc248, 0x0001, 0x8000, 0x7c00, 0xfe01), FLOAT16, CONSTANT) },
	  { REALS(1, -3.140625, 0x1p-24, -0.0, INFINITY, NAN) } },
	{ "DEQUANTIZE", { TENSOR((2), (0x3f80, 0xc049), BFLOAT16, CONSTANT) }, { REALS(1, -3.140625) } },
	{ "DEQUANTIZE", { TENSOR((2, 2), (1, 2, 3, 4), CONSTANT, SCALE(1, 0.5), .quantized_axis = 1) }, { REAL((2, 2), (1, 1, 3, 2)) } },
	{ "FULLY_CONNECTED", { REAL((1, 2), (0.25, 1)), TENSOR((2, 2), (1, 2, -3, 4), CONSTANT, SCALE(1, 0.5)) }, { REAL((1, 2), (2.25, 1.625)) } },
	{ "FULLY_CONNECTED", { REAL((1, 2), (0.25, 1)), TENSOR((1, 2), (255, 2), UINT8, CONSTANT) }, { REAL((1, 1), (1.75)) } },
	{ "FULLY_CONNECTED", { TENSOR((1, 3), (1, 2, 4)), TENSOR((1, 3), (0x87, 0x0f), INT4, CONSTANT, SCALE(1)) }, { TENSOR((1, 1), (-13)) } },
	{ "BATCH_MATMUL", { REAL((1, 2), (0.25, 1)), TENSOR((2, 2), (1, 2, -3, 4), CONSTANT, SCALE(1, 0.5), .quantized_axis = 1) },
	  { REAL((1, 2), (-2.75, 2.25)) } },
	{ "EMBEDDING_LOOKUP", { SIZES(1), TENSOR((2, 2), (1, 2, -3, 4), CONSTANT, SCALE(1, 0.5)) }, { REAL((1, 2), (-1.5, 2)) } },
	{ "DENSIFY", { TENSOR((2, 4), (1, 2, 3, 4), CONSTANT, .sparse = &(const struct sparsity){ LIST(0, 1, 2), LIST(1), LIST(0, 1, 2), LIST(1, 0) }) },
	  { TENSOR((2, 4), (0, 0, 1, 2, 3, 4, 0, 0)) } },
	{ "DEQUANTIZE", { TENSOR((2, 2), (0x3c00), FLOAT16, CONSTANT, .sparse = &(const struct sparsity){ LIST(1, 0), .starts = LIST(0, 1, 1), .indices = LIST(1) }) },
	  { REAL((2, 2), (0, 0, 1, 0)) } },
	{ 0 },
};
/* clang-format on */
