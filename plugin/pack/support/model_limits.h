/* docs/limits.md lists these. They keep every index that a kernel computes inside an int32_t. */
#ifndef QP_MODEL_LIMITS_H
#define QP_MODEL_LIMITS_H

enum {
	QP_MAX_MODEL_BYTES = 256 << 20,
	QP_MAX_MODEL_TENSOR_BYTES = 256 << 20,
	QP_MAX_OPERATORS = 1 << 14,
	QP_MAX_TENSORS = 1 << 16,
	/* The inputs and outputs of all operators together. */
	QP_MAX_OPERANDS = 1 << 17,
	/* Of all recurrent layers together. */
	QP_MAX_TIME_STEPS = 5500,
	/* The longest stride or dilated window, along one axis. */
	QP_MAX_WINDOW = 1 << 20,
	/* How many values an average may span. */
	QP_MAX_AVERAGED = 1 << 23,
	/* How many values lowering may compute or check: folded constants, tables and indices. */
	QP_MAX_PRECOMPUTED = 1 << 24,
};

/* Multiply-accumulates and other element operations in one inference. */
#define QP_MAX_WORK 5e11

#endif
