#include "plugin/pack/ops/model/chains.h"

/* A tensor whose every element is a function of the byte at the same place in `source`. */
struct chain {
	int source;
	/* What each of the 256 bytes becomes, or NULL if the tensor is no such function. */
	const void *values;
};

static void read_one_row(struct qp_operand *operand, const struct qp_tensor *tensor)
{
	*operand = (struct qp_operand){ { [QP_LAST_AXIS] = !tensor->data },
		                        operand->zero,
		                        operand->rescale };
}

/* Makes an elementwise layer work on 256 elements. Fails for any other. */
static bool shorten(const struct qp_graph *graph, struct qp_layer *layer)
{
	switch (layer->kernel) {
	case QP_QUANTIZE:
	case QP_DEQUANTIZE:
		layer->convert.count = QP_BYTE_VALUES;
		return true;
	case QP_CAST:
		layer->cast.count = QP_BYTE_VALUES;
		return true;
	case QP_REAL:
		layer->real.count = QP_BYTE_VALUES;
		return true;
	case QP_COMBINE:
		qp_shape_pad((struct qp_shape){ 1, { QP_BYTE_VALUES } }, layer->combine.shape);
		read_one_row(&layer->combine.a, &graph->tensors[layer->inputs[0]]);
		read_one_row(&layer->combine.b, &graph->tensors[layer->inputs[1]]);
		return true;
	default:
		return false;
	}
}

/* Finds each input's values, and returns the one source that they all have, if there is one. */
static int find_source(const struct qp_graph *graph, const struct qp_layer *layer,
                       const struct chain *chains, const uint8_t *all_bytes, const void **values)
{
	const int32_t count = qp_tensor_elements(&graph->tensors[layer->outputs[0]]);
	int source = QP_NO_TENSOR;

	for (int i = 0; i < layer->input_count; i++) {
		const struct qp_tensor *input = &graph->tensors[layer->inputs[i]];
		struct chain chain = chains[layer->inputs[i]];

		values[i] = input->data;
		if (input->data && qp_tensor_elements(input) == 1)
			continue;
		if (qplug_type_bytes(input->type) == 1)
			chain = (struct chain){ layer->inputs[i], all_bytes };
		if (input->data || !chain.values || qp_tensor_elements(input) != count ||
		    (source != QP_NO_TENSOR && source != chain.source))
			return QP_NO_TENSOR;
		source = chain.source;
		values[i] = chain.values;
	}
	return source;
}

void qp_tabulate_chains(struct qp_graph *graph)
{
	struct chain *chains =
		qp_allocate(&graph->memory, (size_t)graph->tensor_count, sizeof(*chains));
	uint8_t all_bytes[QP_BYTE_VALUES];

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		all_bytes[i] = (uint8_t)i;
	for (int i = 0; i < graph->layer_count; i++) {
		struct qp_layer *layer = &graph->layers[i], shortened = *layer;
		const size_t element_bytes =
			qplug_type_bytes(graph->tensors[layer->outputs[0]].type);
		const void *values[QP_MAX_LAYER_OPERANDS];

		if (!shorten(graph, &shortened))
			continue;
		const int source = find_source(graph, layer, chains, all_bytes, values);
		if (source == QP_NO_TENSOR)
			continue;
		void *results = qp_allocate(&graph->memory, QP_BYTE_VALUES, element_bytes);

		qp_layer_evaluate(&shortened, values, &results);
		chains[layer->outputs[0]] = (struct chain){ source, results };
		if (element_bytes == 1) {
			layer->kernel = QP_LOOKUP;
			layer->lookup =
				(struct qp_lookup){ qp_tensor_elements(&graph->tensors[source]),
				                    results };
			qp_layer_connect(layer, source, layer->outputs[0]);
		}
	}
}
