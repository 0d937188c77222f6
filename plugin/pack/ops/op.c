#include "plugin/pack/ops/op.h"

#include <math.h>
#include <string.h>

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/ops/legacy.h"
#include "plugin/pack/support/model_limits.h"

void qp_record_refusal(struct qp_op *op, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	op->refusal = qp_vformat(op->memory, format, arguments);
	va_end(arguments);
}

static int index_of(const struct qp_op *op, const struct qp_tensor *tensor)
{
	return (int)(tensor - op->lowering->graph->tensors);
}

const struct qp_tensor_details *qp_op_details(const struct qp_op *op,
                                              const struct qp_tensor *tensor)
{
	return &op->lowering->details[index_of(op, tensor)];
}

bool qp_refuse_type(struct qp_op *op, const struct qp_tensor *tensor)
{
	int type = qp_op_details(op, tensor)->stored_type;
	const char *advice = qp_type_advice(op->lowering->scheme, type);

	op->refused_type = true;
	if (advice)
		return qp_refuse(op, "%s", advice);
	return qp_refuse(op, "tensors of type %s are not supported here; see docs/operators.md",
	                 qp_stored_type_name(type));
}

int32_t qp_option_byte(const struct qp_op *op, int field)
{
	return (int32_t)qp_table_integer(op->options, field, 1, 0);
}

int32_t qp_option_word(const struct qp_op *op, int field)
{
	return (int32_t)qp_table_integer(op->options, field, 4, 0);
}

bool qp_is_quantized(const struct qp_tensor *tensor)
{
	return tensor->type == QPLUG_INT8 || tensor->type == QPLUG_UINT8 ||
	       tensor->type == QPLUG_INT16;
}

bool qp_op_is_legacy(const struct qp_op *op, const struct qp_tensor *tensor)
{
	return tensor->type == QPLUG_INT8 &&
	       qp_op_details(op, tensor)->stored_type == QP_STORED_UINT8;
}

bool qp_op_type(struct qp_op *op, const struct qp_tensor *tensor, enum qplug_type type)
{
	return tensor->type == type || qp_refuse_type(op, tensor);
}

bool qp_op_quantized(struct qp_op *op, const struct qp_tensor *tensor, enum qplug_type type)
{
	size_t scales = qp_op_details(op, tensor)->scales.count;
	const struct qplug_type_traits *traits = qplug_type_traits(type);

	if (!qp_op_type(op, tensor, type))
		return false;
	if (scales != 1)
		return qp_refuse(op,
		                 "tensor '%s' has %zu scales, expected 1; only weights can be "
		                 "quantized per channel, and every activation needs calibrating",
		                 tensor->name, scales);
	if (!(tensor->scale > 0 && isfinite(tensor->scale)))
		return qp_refuse(op,
		                 "tensor '%s' has the scale %g; calibrate it with data that varies",
		                 tensor->name, (double)tensor->scale);
	if (tensor->zero_point < traits->least || tensor->zero_point > traits->most)
		return qp_refuse(op, "tensor '%s' has the zero point %d, which %s cannot hold",
		                 tensor->name,
		                 qp_stored_tensor(tensor, qp_op_details(op, tensor)).zero_point,
		                 qp_stored_type_name(qp_op_details(op, tensor)->stored_type));
	return true;
}

bool qp_op_int8(struct qp_op *op, const struct qp_tensor *input)
{
	return qp_op_quantized(op, input, QPLUG_INT8) &&
	       qp_op_quantized(op, op->out[0], QPLUG_INT8) && qp_op_rank(op, input, -1);
}

bool qp_op_int8_or_16(struct qp_op *op, const struct qp_tensor *input)
{
	if (input->type != QPLUG_INT16)
		return qp_op_int8(op, input);
	return qp_op_quantized(op, input, QPLUG_INT16) &&
	       qp_op_quantized(op, op->out[0], QPLUG_INT16) && qp_op_rank(op, input, -1) &&
	       (!(input->zero_point || op->out[0]->zero_point) ||
	        qp_refuse(op, "its int16 tensors must have the zero point 0"));
}

bool qp_op_real(struct qp_op *op, const struct qp_tensor *input)
{
	op->authority = QP_BY_FLOAT_ORDER;
	return qp_op_type(op, input, QPLUG_FLOAT32) && qp_op_type(op, op->out[0], QPLUG_FLOAT32) &&
	       qp_op_rank(op, input, -1);
}

bool qp_op_rank(struct qp_op *op, const struct qp_tensor *tensor, int rank)
{
	if (rank >= 0 && tensor->rank != rank)
		return qp_refuse(op, "tensor '%s' has rank %d, expected %d", tensor->name,
		                 tensor->rank, rank);
	return tensor->bytes || qp_refuse(op, "tensor '%s' is empty", tensor->name);
}

bool qp_op_integers(struct qp_op *op, const struct qp_tensor *tensor, const char *role, int count)
{
	int32_t found = qp_tensor_elements(tensor);

	if (tensor->type != QPLUG_INT32 && tensor->type != QPLUG_INT64)
		return qp_refuse(op, "the %s has type %s, expected int32 or int64", role,
		                 qplug_type_name(tensor->type));
	if (found && !tensor->data)
		return qp_refuse(op,
		                 "the %s is computed at run time; it must be constant, so convert "
		                 "with fixed shapes",
		                 role);
	if (count < 0 ? found > QP_MAX_RANK : found != count)
		return qp_refuse(op, "the %s has %d values, expected %s%d", role, found,
		                 count < 0 ? "at most " : "", count < 0 ? QP_MAX_RANK : count);
	return true;
}

int32_t qp_integer_at(const struct qp_tensor *tensor, int index)
{
	int64_t wide;

	if (tensor->type == QPLUG_INT32)
		return qp_load_i32(tensor->data, index);
	memcpy(&wide, (const uint8_t *)tensor->data + (size_t)index * sizeof(wide), sizeof(wide));
	return qp_saturate(wide);
}

struct qp_shape qp_shape_from(const struct qp_tensor *sizes)
{
	struct qp_shape shape = { .rank = qp_tensor_elements(sizes) };

	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] = qp_integer_at(sizes, axis);
	return shape;
}

bool qp_op_axis(struct qp_op *op, int32_t stored, int rank, int *axis)
{
	*axis = stored < 0 ? stored + rank : stored;
	return (*axis >= 0 && *axis < rank) ||
	       qp_refuse(op, "axis %d does not exist at rank %d", stored, rank);
}

static bool resize(struct qp_op *op, struct qp_tensor *tensor, struct qp_shape shape)
{
	for (int axis = 0; axis < shape.rank; axis++)
		if (shape.size[axis] < 1)
			return qp_refuse(op, "its result would be empty; check the input's shape");
	return qp_tensor_resize(tensor, shape.rank, shape.size) ||
	       qp_refuse(op, "its result is larger than the limit of %d MiB",
	                 QP_MAX_MODEL_TENSOR_BYTES >> 20);
}

bool qp_shape_insert(struct qp_op *op, struct qp_shape *shape, int axis, int64_t size)
{
	if (shape->rank == QP_MAX_RANK)
		return qp_refuse(op, "its result would pass the limit of rank %d", QP_MAX_RANK);
	for (int i = shape->rank++; i > axis; i--)
		shape->size[i] = shape->size[i - 1];
	shape->size[axis] = size;
	return true;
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
		layer.outputs[i] = index_of(op, outputs[i]);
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
