#include "plugin/pack/manifest.h"

#include <math.h>
#include <string.h>

#include "plugin/pack/digest.h"
#include "plugin/pack/evaluate.h"
#include "plugin/pack/labels.h"
#include "plugin/pack/metadata.h"
#include "plugin/pack/picture.h"
#include "plugin/pack/text.h"

#define KNOWN_ANSWER_SEED 1
/* More than its key and value take as text. */
#define KNOWN_ANSWER_BYTES 128

json_t *qp_manifest_shape(const struct qp_tensor *tensor)
{
	json_t *shape = json_array();

	for (int i = 0; i < tensor->rank; i++)
		json_array_append_new(shape, json_integer(tensor->shape[i]));
	return shape;
}

json_t *qp_manifest_tensor(const struct qp_tensor *tensor, const char *name)
{
	const bool quantized =
		qp_type_bytes(tensor->type) == 1 && isfinite(tensor->scale) && tensor->scale > 0;

	return json_pack("{so ss so sf si}", "name", qp_json_string(name), "type",
	                 qp_type_name(tensor->type), "shape", qp_manifest_shape(tensor), "scale",
	                 quantized ? tensor->scale : 0.0, "zero_point",
	                 quantized ? tensor->zero_point : 0);
}

static json_t *describe_ports(const struct qp_graph *graph, const struct qp_port *ports, int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(
			list, qp_manifest_tensor(&graph->tensors[ports[i].tensor], ports[i].name));
	return list;
}

json_t *qp_manifest_begin(const struct qp_graph *graph, const struct qp_pack_options *options,
                          struct qp_problems *notes, struct qp_problems *problems)
{
	json_t *manifest = json_pack(
		"{si so ss ss so so}", "format", QPLUG_MANIFEST_FORMAT, "name",
		qp_json_string(options->name), "form", options->staged ? "staged" : "fused",
		"source_sha256", qp_digest_of(graph->file, graph->file_bytes).hex, "inputs",
		describe_ports(graph, graph->inputs, graph->input_count), "outputs",
		describe_ports(graph, graph->outputs, graph->output_count));
	const struct qp_embedded embedded = qp_metadata_read(graph);
	const bool labelled = qp_labels_describe(manifest, graph, options->labels_path, &embedded,
	                                         notes, problems);

	if (qp_picture_describe(manifest, graph, options, &embedded, notes, problems) && labelled)
		return manifest;
	json_decref(manifest);
	return NULL;
}

static json_t *known_answer(const struct qp_graph *graph)
{
	struct qp_memory memory = { 0 };
	const size_t input_bytes = qp_ports_bytes(graph, graph->inputs, graph->input_count);
	const size_t output_bytes = qp_ports_bytes(graph, graph->outputs, graph->output_count);
	uint8_t *inputs = qp_allocate(&memory, input_bytes, 1), *next = inputs;
	uint8_t *outputs = qp_allocate(&memory, output_bytes, 1);
	uint32_t state = KNOWN_ANSWER_SEED;

	for (int i = 0; i < graph->input_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->inputs[i].tensor];
		void *aligned = qp_allocate(&memory, tensor->bytes, 1);

		qplug_known_input(&state, tensor->type == QP_FLOAT32, aligned, tensor->bytes);
		next = mempcpy(next, aligned, tensor->bytes);
	}
	qp_graph_evaluate(graph, inputs, outputs);

	json_t *answer = json_pack("{si ss}", "seed", KNOWN_ANSWER_SEED, "sha256",
	                           qp_digest_of(outputs, output_bytes).hex);

	qp_memory_release(&memory);
	return answer;
}

bool qp_manifest_finish(json_t *manifest, const struct qp_graph *graph,
                        const struct qp_paths *paths, const struct qp_program *program,
                        size_t scratch_bytes, struct qp_problems *problems)
{
	const bool staged = !strcmp(json_string_value(json_object_get(manifest, "form")), "staged");
	json_t *isas = json_array();
	size_t constant_bytes;
	const uint8_t *constants = qp_constants_data(program->constants, &constant_bytes);

	for (int i = 0; i < paths->count; i++)
		json_array_append_new(isas, json_string(paths->items[i]->name));
	json_object_update_new(manifest, json_pack("{sI so sO ss}", "scratch_bytes",
	                                           (json_int_t)scratch_bytes, "isas", isas,
	                                           staged ? "stages" : "steps", program->steps,
	                                           "constants_sha256",
	                                           qp_digest_of(constants, constant_bytes).hex));
	/* The known answer runs the whole model, so a refusal comes first. */
	if (json_dumpb(manifest, NULL, 0, JSON_COMPACT) >
	    QPLUG_MAX_MANIFEST_BYTES - KNOWN_ANSWER_BYTES)
		return qp_problem(problems,
		                  "the manifest would pass its limit of %d MiB; shorten the labels "
		                  "or the tensors' names",
		                  QPLUG_MAX_MANIFEST_BYTES >> 20);
	json_object_set_new(manifest, "known_answer", known_answer(graph));
	return true;
}
