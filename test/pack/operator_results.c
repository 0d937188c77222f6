#include "test/pack/operator_examples.h"

#include <math.h>

/* clang-format off */
#define PICTURE TENSOR((1, 3, 3, 1), (1, 2, 3, 4, 5, 6, 7, 8, 9))
#define MATRIX TENSOR((2, 3), (1, 2, 3, 4, 5, 6))
#define RAMP(scale) TENSOR((5), (-128, -3, 0, 3, 127), SCALE(scale))
#define ONE(value, scale) TENSOR((1, 1, 1, 1), (value), SCALE(scale))
#define UNIT(scale) TENSOR((1, 1, 1, 1), (1), SCALE(scale), CONSTANT)
#define SHARES SCALE(1 / 256.), .zero = -128
#define SIZES(...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), INT32)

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

	/* Arithmetic on shapes. */
	{ "SHAPE", { MATRIX }, { SIZES(2, 3) } },
	{ "ADD", { INTEGERS(1, 2), INTEGERS(300) }, { SIZES(301, 302) } },
	{ "SUB", { INTEGERS(1, 2), INTEGERS(300) }, { SIZES(-299, -298) } },
	{ "MUL", { INTEGERS(1, 2), INTEGERS(300, 7) }, { SIZES(300, 14) } },
	{ "MAXIMUM", { INTEGERS(1, 400), INTEGERS(300) }, { SIZES(300, 400) } },
	{ "MINIMUM", { INTEGERS(1, 400), INTEGERS(300) }, { SIZES(1, 300) } },
	{ "FLOOR_DIV", { INTEGERS(7, -7, -8), INTEGERS(2) }, { SIZES(3, -4, -4) } },
	{ "CAST", { INTEGERS(-1, 300) }, { TENSOR((2), (-1, 300), INT64) } },
	{ "GATHER", { INTEGERS(10, 20, 30), INTEGERS(2, 0) }, { SIZES(30, 10) } },
	{ "REDUCE_PROD", { INTEGERS(2, 3, 7), INTEGERS(0) }, { SIZES(42) }, .options = LIST(true) },
	{ 0 },
};
/* clang-format on */
