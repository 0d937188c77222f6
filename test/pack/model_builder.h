/* Writes tiny .tflite models for tests. */
#ifndef QP_TEST_MODEL_BUILDER_H
#define QP_TEST_MODEL_BUILDER_H

#include "plugin/pack/tflite/tflite.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

struct list {
	size_t count;
	const double *at;
};

/* clang-format off */
#define LIST(...) { COUNT(((const double[]){ __VA_ARGS__ })), (const double[]){ __VA_ARGS__ } }
/* clang-format on */

enum test_type {
	INT8,
	UINT8,
	INT16,
	INT32,
	INT64,
	FLOAT32,
	BOOL,
	RESOURCE,
	/* The values of these three are their bits. Those of INT4 come two to a byte. */
	FLOAT16,
	BFLOAT16,
	INT4
};

/* The level after the first is sparse, and any after that belong to blocks of 2. */
struct sparsity {
	struct list order, block_axes, starts, indices;
};

struct test_tensor {
	struct list shape, values;
	enum test_type type;
	/* A tensor of bytes that is given no scale has the scale 1. */
	struct list scales;
	int zero, quantized_axis;
	/* Stores the values in the model. */
	bool constant;
	bool variable;
	const struct sparsity *sparse;
	struct list shape_signature;
	const char *name;
};

/* A list of these ends with an entry that has no name. */
struct named_number {
	const char *name;
	float value;
};

struct test_operator {
	/* A name that the schema lacks makes a custom operator. */
	const char *name;
	/* Tensor indices. */
	struct list inputs, outputs;
	/*
	 * By field number, or word by word for a custom operator. Options that are floats or lists
	 * have no other field.
	 */
	struct list options, float_option, list_option;
	/* Of a variable's handle. */
	const char *variable;
	const struct named_number *custom_options;
};

struct test_model {
	const struct test_tensor *tensors;
	const struct test_operator *operators;
	size_t tensor_count, operator_count;
	struct list inputs, outputs;
	/* The signature's name for the first input, or NULL for a model without a signature. */
	const char *input_name;
	/* A second subgraph, or NULL. If it has an `input_name`, its signature is serving_default.
	 */
	const struct test_model *second;
	struct qplug_packing packing;
};

struct bytes {
	uint8_t *data;
	size_t size;
};

/* Also saves a copy in the folder QPLUG_TEST_CORPUS, if that is set, as a seed for fuzzing. */
struct bytes build_model(const struct test_model *model, struct qp_arena *memory);
bool save_model(const struct test_model *model, const char *path);
/* The tensors' values as their types store them, back to back. */
struct bytes encode_values(const struct test_tensor *tensors, struct list indices,
                           struct qp_arena *memory);

/* Builds and lowers the model. `blockers` gets all lines; it and the graph live in `memory`. */
const struct qp_graph *lower_model(const struct test_model *model, const char **blockers,
                                   struct qp_arena *memory);

#endif
