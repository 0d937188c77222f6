/* What can be said of a model file, whether or not it packs. */
#include <internal/manifest_writer.h>
#include <internal/sha256.h>

#include "plugin/pack/ops/lower.h"
#include "plugin/pack/program/describe.h"
#include "plugin/pack/tflite/scheme.h"

static struct qp_summary_port *describe_ports(const struct qp_tflite *model, struct qp_graph *graph,
                                              const struct qp_port *ports, int count)
{
	struct qp_summary_port *described =
		qp_allocate(&graph->memory, (size_t)count, sizeof(*described));

	for (int i = 0; i < count; i++) {
		const struct qp_tensor stored = qp_stored_tensor(&graph->tensors[ports[i].tensor],
		                                                 &model->details[ports[i].tensor]);

		described[i].tensor = qp_describe_tensor(&stored, ports[i].name);
		described[i].type =
			qp_stored_type_name(model->details[ports[i].tensor].stored_type);
	}
	return described;
}

static const struct qp_tensor *stored_input(const struct qp_operator *stored,
                                            const struct qp_tensor *tensors, int index)
{
	return index < stored->input_count && stored->inputs[index] != QP_NO_TENSOR
	               ? &tensors[stored->inputs[index]]
	               : NULL;
}

/*
 * Counts from the stored shapes, which a refused operator has too. Returns the index of the
 * weights, or QP_NO_TENSOR for an operator that only its layers can count.
 */
static int count_macs(const struct qp_operator *stored, const struct qp_tensor *tensors,
                      uint64_t *macs)
{
	enum {
		RESULT = -1
	};
	/* Each element of the `visited` operand meets the weights of its own channel. */
	static const struct {
		const char *name;
		int visited, channel_axis;
	} kinds[] = {
		{ "CONV_2D", RESULT, 0 },
		{ "DEPTHWISE_CONV_2D", RESULT, 3 },
		{ "FULLY_CONNECTED", RESULT, 0 },
		{ "TRANSPOSE_CONV", 2, 3 },
	};
	const struct qp_tensor *weights = stored_input(stored, tensors, 1);

	for (size_t i = 0; weights && stored->output_count && i < sizeof(kinds) / sizeof(*kinds);
	     i++) {
		const struct qp_tensor *visited =
			kinds[i].visited == RESULT
				? &tensors[stored->outputs[0]]
				: stored_input(stored, tensors, kinds[i].visited);
		const int32_t channels = weights->shape[kinds[i].channel_axis];

		if (qp_operator_is(stored, kinds[i].name) && visited && channels) {
			*macs = (uint64_t)qp_tensor_elements(visited) *
			        (uint64_t)(qp_tensor_elements(weights) / channels);
			return stored->inputs[1];
		}
	}
	return QP_NO_TENSOR;
}

static void describe_operators(const struct qp_tflite *model, struct qp_graph *graph,
                               struct qp_summary *summary)
{
	bool per_channel = false, per_tensor = false;

	summary->operator_count = model->operator_count;
	summary->operators = qp_allocate(&graph->memory, (size_t)model->operator_count,
	                                 sizeof(*summary->operators));
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		if (layer->operator_index < model->operator_count)
			summary->operators[layer->operator_index].macs += qp_layer_macs(layer);
	}
	for (int i = 0; i < model->operator_count; i++) {
		const struct qp_operator *stored = &model->operators[i];
		struct qp_summary_operator *entry = &summary->operators[i];
		int weights = count_macs(stored, graph->tensors, &entry->macs);

		entry->name = stored->name;
		if (stored->output_count) {
			const struct qplug_tensor result =
				qp_describe_tensor(&graph->tensors[stored->outputs[0]], "");

			entry->result_index = stored->outputs[0];
			entry->result = qp_duplicate(&graph->memory, &result, sizeof(result));
		}
		summary->macs += entry->macs;
		per_channel |= weights != QP_NO_TENSOR && model->details[weights].scales.count > 1;
		per_tensor |= weights != QP_NO_TENSOR && model->details[weights].scales.count == 1;
	}
	if (per_channel)
		summary->weight_scales = per_tensor ? "per channel and per tensor" : "per channel";
	else if (per_tensor)
		summary->weight_scales = "per tensor";
}

static void describe_results(const struct qp_graph *graph, struct qp_summary *summary)
{
	static const char *const names[QP_AUTHORITY_COUNT] = {
		[QP_BY_TFLITE_MICRO] = "TFLite Micro",
		[QP_BY_LITERT] = "LiteRT",
		[QP_BY_FLOAT_ORDER] = "float32",
		[QP_BY_WIDENING] = "widened weights",
	};

	_Static_assert(sizeof(names) == sizeof(summary->references), "a reference has no room");
	for (int i = 0; i < QP_AUTHORITY_COUNT; i++)
		if (graph->authorities >> i & 1)
			summary->references[summary->reference_count++] = names[i];
	summary->dynamic_range = graph->dynamic_range;
	summary->arithmetic_matters = graph->arithmetic_matters;
	summary->warm_up_samples = graph->warm_up_samples;
}

bool qp_summary_open(const char *path, struct qp_summary *summary)
{
	struct qp_graph graph = { 0 };
	const struct qp_tflite *model = qp_tflite_open(path, (struct qplug_packing){ 0 },
	                                               &graph.memory, &summary->problems);

	if (model) {
		if (qp_lower(model, &graph, &summary->problems))
			describe_results(&graph, summary);
		summary->signatures = model->signatures;
		summary->signature_count = model->signature_count;
		summary->signature = model->signature_count == 1 ? model->signatures[0]
		                                                 : model->packing.signature;
		summary->file_bytes = graph.file_bytes;
		summary->sha256 = qp_format(&graph.memory, "%s",
		                            qp_sha256_of(graph.file, graph.file_bytes).hex);
		summary->scheme = qp_scheme_name(qp_tflite_scheme(model));
		summary->input_count = model->input_count;
		summary->output_count = model->output_count;
		summary->inputs = describe_ports(model, &graph, model->inputs, model->input_count);
		summary->outputs =
			describe_ports(model, &graph, model->outputs, model->output_count);
		describe_operators(model, &graph, summary);
	}
	summary->memory = graph.memory;
	return model != NULL;
}

static json_t *ports_json(const struct qp_summary_port *ports, int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++) {
		json_t *port = qp_keys_write(qp_tensor_keys, &ports[i].tensor, &(int){ 1 });

		json_object_set_new(port, "type", json_string(ports[i].type));
		json_array_append_new(list, port);
	}
	return list;
}

static json_t *operator_json(const struct qp_summary_operator *entry)
{
	json_t *shape = entry->result ? json_array() : json_null();

	for (uint32_t axis = 0; entry->result && axis < entry->result->rank; axis++)
		json_array_append_new(shape, json_integer(entry->result->shape[axis]));
	return json_pack("{s:o, s:o, s:o, s:I}", "operator",
	                 qp_text_json(entry->name, QP_MEND_ESCAPE), "tensor",
	                 entry->result ? json_integer(entry->result_index) : json_null(), "shape",
	                 shape, "macs", (json_int_t)entry->macs);
}

static json_t *texts_json(const char *const *texts, int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(list, qp_text_json(texts[i], QP_MEND_ESCAPE));
	return list;
}

json_t *qp_summary_json(const struct qp_summary *summary)
{
	json_t *layers = json_array();

	for (int i = 0; i < summary->operator_count; i++)
		json_array_append_new(layers, operator_json(&summary->operators[i]));

	json_t *json = json_pack(
		"{s:s, s:s, s:s?, s:o, s:o, s:o, s:o, s:o, s:I, s:b, s:o}", "source_sha256",
		summary->sha256, "scheme", summary->scheme, "weight_scales", summary->weight_scales,
		"signatures", texts_json(summary->signatures, summary->signature_count),
		"signature",
		summary->signature ? qp_text_json(summary->signature, QP_MEND_ESCAPE) : json_null(),
		"inputs", ports_json(summary->inputs, summary->input_count), "outputs",
		ports_json(summary->outputs, summary->output_count), "layers", layers, "macs",
		(json_int_t)summary->macs, "packs", !summary->problems.count, "blockers",
		texts_json(summary->problems.lines, summary->problems.count));

	if (!summary->problems.count)
		json_object_update_new(
			json, json_pack("{s:o, s:b, s:b, s:I}", "references",
		                        texts_json(summary->references, summary->reference_count),
		                        "dynamic_range", summary->dynamic_range,
		                        "arithmetic_matters", summary->arithmetic_matters,
		                        "warm_up_samples", (json_int_t)summary->warm_up_samples));
	return json;
}

void qp_summary_release(struct qp_summary *summary)
{
	qp_arena_free(&summary->memory);
	qp_problems_release(&summary->problems);
}
