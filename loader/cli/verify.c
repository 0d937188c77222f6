#include "loader/cli/cli.h"
#include "loader/cli/models/build.h"
#include "loader/cli/models/open.h"

#include <stdlib.h>

struct verify_arguments {
	const char *plugin, *model;
	struct qp_model_options options;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct verify_arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->options;
		return 0;
	case ARGP_KEY_NO_ARGS:
		qp_usage_error(state, "the plugin is missing");
	case ARGP_KEY_ARG:
		if (arguments->model)
			qp_usage_error(state, "it takes a plugin and a model, and '%s' is a third",
			               text);
		*(arguments->plugin ? &arguments->model : &arguments->plugin) = text;
		return 0;
	case ARGP_KEY_END:
		if (qp_is_model(arguments->plugin) && arguments->model)
			qp_usage_error(state, "%s is a model, and the plugin comes first",
			               arguments->plugin);
		if (qp_is_model(arguments->plugin))
			arguments->model = arguments->plugin;
		qp_check_model_options(state, &arguments->options, &arguments->plugin, 1);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int read_reference(struct qp_reference *reference, const struct verify_arguments *arguments,
                          const struct qplug_model_info *info)
{
	struct qplug_packing packing = info->packing;

	/* A plugin that names no signature was packed from the first subgraph. */
	packing.signature = packing.signature ? packing.signature : "";

	struct qp_problems problems = { 0 };
	struct qp_model_file file = { 0 };
	struct qp_graph *graph = qp_model_file_read(arguments->model, &file, &problems)
	                                 ? qp_model_file_graph(&file, packing, &problems)
	                                 : NULL;
	struct qplug_error error;
	int status = EXIT_SUCCESS;

	qp_model_file_release(&file);
	if (!graph) {
		qp_refuse_model(arguments->model, &problems, &error);
		return qp_fail("%s", error.message);
	}
	if (!qp_reference_make(reference, graph, arguments->model, info, &problems))
		status = qp_fail("%s: %s", arguments->plugin, problems.lines[0]);
	qp_problems_release(&problems);
	qp_graph_close(graph);
	return status;
}

static void lay_out(const struct qplug_tensor *tensors, size_t count, uint8_t *data,
                    struct qplug_buffer *buffers)
{
	for (size_t i = 0; i < count; data += tensors[i++].bytes)
		buffers[i] = (struct qplug_buffer){ data, tensors[i].bytes };
}

static int compare_sample(struct qplug_stream *stream, const struct qp_reference *reference,
                          size_t sample, uint8_t *actual)
{
	const struct qplug_model *model = qplug_stream_model(stream);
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
	if (qplug_stream_run(stream, &io, &error))
		return qp_fail("%s", error.message);
	for (size_t i = 0; i < reference->output_bytes; i++)
		if (actual[i] != expected[i])
			return qp_fail("%s: on %s, sample %zu differs from the model at output "
			               "byte %zu: 0x%02x, expected 0x%02x",
			               qplug_file_name(qplug_model_file(model)),
			               qplug_model_isa(model), sample, i, actual[i], expected[i]);
	return EXIT_SUCCESS;
}

static int verify_path(struct qplug_file *file, const char *isa,
                       const struct qp_reference *reference)
{
	const struct qplug_options options = { .isa = isa };
	struct qplug_model *model = NULL;
	struct qplug_stream *stream = NULL;
	struct qplug_error error;
	uint8_t *actual = qp_allocated(malloc(reference->output_bytes + 1));
	int status = EXIT_SUCCESS;

	if (qplug_model_load(file, &options, &model, &error) || qplug_model_check(model, &error) ||
	    qplug_stream_open(model, &stream, &error))
		status = qp_fail("%s", error.message);
	for (size_t sample = 0; !status && sample < reference->count; sample++)
		status = compare_sample(stream, reference, sample, actual);
	if (status)
		printf("%-11s FAILED\n", isa);
	else if (reference->count)
		printf("%-11s ok: the known answer, and %zu samples equal to the model's\n", isa,
		       reference->count);
	else
		printf("%-11s ok: the known answer\n", isa);
	free(actual);
	qplug_stream_close(stream);
	qplug_model_close(model);
	return status;
}

int qp_command_verify(int argc, char **argv)
{
	static const struct argp_child children[] = { QP_MODEL_OPTIONS_CHILD, { 0 } };
	const struct argp argp = {
		.parser = parse_option,
		.args_doc = "PLUGIN [MODEL]\nMODEL",
		.children = children,
		.doc = QP_HELP("Check a plugin's constant data, and its known answer on every CPU "
		               "path that this machine can run. Given the model, also compare each "
		               "path with the plain kernels. Given a model alone, check the plugin "
		               "that run would use.",
		               "qplug verify model.so model.tflite"),
	};
	struct verify_arguments arguments = { 0 };
	struct qp_reference reference = { 0 };
	struct qplug_model *model;
	struct qplug_error error;

	qp_parse_arguments(&argp, argc, argv, &arguments);
	if (qp_open_model(arguments.plugin, &arguments.options, NULL, &model, &error))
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
	qp_reference_release(&reference);
	qplug_model_close(model);
	return status;
}
