/* Samples to check a plugin with, and the plain kernels' results for them. */
#include <internal/sha256.h>
#include <qplug/abi.h>
#include <string.h>

#include "plugin/pack/graph/graph.h"

/* The plain kernels are slow, so a large model gets fewer samples. */
#define MAX_SAMPLES 64
#define MAX_STREAMED_SAMPLES 512
#define MIN_SAMPLES 4
#define WORK_BUDGET 5e8

static bool same_ports(const struct qplug_tensor *tensors, size_t count,
                       const struct qp_graph *graph, const struct qp_port *ports, int port_count)
{
	if (count != (size_t)port_count)
		return false;
	for (size_t i = 0; i < count; i++)
		if (tensors[i].bytes != graph->tensors[ports[i].tensor].bytes)
			return false;
	return true;
}

static void fill_with_extreme(const struct qp_tensor *tensor, bool highest, void *data)
{
	const struct qplug_type_traits *type = qplug_type_traits(tensor->type);

	for (int32_t i = 0; i < qp_tensor_elements(tensor); i++) {
		if (qplug_type_is_float(tensor->type))
			qp_store_f32(data, i, highest ? 1e30F : -1e30F);
		else
			qplug_integer_store(tensor->type, data, i,
			                    highest ? type->most : type->least);
	}
}

/* The first two samples hold the lowest and the highest values; the rest are seeded noise. */
static void make_sample(const struct qp_graph *graph, size_t sample, uint32_t *state, uint8_t *next)
{
	struct qp_arena memory = { 0 };

	for (int i = 0; i < graph->input_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->inputs[i].tensor];
		void *aligned = qp_allocate(&memory, tensor->bytes, 1);

		if (sample < 2)
			fill_with_extreme(tensor, sample, aligned);
		else
			qplug_known_input(state, qplug_type_is_float(tensor->type), aligned,
			                  tensor->bytes);
		next = mempcpy(next, aligned, tensor->bytes);
	}
	qp_arena_free(&memory);
}

static void evaluate(struct qp_reference *reference, const struct qp_graph *graph)
{
	const double work = qp_graph_work(graph);
	uint32_t state = 2;

	reference->count = graph->warm_up_samples ? MAX_STREAMED_SAMPLES : MAX_SAMPLES;
	while (reference->count > MIN_SAMPLES && work * (double)reference->count > WORK_BUDGET)
		reference->count /= 2;
	reference->input_bytes = qp_graph_input_bytes(graph);
	reference->output_bytes = qp_graph_output_bytes(graph);
	reference->inputs =
		qp_allocate(&reference->memory, reference->count, reference->input_bytes);
	reference->outputs =
		qp_allocate(&reference->memory, reference->count, reference->output_bytes);
	for (size_t sample = 0; sample < reference->count; sample++)
		make_sample(graph, sample, &state,
		            reference->inputs + sample * reference->input_bytes);
	qp_graph_evaluate_stream(graph, reference->count, reference->inputs, reference->outputs);
}

bool qp_reference_make(struct qp_reference *reference, const struct qp_graph *graph,
                       const char *name, const struct qplug_model_info *info,
                       struct qp_problems *problems)
{
	const struct qp_sha256 digest = qp_sha256_of(graph->file, graph->file_bytes);

	if (strcmp(digest.hex, info->source_sha256))
		return qp_problem(
			problems,
			"was packed from another model than %s (SHA-256 %.12s, not %.12s)", name,
			info->source_sha256, digest.hex);
	if (!same_ports(info->inputs, info->input_count, graph, graph->inputs,
	                graph->input_count) ||
	    !same_ports(info->outputs, info->output_count, graph, graph->outputs,
	                graph->output_count))
		return qp_problem(problems, "its inputs and outputs are not those of %s", name);
	evaluate(reference, graph);
	return true;
}

void qp_reference_release(struct qp_reference *reference)
{
	qp_arena_free(&reference->memory);
}
