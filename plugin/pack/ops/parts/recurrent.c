#include "plugin/pack/ops/parts/recurrent.h"

#include "plugin/pack/ops/parts/weights.h"

static struct qp_tensor *state_of(const struct qp_op *op, int input)
{
	return &op->lowering->graph->tensors[op->in[input]->storage];
}

struct qp_tensor *qp_op_load_state(struct qp_op *op, int input, enum qplug_type type, int64_t count)
{
	struct qp_tensor *state = state_of(op, input), *copy;
	const struct qp_tensor_details *details = qp_op_details(op, op->in[input]);

	if (!details->variable || !details->known_type || qp_tensor_elements(state) != count) {
		qp_record_refusal(op, "input %d must be a variable tensor of %lld values", input,
		                  (long long)count);
		return NULL;
	}
	op->folds = false;
	if (!(type == QPLUG_FLOAT32 ? qp_op_type : qp_op_quantized)(op, state, type) ||
	    (!state->is_state && !qp_op_make_state(op, state)))
		return NULL;
	copy = qp_op_temporary(op, state, qp_shape_of(state));
	return copy && qp_op_copy_whole(op, state, copy) ? copy : NULL;
}

bool qp_op_store_state(struct qp_op *op, int input, const struct qp_tensor *value)
{
	return qp_op_copy_whole(op, value, state_of(op, input));
}

bool qp_op_matrix(struct qp_op *op, const struct qp_tensor *weights, int32_t rows, int32_t depth)
{
	const bool real = op->out[0]->type == QPLUG_FLOAT32;

	if (!qp_op_weights(op, weights, 2) || !(real || qp_op_quantized(op, weights, QPLUG_INT8)))
		return false;
	return (weights->shape[0] == rows && weights->shape[1] == depth &&
	        (real || !weights->zero_point)) ||
	       qp_refuse(op, "tensor '%s' must be symmetric weights of shape [%d, %d]",
	                 weights->name, rows, depth);
}
