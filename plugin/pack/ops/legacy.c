#include "plugin/pack/ops/legacy.h"

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/support/model_limits.h"

/* An int8 model with uint8 ports has only these next to them. */
static bool works_at_ports(const struct qp_operator *stored)
{
	static const char *const names[] = { "CAST", "DEQUANTIZE", "QUANTIZE", "RESHAPE",
		                             "TRANSPOSE" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (qp_operator_is(stored, names[i]))
			return true;
	return false;
}

static bool computes_in_uint8(const struct qp_tflite *model)
{
	for (int i = 0; i < model->operator_count; i++) {
		const struct qp_operator *stored = &model->operators[i];

		for (int j = 0; j < stored->input_count; j++)
			if (stored->inputs[j] != QP_NO_TENSOR &&
			    model->tensors[stored->inputs[j]].type == QPLUG_UINT8 &&
			    !works_at_ports(stored))
				return true;
	}
	return false;
}

void qp_legacy_convert_tensors(const struct qp_tflite *model, struct qp_lowering *lowering)
{
	struct qp_graph *graph = lowering->graph;
	size_t converted_bytes = 0;

	if (!computes_in_uint8(model))
		return;
	for (int i = 0; i < graph->tensor_count; i++) {
		struct qp_tensor *tensor = &graph->tensors[i];

		if (tensor->type != QPLUG_UINT8)
			continue;
		tensor->type = QPLUG_INT8;
		tensor->zero_point = qp_saturate((int64_t)tensor->zero_point + INT8_MIN);
		if (!tensor->data || lowering->details[i].flaw)
			continue;
		/* Tensors may share one buffer of the file, so its size does not bound this. */
		converted_bytes += tensor->bytes;
		if (converted_bytes > QP_MAX_MODEL_BYTES) {
			lowering->details[i].flaw = QP_TOO_MANY_CONSTANTS;
			continue;
		}
		uint8_t *data = qp_duplicate(&graph->memory, tensor->data, tensor->bytes);

		for (size_t j = 0; j < tensor->bytes; j++)
			data[j] ^= 0x80;
		tensor->data = data;
	}
}

bool qp_op_toggle_sign(struct qp_op *op, const struct qp_tensor *input, struct qp_tensor *output)
{
	uint8_t table[QP_BYTE_VALUES];

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		table[i] = (uint8_t)(i ^ 0x80);
	return qp_op_lookup(op, table, input, output);
}

static void restore(struct qp_op *op, struct qp_port *ports, int count, bool inputs)
{
	for (int i = 0; i < count; i++) {
		struct qp_tensor *inner = &op->lowering->graph->tensors[ports[i].tensor];

		if (!qp_op_is_legacy(op, inner))
			continue;
		struct qp_tensor *outer = qp_op_temporary(op, inner, qp_shape_of(inner));

		*outer = qp_stored_tensor(outer, qp_op_details(op, outer));
		qp_op_toggle_sign(op, inputs ? outer : inner, inputs ? inner : outer);
		ports[i].tensor = outer->storage;
	}
}

void qp_legacy_restore_ports(struct qp_op *op)
{
	struct qp_graph *graph = op->lowering->graph;
	int count;
	const struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	restore(op, graph->inputs, graph->input_count, true);
	for (int i = 0; i < count; i++)
		qp_graph_append(graph, &layers[i]);
	restore(op, graph->outputs, graph->output_count, false);
}
