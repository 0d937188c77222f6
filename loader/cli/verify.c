#include <stdlib.h>
#include <string.h>

#include <qplug/qplug.h>

#include "loader/cli/cli.h"
#include "loader/cli/model_file.h"
#include "plugin/pack/digest.h"
#include "plugin/pack/evaluate.h"

/* The plain kernels are slow, so a large model gets fewer samples. */
#define MAX_SAMPLES 64
#define MIN_SAMPLES 4
#define WORK_BUDGET 5e8

struct arguments {
	const char *plugin, *model;
};

/* Samples back to back, each with all of the model's inputs, or outputs, in order. */
struct reference {
	size_t count, input_bytes, output_bytes;
	uint8_t *inputs, *outputs;
	struct qp_memory memory;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == ARGP_KEY_NO_ARGS)
		qp_usage_error(state, "the plugin is missing");
	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (arguments->model)
		qp_usage_error(state, "it takes a plugin and a model, and '%s' is a third", text);
	*(arguments->plugin ? &arguments->model : &arguments->plugin) = text;
	return 0;
}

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

/* The first two samples hold the lowest and the highest values; the rest are seeded noise. */
static void make_input(const struct qplug_tensor *tensor, size_t sample, uint32_t *state,
                       uint8_t *input)
{
	struct qp_memory memory = { 0 };
	float *values = qp_allocate(&memory, tensor->elements, sizeof(float));
	uint8_t *aligned = qp_allocate(&memory, tensor->bytes, 1);

	if (sample < 2) {
		for (size_t i = 0; i < tensor->elements; i++)
			values[i] = sample ? 1e30F : -1e30F;
		qplug_tensor_quantize(tensor, values, tensor->elements, aligned);
	} else {
		qplug_known_input(state, tensor->type == QPLUG_FLOAT32, aligned, tensor->bytes);
	}
	memcpy(input, aligned, tensor->bytes);
	qp_memory_release(&memory);
}

static void evaluate(struct reference *reference, const struct qp_graph *graph,
                     const struct qplug_model_info *info)
{
	double work = 0;
	uint32_t state = 2;

	for (int i = 0; i < graph->layer_count; i++)
		work += qp_layer_work(graph, &graph->layers[i]);
	reference->count = MAX_SAMPLES;
	while (reference->count > MIN_SAMPLES && work * (double)reference->count > WORK_BUDGET)
		reference->count /= 2;
	reference->input_bytes = qp_ports_bytes(graph, graph->inputs, graph->input_count);
	reference->output_bytes = qp_ports_bytes(graph, graph->outputs, graph->output_count);
	reference->inputs =
		qp_allocate(&reference->memory, reference->count, reference->input_bytes);
	reference->outputs =
		qp_allocate(&reference->memory, reference->count, reference->output_bytes);

	uint8_t *next = reference->inputs;

	for (size_t sample = 0; sample < reference->count; sample++) {
		for (size_t i = 0; i < info->input_count; next += info->inputs[i++].bytes)
			make_input(&info->inputs[i], sample, &state, next);
		qp_graph_evaluate(graph, next - reference->input_bytes,
		                  reference->outputs + sample * reference->output_bytes);
	}
}

static int read_reference(struct reference *reference, const struct arguments *arguments,
                          const struct qplug_model_info *info)
{
	struct qp_graph *graph = qp_open_model_file(arguments->model);
	int status = EXIT_SUCCESS;

	if (!graph)
		return EXIT_FAILURE;

	const struct qp_digest digest = qp_digest_of(graph->file, graph->file_bytes);

	if (strcmp(digest.hex, info->source_sha256))
		status = qp_fail("%s: was packed from another model than %s (SHA-256 %.12s, not "
		                 "%.12s)",
		                 arguments->plugin, arguments->model, info->source_sha256,
		                 digest.hex);
	else if (!same_ports(info->inputs, info->input_count, graph, graph->inputs,
	                     graph->input_count) ||
	         !same_ports(info->outputs, info->output_count, graph, graph->outputs,
	                     graph->output_count))
		status = qp_fail("%s: its inputs and outputs are not those of %s",
		                 arguments->plugin, arguments->model);
	else
		evaluate(reference, graph, info);
	qp_graph_close(graph);
	return status;
}

static void lay_out(const struct qplug_tensor *tensors, size_t count, uint8_t *data,
                    struct qplug_buffer *buffers)
{
	for (size_t i = 0; i < count; data += tensors[i++].bytes)
		buffers[i] = (struct qplug_buffer){ data, tensors[i].bytes };
}

static int compare_sample(struct qplug_model *model, const struct reference *reference,
                          size_t sample, uint8_t *actual)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	const uint8_t *expected = reference->outputs + sample * reference->output_bytes;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS], outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs, info->output_count };
	struct qplug_error error;

	lay_out(info->inputs, info->input_count,
	        reference->inputs + sample * reference->input_bytes, inputs);
	lay_out(info->outputs, info->output_count, actual, outputs);
	/* A byte that the plugin does not write cannot pass. */
	for (size_t i = 0; i < reference->output_bytes; i++)
		actual[i] = (uint8_t)~expected[i];
	if (qplug_model_run(model, &io, &error))
		return qp_fail("%s", error.message);
	for (size_t i = 0; i < reference->output_bytes; i++)
		if (actual[i] != expected[i])
			return qp_fail("%s: on %s, sample %zu differs from the model at output "
			               "byte %zu: 0x%02x, expected 0x%02x",
			               qplug_file_name(qplug_model_file(model)),
			               qplug_model_isa(model), sample, i, actual[i], expected[i]);
	return EXIT_SUCCESS;
}

static int verify_path(struct qplug_file *file, const char *isa, struct reference *reference)
{
	const struct qplug_options options = { .isa = isa };
	struct qplug_model *model = NULL;
	struct qplug_error error;
	uint8_t *actual = qp_allocate(&reference->memory, reference->output_bytes, 1);
	int status = EXIT_SUCCESS;

	if (qplug_model_load(file, &options, &model, &error) || qplug_model_check(model, &error))
		status = qp_fail("%s", error.message);
	for (size_t sample = 0; !status && sample < reference->count; sample++)
		status = compare_sample(model, reference, sample, actual);
	if (status)
		printf("%-11s FAILED\n", isa);
	else if (reference->count)
		printf("%-11s ok: the known answer, and %zu samples equal to the model's\n", isa,
		       reference->count);
	else
		printf("%-11s ok: the known answer\n", isa);
	qplug_model_close(model);
	return status;
}

int qp_command_verify(int argc, char **argv)
{
	const struct argp argp = {
		.parser = parse_option,
		.args_doc = "PLUGIN [MODEL.tflite]",
		.doc = QP_HELP("Check a plugin's constant data, and its known answer on every CPU "
		               "path that this machine can run. Given the model, also compare each "
		               "path with the plain kernels.",
		               "qplug verify model.so model.tflite"),
	};
	struct arguments arguments = { 0 };
	struct reference reference = { 0 };
	struct qplug_model *model;
	struct qplug_error error;

	qp_parse_arguments(&argp, argc, argv, &arguments);
	if (qplug_model_open(arguments.plugin, NULL, &model, &error))
		return qp_fail("%s", error.message);

	const struct qplug_model_info *info = qplug_model_info(model);
	int status = arguments.model ? read_reference(&reference, &arguments, info) : EXIT_SUCCESS;

	if (status)
		goto done;
	printf("%-11s ok: they match their digest\n", "constants");
	for (size_t i = 0; i < info->isa_count; i++) {
		if (qplug_model_can_run(model, info->isas[i]))
			status |= verify_path(qplug_model_file(model), info->isas[i], &reference);
		else
			printf("%-11s skipped: this CPU cannot run it\n", info->isas[i]);
	}
done:
	qp_memory_release(&reference.memory);
	qplug_model_close(model);
	return status;
}
