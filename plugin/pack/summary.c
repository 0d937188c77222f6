#include "plugin/pack/summary.h"

#include <math.h>

#include "plugin/pack/lower.h"
#include "plugin/pack/scheme.h"

static struct qp_summary_tensor *describe_ports(const struct qp_model *model,
                                                struct qp_graph *graph, const struct qp_port *ports,
                                                int count)
{
	struct qp_summary_tensor *described =
		qp_allocate(&graph->memory, (size_t)count, sizeof(*described));

	for (int i = 0; i < count; i++) {
		struct qp_tensor *tensor = &described[i].tensor;

		*tensor = graph->tensors[ports[i].tensor];
		tensor->name = ports[i].name;
		if (!(tensor->scale > 0 && isfinite(tensor->scale)))
			tensor->scale = tensor->zero_point = 0;
		described[i].type =
			qp_stored_type_name(model->details[ports[i].tensor].stored_type);
	}
	return described;
}

/*
 * Counts from the stored shapes, as a model that does not pack has no layers. Returns the index of
 * the weights, if the operator has any.
 */
static int count_macs(const struct qp_operator *stored, const struct qp_tensor *tensors,
                      uint64_t *macs)
{
	bool transposed = qp_operator_is(stored, "TRANSPOSE_CONV"),
	     depthwise = qp_operator_is(stored, "DEPTHWISE_CONV_2D");
	int inputs = transposed ? 3 : 2;

	if (!transposed && !depthwise && !qp_operator_is(stored, "CONV_2D") &&
	    !qp_operator_is(stored, "FULLY_CONNECTED"))
		return QP_NO_TENSOR;
	if (stored->input_count < inputs || !stored->output_count ||
	    stored->inputs[1] == QP_NO_TENSOR || stored->inputs[inputs - 1] == QP_NO_TENSOR)
		return QP_NO_TENSOR;

	/* Each element of `visited` meets the weights of its own channel. */
	const struct qp_tensor *visited =
		&tensors[transposed ? stored->inputs[2] : stored->outputs[0]];
	const struct qp_tensor *weights = &tensors[stored->inputs[1]];
	int32_t channels = weights->shape[transposed || depthwise ? 3 : 0];
	if (channels)
		*macs = (uint64_t)qp_tensor_elements(visited) *
		        (uint64_t)(qp_tensor_elements(weights) / channels);
	return stored->inputs[1];
}

static void describe_layers(const struct qp_model *model, struct qp_summary *summary)
{
	bool per_channel = false, per_tensor = false;

	summary->layer_count = model->operator_count;
	summary->layers = qp_allocate(&summary->graph.memory, (size_t)model->operator_count,
	                              sizeof(*summary->layers));
	for (int i = 0; i < model->operator_count; i++) {
		const struct qp_operator *stored = &model->operators[i];
		struct qp_summary_layer *layer = &summary->layers[i];
		int weights = count_macs(stored, summary->graph.tensors, &layer->macs);

		layer->operator_name = stored->name;
		layer->result =
			stored->output_count ? &summary->graph.tensors[stored->outputs[0]] : NULL;
		summary->macs += layer->macs;
		per_channel |= weights != QP_NO_TENSOR && model->details[weights].scales.count > 1;
		per_tensor |= weights != QP_NO_TENSOR && model->details[weights].scales.count == 1;
	}
	if (per_channel)
		summary->weight_scales = per_tensor ? "per channel and per tensor" : "per channel";
	else if (per_tensor)
		summary->weight_scales = "per tensor";
}

bool qp_summary_open(const char *path, struct qp_summary *summary)
{
	const struct qp_model *model =
		qp_model_open(path, &summary->graph.memory, &summary->problems);

	if (!model)
		return false;
	qp_lower(model, &summary->graph, &summary->problems);
	summary->scheme = qp_scheme_name(qp_model_scheme(model));
	summary->input_count = model->input_count;
	summary->output_count = model->output_count;
	summary->inputs = describe_ports(model, &summary->graph, model->inputs, model->input_count);
	summary->outputs =
		describe_ports(model, &summary->graph, model->outputs, model->output_count);
	describe_layers(model, summary);
	return true;
}

void qp_summary_release(struct qp_summary *summary)
{
	qp_memory_release(&summary->graph.memory);
	qp_problems_release(&summary->problems);
}
