#include "plugin/pack/evaluate.h"

#include <string.h>

#include "plugin/kernels/plain/plain.h"

void qp_layer_evaluate(const struct qp_layer *layer, const void *first, const void *second,
                       void *output)
{
	switch (layer->kernel) {
	case QP_FULLY_CONNECTED:
	case QP_CONV:
		qp_plain_conv(&layer->conv, first, output);
		break;
	case QP_DEPTHWISE:
		qp_plain_depthwise(&layer->conv, first, output);
		break;
	case QP_TRANSPOSE_CONV:
		qp_plain_transpose_conv(&layer->conv, first, output);
		break;
	case QP_AVERAGE_POOL:
		qp_plain_average_pool(&layer->pool, first, output);
		break;
	case QP_MAX_POOL:
		qp_plain_max_pool(&layer->pool, first, output);
		break;
	case QP_MEAN:
		qp_plain_mean(&layer->mean, first, output);
		break;
	case QP_ADD:
		qp_plain_add(&layer->binary, first, second, output);
		break;
	case QP_SUB:
		qp_plain_sub(&layer->binary, first, second, output);
		break;
	case QP_MUL:
		qp_plain_mul(&layer->binary, first, second, output);
		break;
	case QP_MAXIMUM:
		qp_plain_maximum(&layer->binary, first, second, output);
		break;
	case QP_MINIMUM:
		qp_plain_minimum(&layer->binary, first, second, output);
		break;
	case QP_PRELU:
		qp_plain_prelu(&layer->binary, first, second, output);
		break;
	case QP_LOOKUP:
		qp_plain_lookup(&layer->lookup, first, output);
		break;
	case QP_SOFTMAX:
		qp_plain_softmax(&layer->softmax, first, output);
		break;
	case QP_QUANTIZE:
		qp_plain_quantize(&layer->convert, first, output);
		break;
	case QP_DEQUANTIZE:
		qp_plain_dequantize(&layer->convert, first, output);
		break;
	case QP_ARG_MAX:
		qp_plain_arg_max(&layer->arg_max, first, output);
		break;
	case QP_COPY:
		qp_plain_copy(&layer->copy, first, output);
		break;
	case QP_PAD:
		qp_plain_pad(&layer->pad, first, output);
		break;
	case QP_RESIZE_NEAREST:
		qp_plain_resize_nearest(&layer->resize, first, output);
		break;
	case QP_RESIZE_BILINEAR:
		qp_plain_resize_bilinear(&layer->resize, first, output);
		break;
	}
}

/* A tensor's bytes during one run. */
struct value {
	const void *bytes;
	void *writable;
	/* Holds a tensor that is not a port, until its last reader has run. */
	struct qp_memory memory;
	int last_reader;
};

static void run_layer(const struct qp_graph *graph, int index, struct value *values)
{
	const struct qp_layer *layer = &graph->layers[index];
	struct value *out = &values[layer->output];
	int count = qp_layer_input_count(layer);

	if (!out->writable)
		out->bytes = out->writable =
			qp_allocate(&out->memory, graph->tensors[layer->output].bytes, 1);
	qp_layer_evaluate(layer, values[layer->inputs[0]].bytes,
	                  values[layer->inputs[count - 1]].bytes, out->writable);
	for (int i = 0; i < count; i++)
		if (values[layer->inputs[i]].last_reader == index)
			qp_memory_release(&values[layer->inputs[i]].memory);
}

void qp_graph_evaluate(const struct qp_graph *graph, const void *inputs, void *outputs)
{
	struct qp_memory memory = { 0 };
	struct value *values = qp_allocate(&memory, (size_t)graph->tensor_count, sizeof(*values));
	const uint8_t *in = inputs;
	uint8_t *out = outputs;

	for (int i = 0; i < graph->tensor_count; i++)
		values[i].bytes = graph->tensors[i].data;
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
		for (int j = 0; j < qp_layer_input_count(&graph->layers[i]); j++)
			values[graph->layers[i].inputs[j]].last_reader = i;
	for (int i = 0; i < graph->layer_count; i++)
		run_layer(graph, i, values);
	qp_memory_release(&memory);
}
