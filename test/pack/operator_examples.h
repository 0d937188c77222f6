/* Models of one operator: what it computes, and what it refuses. */
#ifndef QP_TEST_OPERATOR_EXAMPLES_H
#define QP_TEST_OPERATOR_EXAMPLES_H

#include "test/pack/model_builder.h"

#define MAX_OPERANDS 5

struct example {
	const char *name;
	/* Each list ends before the first tensor with neither shape nor values. */
	struct test_tensor in[MAX_OPERANDS], out[MAX_OPERANDS];
	struct list options, float_option, list_option;
	const struct named_number *custom_options;
	/* For a refusal: the limit as docs/operators.md words it, and a part of the message. */
	const char *limit, *message;
};

/* Both end with an entry that has no name. */
extern const struct example operator_results[], operator_refusals[];

/* clang-format off */
/* TENSOR((1, 2), (5, -5), .zero = 3) has the shape [1, 2] and holds 5 and -5. */
#define TENSOR(sizes, ...) { .shape = LIST sizes, .values = LIST __VA_ARGS__ }
#define SHAPED(...) { .shape = LIST __VA_ARGS__ }
#define LENGTH(...) ((double)sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))
#define INTEGERS(...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), INT32, CONSTANT)
#define SCALE(...) .scales = LIST(__VA_ARGS__)
/* Of the arrays `tensors` and `operators`. */
#define MODEL(...) { tensors, operators, COUNT(tensors), COUNT(operators), __VA_ARGS__ }
#define REALS(...) TENSOR((LENGTH(__VA_ARGS__)), (__VA_ARGS__), FLOAT32)
#define CONSTANT .constant = true
/* clang-format on */

enum {
	SAME,
	VALID
};
enum {
	NONE,
	RELU,
	RELU_N1_TO_1,
	RELU6,
	TANH
};

#endif
