/* Reading an operator's options, checking its operands, and refusing it. */
#include "plugin/pack/ops/op.h"

#include <math.h>

#include "plugin/kernels/plain/bytes.h"
#include "plugin/kernels/plain/fixed_point.h"

void qp_record_refusal(struct qp_op *op, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	op->refusal = qp_vformat(op->memory, format, arguments);
	va_end(arguments);
}

const struct qp_tensor_details *qp_op_details(const struct qp_op *op,
                                              const struct qp_tensor *tensor)
{
	return &op->lowering->details[tensor - op->lowering->graph->tensors];
}

bool qp_refuse_type(struct qp_op *op, const struct qp_tensor *tensor)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);

	op->refused_type = true;
	if (details->narrow && !tensor->data)
		return qp_refuse(
			op, "only weights can be %s; convert with activations of float32 or int8",
			qp_stored_type_name(details->stored_type));
	return qp_refuse(op, "tensors of type %s are not supported here; see docs/operators.md",
	                 qp_stored_type_name(details->stored_type));
}

bool qp_op_operand(struct qp_op *op, const struct qp_tensor *tensor, bool may_be_state)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);

	if (details->stored_type == QP_STORED_RESOURCE && may_be_state)
		return true;
	if (details->variable && !may_be_state)
		return qp_refuse(op, "tensor '%s' is a variable, which only LSTM and SVDF can use",
		                 tensor->name);
	if (!details->known_type)
		return qp_refuse_type(op, tensor);
	return !details->flaw || qp_refuse(op, "tensor '%s' %s", tensor->name, details->flaw);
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
	return qp_op_type(op, input, QPLUG_FLOAT32) && qp_op_type(op, op->out[0], QPLUG_FLOAT32) &&
	       qp_op_rank(op, input, -1);
}

bool qp_op_quantized_or_real(struct qp_op *op, const struct qp_tensor *input)
{
	return input->type == QPLUG_FLOAT32 ? qp_op_real(op, input) : qp_op_int8_or_16(op, input);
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
	return qp_saturate(qp_load(qp_tensor_type(tensor), tensor->data, index));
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

bool qp_shape_insert(struct qp_op *op, struct qp_shape *shape, int axis, int64_t size)
{
	if (shape->rank == QP_MAX_RANK)
		return qp_refuse(op, "its result would pass the limit of rank %d", QP_MAX_RANK);
	for (int i = shape->rank++; i > axis; i--)
		shape->size[i] = shape->size[i - 1];
	shape->size[axis] = size;
	return true;
}
