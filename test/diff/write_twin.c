/*
 * write_twin FILE WORD...: one small network for 8x8 grey pictures, as converters might write it.
 *
 *	conv, ReLU -> left conv, right conv -> SUB -> RESHAPE -> FULLY_CONNECTED -> SOFTMAX
 *
 *   int8, int16, uint8  its type, which is otherwise float32
 *   ports               float32 at both ends
 *   unfused             the ReLU is an operator
 *   swapped             the right branch comes first
 *   sum                 ADD for SUB, so nothing in the graph tells the branches apart
 *   named               the branches have names
 *   extra               one more operator, which changes nothing
 *   narrow, coarse      the right branch's scale is far too small, or too large
 *   retrained           other weights
 *   state               the previous sample is subtracted from the input
 *   tie                 only a ReLU, whose result for 19 depends on the arithmetic
 *   two                 only the SUB of two inputs, whose order `swapped` changes
 */
#include <stdlib.h>
#include <string.h>

#include "test/pack/model_builder.h"

static char **words;
static enum test_type type = FLOAT32;
static struct test_tensor tensors[32];
static struct test_operator operators[16];
static struct test_model model = { tensors, .operators = operators };
static struct qp_arena memory;

static bool has(const char *word)
{
	for (char **next = words; *next; next++)
		if (strcmp(*next, word) == 0)
			return true;
	return false;
}

static struct list kept(struct list list)
{
	return (struct list){ list.count,
		              qp_duplicate(&memory, list.at, list.count * sizeof(double)) };
}

#define KEPT(...) kept((struct list)LIST(__VA_ARGS__))

static int add_tensor(struct test_tensor tensor)
{
	tensor.name = tensor.name ? tensor.name : "";
	tensors[model.tensor_count] = tensor;
	return (int)model.tensor_count++;
}

/* The scale and zero point are those of int8. */
static struct test_tensor values(struct list shape, double scale, int zero)
{
	if (type == FLOAT32)
		return (struct test_tensor){ shape, .type = type };
	if (type == INT16)
		return (struct test_tensor){ shape, .type = type, .scales = KEPT(scale / 128) };
	return (struct test_tensor){ shape, .type = type, .scales = KEPT(scale),
		                     .zero = zero + (type == UINT8 ? 128 : 0) };
}

static int add_weights(struct list shape, double scale, uint32_t seed)
{
	size_t count = 1;

	for (size_t axis = 0; axis < shape.count; axis++)
		count *= (size_t)shape.at[axis];

	double *weights = qp_allocate(&memory, count, sizeof *weights);
	struct test_tensor tensor = values(shape, scale, 0);

	if (type == INT16)
		tensor = (struct test_tensor){ shape, .scales = KEPT(scale) };
	seed += has("retrained") ? 1000 : 0;
	for (size_t i = 0; i < count; i++) {
		seed = seed * 1664525 + 1013904223;
		weights[i] = ((double)((seed >> 16) % 255) - 127) * (type == FLOAT32 ? scale : 1) +
		             tensor.zero;
	}
	tensor.values = (struct list){ count, weights };
	tensor.constant = true;
	return add_tensor(tensor);
}

static int add_operator(struct test_operator added, struct test_tensor result)
{
	const int index = add_tensor(result);

	added.outputs = KEPT(index);
	operators[model.operator_count++] = added;
	return index;
}

static int apply(const char *name, struct list inputs, struct test_tensor result)
{
	return add_operator((struct test_operator){ name, .inputs = inputs }, result);
}

static int convolve(int input, int weights, bool relu, struct test_tensor result)
{
	return add_operator((struct test_operator){ "CONV_2D", KEPT(input, weights),
	                                            .options = KEPT(0, 1, 1, relu) },
	                    result);
}

static int subtract_previous(int input)
{
	const int handle =
		add_operator((struct test_operator){ "VAR_HANDLE", .variable = "previous" },
	                     (struct test_tensor){ .type = RESOURCE });
	const int previous = apply("READ_VARIABLE", KEPT(handle), tensors[input]);

	operators[model.operator_count++] =
		(struct test_operator){ "ASSIGN_VARIABLE", .inputs = KEPT(handle, input) };
	return apply("SUB", KEPT(input, previous), values(tensors[input].shape, 2.0 / 255, 0));
}

static int add_branch(int input, bool right)
{
	const double spoiling = has("narrow") ? 1.0 / 16 : has("coarse") ? 32 : 1;
	struct test_tensor result =
		values(tensors[input].shape, 1.0 / 32 * (right ? spoiling : 1), 0);

	if (has("named"))
		result.name = right ? "<b>right</b>" : "left";
	return convolve(input, add_weights(KEPT(4, 1, 1, 4), 1.0 / 128, 2 + right), false, result);
}

static int add_network(int x)
{
	const struct list map = KEPT(1, 8, 8, 4), scores = KEPT(1, 4);
	int branches[2];

	if (has("state"))
		x = subtract_previous(x);
	x = convolve(x, add_weights(KEPT(4, 3, 3, 1), 1.0 / 128, 1), !has("unfused"),
	             values(map, 1.0 / 80, -128));
	if (has("unfused"))
		x = apply("RELU", KEPT(x), tensors[x]);
	for (int turn = 0; turn < 2; turn++)
		branches[turn ^ has("swapped")] = add_branch(x, turn ^ has("swapped"));
	x = apply(has("sum") ? "ADD" : "SUB", KEPT(branches[0], branches[1]),
	          values(map, 1.0 / 24, 0));
	if (has("extra"))
		x = apply("MAXIMUM", KEPT(x, x), tensors[x]);

	const int shape =
		add_tensor((struct test_tensor){ KEPT(2), KEPT(1, 256), INT32, .constant = true });

	x = apply("RESHAPE", KEPT(x, shape), values(KEPT(1, 256), 1.0 / 24, 0));
	x = apply("FULLY_CONNECTED", KEPT(x, add_weights(KEPT(4, 256), 1.0 / 1024, 4)),
	          values(scores, 1.0 / 40, 0));
	return add_operator((struct test_operator){ "SOFTMAX", KEPT(x), .float_option = KEPT(1) },
	                    values(scores, 1.0 / 256, -128));
}

static void add_one_input(struct test_tensor picture)
{
	int x = add_tensor(has("ports") ? (struct test_tensor){ picture.shape, .type = FLOAT32 }
	                                : picture);

	if (has("ports"))
		x = apply("QUANTIZE", KEPT(x), picture);
	x = has("tie") ? apply("RELU", KEPT(x), values(picture.shape, 0.12, 0)) : add_network(x);
	if (has("ports"))
		x = apply("DEQUANTIZE", KEPT(x),
		          (struct test_tensor){ tensors[x].shape, .type = FLOAT32 });
	model.inputs = KEPT(0);
	model.outputs = KEPT(x);
}

static void add_two_inputs(struct test_tensor picture)
{
	const int result = add_tensor(picture);

	picture.name = "first";
	const int first = add_tensor(picture);
	picture.name = "second";
	const int second = add_tensor(picture);

	operators[model.operator_count++] =
		(struct test_operator){ "SUB", KEPT(first, second), .outputs = KEPT(result) };
	model.inputs = has("swapped") ? KEPT(second, first) : KEPT(first, second);
	model.outputs = KEPT(result);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return EXIT_FAILURE;
	words = argv + 2;
	type = has("int8") ? INT8 : has("int16") ? INT16 : has("uint8") ? UINT8 : FLOAT32;

	const struct test_tensor picture =
		values(KEPT(1, 8, 8, 1), has("tie") ? 0.42 : 1.0 / 255, has("tie") ? 0 : -128);

	(has("two") ? add_two_inputs : add_one_input)(picture);

	const bool saved = save_model(&model, argv[1]);

	qp_arena_free(&memory);
	return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
