/* Shaping an operator's results, making its tensors and emitting its layers. */
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/ops/op.h"
#include "plugin/pack/support/model_limits.h"

static bool resize(struct qp_op *op, struct qp_tensor *tensor, struct qp_shape shape)
{
	for (int axis = 0; axis < shape.rank; axis++)
		if (shape.size[axis] < 1)
			return qp_refuse(op, "its result would be empty; check the input's shape");
	return qp_tensor_resize(tensor, shape.rank, shape.size) ||
	       qp_refuse(op, "its result is larger than the limit of %d MiB",
	                 QP_MAX_MODEL_TENSOR_BYTES >> 20);
}

static struct qp_shape squeezed(struct qp_shape shape)
{
	for (int axis = shape.rank - 1; axis >= 0; axis--)
		if (shape.size[axis] == 1)
			shape = qp_shape_without(shape, axis);
	return shape;
}

bool qp_op_result(struct qp_op *op, struct qp_tensor *output, struct qp_shape shape)
{
	const struct qp_tensor_details *details = qp_op_details(op, output);
	struct qp_shape stored = qp_shape_of(output);
	struct qp_tensor result = *output;

	if (!resize(op, &result, shape))
		return false;
	for (int axis = 0; axis < stored.rank && axis < shape.rank; axis++)
		if (details->open_axes >> axis & 1)
			stored.size[axis] = shape.size[axis];
	if (details->open_rank || qp_shapes_equal(stored, shape)) {
		*output = result;
		return true;
	}
	/* Axes of size 1 move no element, and there the file has the last word. */
	return qp_shapes_equal(squeezed(qp_shape_of(output)), squeezed(shape)) ||
	       qp_refuse(op, "its result has the shape %s, but the model says %s; convert it again",
	                 qp_shape_text(op->memory, &result), qp_shape_text(op->memory, output));
}

struct qp_tensor *qp_op_temporary(struct qp_op *op, const struct qp_tensor *like,
                                  struct qp_shape shape)
{
	struct qp_graph *graph = op->lowering->graph;

	if (graph->tensor_count == op->lowering->room) {
		qp_record_refusal(op, "it needs more layers than the limit allows");
		return NULL;
	}
	int index = graph->tensor_count++;
	struct qp_tensor *tensor = &graph->tensors[index];

	*tensor = *like;
	tensor->data = NULL;
	tensor->is_state = false;
	tensor->storage = index;
	op->lowering->details[index] = *qp_op_details(op, like);
	return resize(op, tensor, shape) ? tensor : NULL;
}

struct qp_tensor *qp_op_constant(struct qp_op *op, const struct qp_tensor *like,
                                 struct qp_shape shape, const void *data)
{
	struct qp_tensor *tensor = data ? qp_op_temporary(op, like, shape) : NULL;

	if (tensor)
		tensor->data = data;
	return tensor;
}

bool qp_op_precompute(struct qp_op *op, double values)
{
	op->lowering->precomputed += values;
	return op->lowering->precomputed <= QP_MAX_PRECOMPUTED ||
	       qp_refuse(op,
	                 "folding constants and preparing tables would pass the limit of %d values",
	                 QP_MAX_PRECOMPUTED);
}

void *qp_op_table(struct qp_op *op, int64_t count, size_t size)
{
	return qp_op_precompute(op, (double)count) ? qp_allocate(op->memory, (size_t)count, size)
	                                           : NULL;
}

bool qp_op_emit_many(struct qp_op *op, struct qp_layer layer, const struct qp_tensor *const *inputs,
                     struct qp_tensor *const *outputs)
{
	struct qp_graph *graph = op->lowering->graph;
	const void *from[QP_MAX_LAYER_OPERANDS];
	void *to[QP_MAX_LAYER_OPERANDS];

	layer.operator_index = op->index;
	layer.operator_name = op->name;
	for (int i = 0; i < layer.input_count; i++) {
		layer.inputs[i] = inputs[i]->storage;
		from[i] = inputs[i]->data;
	}
	for (int i = 0; i < layer.output_count; i++)
		layer.outputs[i] = (int)(outputs[i] - graph->tensors);
	if (!op->folds || qp_layer_writes_state(graph, &layer)) {
		qp_graph_append(graph, &layer);
		return true;
	}
	if (!qp_op_precompute(op, qp_layer_work(graph, &layer)))
		return false;
	for (int i = 0; i < layer.output_count; i++) {
		/* Any data is from an earlier layer of this operator, so it is writable. */
		if (!outputs[i]->data)
			outputs[i]->data = qp_allocate(op->memory, outputs[i]->bytes, 1);
		to[i] = (void *)outputs[i]->data;
	}
	qp_layer_evaluate(&layer, from, to);
	return true;
}

bool qp_op_emit(struct qp_op *op, struct qp_layer layer, const struct qp_tensor *first,
                const struct qp_tensor *second, struct qp_tensor *output)
{
	layer.input_count = second ? 2 : 1;
	layer.output_count = 1;
	return qp_op_emit_many(op, layer, (const struct qp_tensor *[]){ first, second }, &output);
}

struct qp_tensor *qp_op_emit_step(struct qp_op *op, struct qp_layer layer,
                                  const struct qp_tensor *input, enum qplug_type type,
                                  struct qp_shape shape)
{
	struct qp_tensor *output = qp_op_temporary(op, input, (struct qp_shape){ 0 });
	const bool folds = op->folds;

	if (!output)
		return NULL;
	output->type = type;
	op->folds = input->data != NULL;

	const bool done = resize(op, output, shape) && qp_op_emit(op, layer, input, NULL, output);
	op->folds = folds;
	return done ? output : NULL;
}

static bool movable(struct qp_op *op, const struct qp_tensor *input, const struct qp_tensor *output)
{
	if (input->type != output->type)
		return qp_refuse(op, "its input is %s, but its output is %s",
		                 qplug_type_name(input->type), qplug_type_name(output->type));
	return qp_op_rank(op, input, -1);
}

bool qp_op_alias(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output)
{
	if (!movable(op, input, output))
		return false;
	if (input->bytes != output->bytes)
		return qp_refuse(op, "the shapes %s and %s differ in size",
		                 qp_shape_text(op->memory, input),
		                 qp_shape_text(op->memory, output));
	output->storage = input->storage;
	output->data = input->data;
	return true;
}

struct qp_layer qp_copy_layer(struct qp_shape box, const struct qp_tensor *input,
                              struct qp_view from, struct qp_view to)
{
	struct qp_layer layer = { .kernel = QP_COPY, .copy = { .from = from, .to = to } };

	layer.copy.element_bytes = (int32_t)qplug_type_bytes(input->type);
	qp_shape_pad(box, layer.copy.shape);
	return layer;
}

bool qp_op_copy_whole(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output)
{
	const struct qp_shape shape = qp_shape_of(input);

	return qp_op_emit(op,
	                  qp_copy_layer(shape, input, qp_dense_view(shape), qp_dense_view(shape)),
	                  input, NULL, output);
}

bool qp_op_make_state(struct qp_op *op, struct qp_tensor *tensor)
{
	void *initial = qp_op_table(op, qp_tensor_elements(tensor), qplug_type_bytes(tensor->type));

	if (initial && qplug_type_bytes(tensor->type) == 1)
		memset(initial, tensor->zero_point, tensor->bytes);
	tensor->is_state = true;
	tensor->initial = initial;
	tensor->data = NULL;
	return initial != NULL;
}

bool qp_op_copy(struct qp_op *op, struct qp_shape box, const struct qp_tensor *input,
                struct qp_view from, struct qp_tensor *output, struct qp_view to)
{
	struct qp_layer layer = qp_copy_layer(box, input, from, to);
	bool moves = input->bytes != output->bytes ||
	             qp_shape_product(box, 0, box.rank) != qp_tensor_elements(output);

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		moves |= layer.copy.shape[axis] > 1 && from.strides[axis] != to.strides[axis];
	if (!moves)
		return qp_op_alias(op, input, output);
	return movable(op, input, output) && qp_op_emit(op, layer, input, NULL, output);
}

bool qp_op_lookup(struct qp_op *op, const uint8_t table[QP_BYTE_VALUES],
                  const struct qp_tensor *input, struct qp_tensor *output)
{
	struct qp_layer layer = { .kernel = QP_LOOKUP,
		                  .lookup = { qp_tensor_elements(input),
		                              qp_duplicate(op->memory, table, QP_BYTE_VALUES) } };

	return qp_op_emit(op, layer, input, NULL, output);
}
