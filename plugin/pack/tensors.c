/* A model's tensors as the file numbers and stores them, for the Python module's Interpreter. */
#include <internal/manifest_writer.h>

#include "plugin/pack/by_sample.h"
#include "plugin/pack/ops/lower.h"
#include "plugin/pack/support/model_limits.h"
#include "plugin/pack/tflite/scheme.h"

static json_t *text_json(const char *text)
{
	return text ? qp_text_json(text, QP_MEND_ESCAPE) : json_null();
}

static json_t *shape_json(const struct qp_tensor *tensor)
{
	json_t *shape = json_array();

	for (int axis = 0; axis < tensor->rank; axis++)
		json_array_append_new(shape, json_integer(tensor->shape[axis]));
	return shape;
}

static json_t *integers_json(struct qp_vector values, size_t bytes)
{
	json_t *list = json_array();

	for (size_t i = 0; i < values.count; i++)
		json_array_append_new(list, json_integer(qp_vector_integer(values, i, bytes)));
	return list;
}

/* Scales go as their bits, which is quick and exact, even for a damaged model's infinity. */
static json_t *tensor_json(const struct qp_tflite *model, int index)
{
	const struct qp_tensor *tensor = &model->tensors[index];
	const struct qp_tensor_details *details = &model->details[index];
	const uint8_t *data = details->stored_data;

	return json_pack("{s:i, s:o, s:s, s:o, s:o, s:o, s:o, s:i, s:o, s:b, s:o}", "index", index,
	                 "name", text_json(tensor->name), "type",
	                 qp_stored_type_name(details->stored_type), "shape", shape_json(tensor),
	                 "shape_signature", integers_json(details->shape_signature, 4),
	                 "scale_bits", integers_json(details->scales, 4), "zero_points",
	                 integers_json(details->zero_points, 8), "quantized_axis",
	                 (int)details->quantized_axis, "offset",
	                 data ? json_integer(data - model->file.bytes) : json_null(), "sparse",
	                 tensor->data && !data, "flaw", text_json(details->flaw));
}

static json_t *ports_json(const struct qp_tflite *model, const struct qp_port *ports, int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++) {
		json_t *port = tensor_json(model, ports[i].tensor);

		json_object_set_new(port, "port", text_json(ports[i].name));
		json_array_append_new(list, port);
	}
	return list;
}

static json_t *names_json(struct qp_signature_names names)
{
	json_t *list = json_array();

	for (int i = 0; i < names.count; i++)
		json_array_append_new(list, json_pack("[o, i]", text_json(names.entries[i].name),
		                                      names.entries[i].tensor));
	return list;
}

static json_t *outline_json(const struct qp_tflite *model)
{
	const int count = model->tensor_count - model->setup_tensor_count;
	json_t *signatures = json_array(), *resources = json_array();
	bool variables = false;

	for (int i = 0; i < model->signature_count; i++)
		json_array_append_new(signatures, text_json(model->signatures[i]));
	for (int i = 0; i < count; i++) {
		variables |= model->details[i].variable;
		if (model->details[i].shared_name)
			json_array_append_new(resources, text_json(model->details[i].shared_name));
	}
	return json_pack("{s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:i, s:b, s:o, s:b}",
	                 "signature", text_json(model->packing.signature), "subgraph",
	                 (json_int_t)model->subgraph_index, "subgraph_count",
	                 (json_int_t)model->subgraph_count, "signatures", signatures, "input_names",
	                 names_json(model->input_names), "output_names",
	                 names_json(model->output_names), "inputs",
	                 ports_json(model, model->inputs, model->input_count), "outputs",
	                 ports_json(model, model->outputs, model->output_count), "tensor_count",
	                 count, "variable_tensors", variables, "resources", resources,
	                 "weights_only", qp_tflite_scheme(model) == QP_SCHEME_WEIGHTS_ONLY);
}

/* Each tensor's shape, and the tensor whose bytes it shares. */
static json_t *lowered_json(const struct qp_graph *graph)
{
	json_t *list = json_array();

	for (int i = 0; i < graph->model_tensor_count; i++)
		json_array_append_new(list, json_pack("{s:o, s:i}", "shape",
		                                      shape_json(&graph->tensors[i]), "storage",
		                                      graph->tensors[i].storage));
	return list;
}

static json_t *whole_json(const struct qp_tflite *model, struct qp_graph *graph)
{
	struct qp_problems blockers = { 0 };
	const bool packs = qp_lower(model, graph, &blockers);
	json_t *tensors = json_array();

	for (int i = 0; i < graph->model_tensor_count; i++)
		json_array_append_new(tensors, tensor_json(model, i));
	qp_problems_release(&blockers);
	return json_pack("{s:o, s:o?, s:b, s:b}", "tensors", tensors, "lowered",
	                 packs ? lowered_json(graph) : NULL, "dynamic_range", graph->dynamic_range,
	                 "by_sample", packs && qp_batches_by_sample(model, graph));
}

static size_t count_numbers(const struct qp_tensor_details *details)
{
	return details->shape_signature.count + details->scales.count + details->zero_points.count;
}

/* Tensors may share their lists, so the file's size does not bound the listing's. */
static bool can_list(const struct qp_tflite *model, bool whole, struct qp_problems *problems)
{
	size_t numbers = 0;

	for (int i = 0; whole && i < model->tensor_count; i++)
		numbers += count_numbers(&model->details[i]);
	for (int i = 0; i < model->input_count; i++)
		numbers += count_numbers(&model->details[model->inputs[i].tensor]);
	for (int i = 0; i < model->output_count; i++)
		numbers += count_numbers(&model->details[model->outputs[i].tensor]);
	return numbers <= QP_MAX_PRECOMPUTED || qp_problem(problems,
	                                                   "the model has %zu scales, zero points "
	                                                   "and sizes to list, and the limit is %d",
	                                                   numbers, QP_MAX_PRECOMPUTED);
}

json_t *qp_tensors_json(const char *path, struct qplug_packing packing, bool whole,
                        struct qp_problems *problems)
{
	struct qp_graph graph = { 0 };
	const struct qp_tflite *model = qp_tflite_open(path, packing, &graph.memory, problems);
	json_t *json = model && can_list(model, whole, problems) ? outline_json(model) : NULL;

	if (json && whole)
		json_object_update_new(json, whole_json(model, &graph));
	qp_arena_free(&graph.memory);
	return json;
}
