#include "plugin/pack/ops/parts/elementwise.h"

#include <string.h>

bool qp_op_emit_bytewise(struct qp_op *op, struct qp_layer layer, struct qp_layer on_all_bytes,
                         int varying)
{
	const void *sides[2] = { op->in[0]->data, op->in[1] ? op->in[1]->data : NULL };
	uint8_t bytes[QP_BYTE_VALUES], table[QP_BYTE_VALUES];

	if (qplug_type_bytes(op->in[varying]->type) > 1 || qplug_type_bytes(op->out[0]->type) > 1)
		return qp_op_emit(op, layer, op->in[0], op->in[1], op->out[0]);
	for (int i = 0; i < QP_BYTE_VALUES; i++)
		bytes[i] = (uint8_t)i;
	sides[varying] = bytes;
	qp_layer_evaluate(&on_all_bytes, sides, (void *[]){ table });
	return qp_op_lookup(op, table, op->in[varying], op->out[0]);
}

bool qp_op_ramp(struct qp_op *op, struct qp_ramp ramp)
{
	const struct qp_tensor *in = op->in[0];

	ramp.count = qp_tensor_elements(in);
	ramp.in_type = qp_tensor_type(in);
	ramp.out_type = qp_tensor_type(op->out[0]);
	ramp.in_zero = in->zero_point;

	struct qp_layer layer = { .kernel = QP_RAMP, .ramp = ramp }, on_all_bytes = layer;
	on_all_bytes.ramp.count = QP_BYTE_VALUES;
	return qp_op_result(op, op->out[0], qp_shape_of(in)) &&
	       qp_op_emit_bytewise(op, layer, on_all_bytes, 0);
}

static struct qp_operand operand_of(struct qp_shape shape, int32_t zero)
{
	struct qp_operand operand = { .zero = zero };
	const struct qp_view view = qp_broadcast_view(shape);

	memcpy(operand.strides, view.strides, sizeof(view.strides));
	return operand;
}

bool qp_op_broadcast_shape(struct qp_op *op, struct qp_shape *shape, const struct qp_tensor *input)
{
	return qp_op_rank(op, input, -1) &&
	       (qp_shape_broadcast(shape, qp_shape_of(input)) ||
	        qp_refuse(op, "the shapes %s and %s do not broadcast",
	                  qp_shape_text(op->memory, op->in[0]), qp_shape_text(op->memory, input)));
}

bool qp_op_broadcast(struct qp_op *op, int32_t padded[QP_MAX_RANK], struct qp_operand *a,
                     struct qp_operand *b)
{
	struct qp_shape shape = { 0 };

	if (!qp_op_broadcast_shape(op, &shape, op->in[0]) ||
	    !qp_op_broadcast_shape(op, &shape, op->in[1]))
		return false;
	qp_shape_pad(shape, padded);
	*a = operand_of(qp_shape_of(op->in[0]), op->in[0]->zero_point);
	*b = operand_of(qp_shape_of(op->in[1]), op->in[1]->zero_point);
	return qp_op_result(op, op->out[0], shape);
}

struct qp_layer qp_real_combine_layer(enum qp_operation operation, struct qp_shape a,
                                      struct qp_shape b, struct qp_bounds bounds)
{
	struct qp_combine p = { .a = operand_of(a, 0),
		                .b = operand_of(b, 0),
		                QP_FLOAT32,
		                operation,
		                bounds.min,
		                bounds.max };

	qp_shape_pad(a, p.shape);
	return (struct qp_layer){ .kernel = QP_COMBINE, .combine = p };
}
