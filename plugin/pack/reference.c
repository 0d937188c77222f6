/* Samples to check a plugin with, and the plain kernels' results for them. */
#include <internal/sha256.h>
#include <string.h>

#include "plugin/pack/graph/graph.h"

/* The plain kernels are slow, so a large model gets fewer samples. */
#define MAX_SAMPLES 64
#define MAX_STREAMED_SAMPLES 512
#define MIN_SAMPLES 4
#define WORK_BUDGET 5e8
/* Not the known answer's. */
#define NOISE_SEED 2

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

/* What CPUs are apt to treat differently, in a few places, so that it spoils only some results. */
static void add_odd_values(void *reals, int32_t count)
{
	static const uint32_t bits[] = { 0x80000000, 0x00000001, 0x807fffff, 0x7f800000,
		                         0xff800000, 0xffc12345, 0x7f800001 };
	const int32_t kinds = sizeof(bits) / sizeof(*bits);

	for (int32_t i = 0; i < kinds; i++)
		qp_store_i32(reals, (int32_t)((int64_t)count * i / kinds), (int32_t)bits[i]);
}

/* The last three samples. Noise comes first because these may leave a float state NaN for good. */
static void add_hard_samples(const struct qp_graph *graph, struct qp_reference *reference)
{
	const size_t bytes = reference->input_bytes;
	uint8_t *next = reference->inputs + (reference->count - 3) * bytes;

	for (int i = 0; i < graph->input_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->inputs[i].tensor];

		fill_with_extreme(tensor, false, next);
		fill_with_extreme(tensor, true, next + bytes);
		if (qplug_type_is_float(tensor->type))
			add_odd_values(next + 2 * bytes, qp_tensor_elements(tensor));
		next += tensor->bytes;
	}
}

static void evaluate(struct qp_reference *reference, const struct qp_graph *graph)
{
	const double work = qp_graph_work(graph);

	reference->count = graph->warm_up_samples ? MAX_STREAMED_SAMPLES : MAX_SAMPLES;
	while (reference->count > MIN_SAMPLES && work * (double)reference->count > WORK_BUDGET)
		reference->count /= 2;
	reference->input_bytes = qp_graph_input_bytes(graph);
	reference->output_bytes = qp_graph_output_bytes(graph);
	reference->inputs =
		qp_allocate(&reference->memory, reference->count, reference->input_bytes);
	reference->outputs =
		qp_allocate(&reference->memory, reference->count, reference->output_bytes);
	qp_graph_noise(graph, NOISE_SEED, reference->count, reference->inputs);
	add_hard_samples(graph, reference);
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
