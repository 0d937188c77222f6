/* Lowers the model again for a batch, and checks that each operator keeps the samples apart. */
#include "plugin/pack/by_sample.h"

#include <string.h>

#include "plugin/pack/ops/lower.h"

enum {
	TRIAL_BATCH = 3
};

/*
 * None of these can mix samples, as long as the first axis of all that it reads and writes stays
 * the batch. Slices, gathers, CUMSUM and REVERSE_V2 can.
 */
/* clang-format off */
static const char *const keeping_apart[] = {
	"ABS", "ADD", "ADD_N", "ARG_MAX", "ARG_MIN", "AVERAGE_POOL_2D", "BATCH_MATMUL", "CAST",
	"CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEPTH_TO_SPACE", "DEQUANTIZE", "DIV",
	"ELU", "EXP", "EXPAND_DIMS", "FULLY_CONNECTED", "GELU", "HARD_SWISH", "L2_NORMALIZATION",
	"L2_POOL_2D", "LEAKY_RELU", "LOG", "LOGISTIC", "LOG_SOFTMAX", "MAXIMUM", "MAX_POOL_2D",
	"MEAN", "MINIMUM", "MIRROR_PAD", "MUL", "NEG", "PACK", "PAD", "PADV2", "POW", "PRELU",
	"QUANTIZE", "REDUCE_MAX", "REDUCE_MIN", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1",
	"RESHAPE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "RSQRT", "SOFTMAX",
	"SPACE_TO_DEPTH", "SPLIT", "SPLIT_V", "SQRT", "SQUARE", "SQUARED_DIFFERENCE", "SQUEEZE",
	"SUB", "SUM", "TANH", "TILE", "TRANSPOSE", "TRANSPOSE_CONV", "UNPACK",
};
/* clang-format on */

static bool is_listed(const struct qp_operator *stored)
{
	for (size_t i = 0; i < sizeof(keeping_apart) / sizeof(*keeping_apart); i++)
		if (qp_operator_is(stored, keeping_apart[i]))
			return true;
	return false;
}

static bool grows_with_batch(const struct qp_tensor *one, const struct qp_tensor *many)
{
	return one->rank > 0 && one->rank == many->rank && one->shape[0] == 1 &&
	       many->shape[0] == TRIAL_BATCH &&
	       !memcmp(one->shape + 1, many->shape + 1,
	               (size_t)(one->rank - 1) * sizeof(*one->shape));
}

/* A constant can be worked out from the size of the batch. */
static bool same_constant(const struct qp_tensor *one, const struct qp_tensor *many)
{
	return many->data && one->bytes == many->bytes &&
	       (one->data == many->data || !memcmp(one->data, many->data, one->bytes));
}

/* The operand that only says what shape the result has, or -1. */
static int shape_operand(const struct qp_operator *stored)
{
	if (qp_operator_is(stored, "TRANSPOSE_CONV"))
		return 0;
	return qp_operator_is(stored, "RESHAPE") ? 1 : -1;
}

static bool keeps_apart(const struct qp_operator *stored, const struct qp_tensor *one,
                        const struct qp_tensor *many)
{
	int rank = 0;

	if (stored->output_count && one[stored->outputs[0]].data)
		return true;
	for (int i = 0; i < stored->output_count; i++)
		if (!grows_with_batch(&one[stored->outputs[i]], &many[stored->outputs[i]]))
			return false;
	for (int i = 0; i < stored->input_count; i++) {
		const int index = stored->inputs[i];

		if (index == QP_NO_TENSOR || i == shape_operand(stored))
			continue;
		if (one[index].data) {
			if (!same_constant(&one[index], &many[index]))
				return false;
			continue;
		}
		/* A softmax runs along an only axis, and broadcasting moves a shorter shape's. */
		if (one[index].rank < 2 || (rank && one[index].rank != rank) ||
		    !grows_with_batch(&one[index], &many[index]))
			return false;
		rank = one[index].rank;
	}
	return is_listed(stored);
}

static bool lower_batch(const struct qp_tflite *model, struct qp_graph *graph)
{
	const size_t count = (size_t)model->tensor_count;
	struct qp_problems problems = { 0 };
	struct qp_tflite batch = *model;
	bool fits = true;

	batch.tensors =
		qp_duplicate(&graph->memory, model->tensors, count * sizeof(*batch.tensors));
	batch.details =
		qp_duplicate(&graph->memory, model->details, count * sizeof(*batch.details));
	qp_tflite_open_shapes(&batch);
	for (int i = 0; fits && i < model->input_count; i++) {
		struct qp_tensor *input = &batch.tensors[model->inputs[i].tensor];
		int64_t sizes[QP_MAX_RANK] = { TRIAL_BATCH };

		for (int axis = 1; axis < input->rank; axis++)
			sizes[axis] = input->shape[axis];
		fits = qp_tensor_resize(input, input->rank, sizes);
	}
	fits = fits && qp_lower(&batch, graph, &problems);
	qp_problems_release(&problems);
	return fits;
}

bool qp_batches_by_sample(const struct qp_tflite *model, const struct qp_graph *graph)
{
	struct qp_graph batch = { 0 };
	bool apart = lower_batch(model, &batch);

	for (int i = 0; apart && i < model->operator_count; i++)
		apart = keeps_apart(&model->operators[i], graph->tensors, batch.tensors);
	for (int i = 0; apart && i < model->input_count + model->output_count; i++) {
		const int index = i < model->input_count
		                          ? model->inputs[i].tensor
		                          : model->outputs[i - model->input_count].tensor;

		apart = grows_with_batch(&graph->tensors[index], &batch.tensors[index]);
	}
	qp_arena_free(&batch.memory);
	return apart;
}
