/* Runs a graph with the plain kernels. */
#include <qplug/abi.h>
#include <string.h>

#include "plugin/pack/graph/graph.h"

/* A tensor's bytes during one run. */
struct tensor_value {
	const void *bytes;
	void *writable;
	/* Holds a tensor that is neither a port nor state, until its last reader has run. */
	struct qp_arena memory;
	int last_reader;
};

static void run_layer(const struct qp_graph *graph, int index, struct tensor_value *values)
{
	const struct qp_layer *layer = &graph->layers[index];
	const void *inputs[QP_MAX_LAYER_OPERANDS];
	void *outputs[QP_MAX_LAYER_OPERANDS];

	for (int i = 0; i < layer->output_count; i++) {
		struct tensor_value *out = &values[layer->outputs[i]];

		if (!out->writable)
			out->bytes = out->writable = qp_allocate(
				&out->memory, graph->tensors[layer->outputs[i]].bytes, 1);
		outputs[i] = out->writable;
	}
	for (int i = 0; i < layer->input_count; i++)
		inputs[i] = values[layer->inputs[i]].bytes;
	qp_layer_evaluate(layer, inputs, outputs);
	for (int i = 0; i < layer->input_count; i++)
		if (values[layer->inputs[i]].last_reader == index)
			qp_arena_free(&values[layer->inputs[i]].memory);
}

static void run_sample(const struct qp_graph *graph, struct tensor_value *values, const uint8_t *in,
                       uint8_t *out)
{
	for (int i = 0; i < graph->tensor_count; i++) {
		if (!graph->tensors[i].is_state) {
			values[i].bytes = graph->tensors[i].data;
			values[i].writable = NULL;
		}
	}
	for (int i = 0; i < graph->input_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->inputs[i].tensor];

		values[tensor->storage].bytes = in;
		in += tensor->bytes;
	}
	for (int i = 0; i < graph->output_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->outputs[i].tensor];

		values[tensor->storage].bytes = values[tensor->storage].writable = out;
		out += tensor->bytes;
	}
	for (int i = 0; i < graph->layer_count; i++)
		run_layer(graph, i, values);
	for (int i = 0; i < graph->tensor_count; i++)
		qp_arena_free(&values[i].memory);
}

void qp_graph_evaluate_stream(const struct qp_graph *graph, size_t count, const void *inputs,
                              void *outputs)
{
	struct qp_arena memory = { 0 };
	struct tensor_value *values =
		qp_allocate(&memory, (size_t)graph->tensor_count, sizeof(*values));

	for (int i = 0; i < graph->tensor_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[i];

		if (tensor->is_state)
			values[i].bytes = values[i].writable =
				qp_allocate(&memory, tensor->bytes, 1);
		if (tensor->is_state && tensor->initial)
			memcpy(values[i].writable, tensor->initial, tensor->bytes);
	}
	for (int i = 0; i < graph->layer_count; i++)
		for (int j = 0; j < graph->layers[i].input_count; j++)
			values[graph->layers[i].inputs[j]].last_reader = i;
	for (size_t i = 0; i < count; i++)
		run_sample(graph, values, (const uint8_t *)inputs + i * qp_graph_input_bytes(graph),
		           (uint8_t *)outputs + i * qp_graph_output_bytes(graph));
	qp_arena_free(&memory);
}

void qp_graph_evaluate(const struct qp_graph *graph, const void *inputs, void *outputs)
{
	qp_graph_evaluate_stream(graph, 1, inputs, outputs);
}

void qp_graph_noise(const struct qp_graph *graph, uint32_t seed, size_t count, void *samples)
{
	for (size_t i = 0; i < count * (size_t)graph->input_count; i++) {
		const struct qp_tensor *tensor =
			&graph->tensors[graph->inputs[i % (size_t)graph->input_count].tensor];
		struct qp_arena memory = { 0 };
		void *aligned = qp_allocate(&memory, tensor->bytes, 1);

		qplug_known_input(&seed, qplug_type_is_float(tensor->type), aligned, tensor->bytes);
		samples = mempcpy(samples, aligned, tensor->bytes);
		qp_arena_free(&memory);
	}
}
