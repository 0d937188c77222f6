#include "loader/cli/dump.h"
#include "loader/cli/input/source.h"
#include "loader/cli/results.h"
#include "loader/cli/tensor_file.h"
#include "loader/cli/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	OPTION_JSON = 0x100,
	OPTION_ISA,
	OPTION_DUMP,
	OPTION_WATCH,
	OPTION_SAVE_INPUT
};

struct options {
	const char *plugin;
	const char *isa;
	const char *output;
	const char *saved_input;
	const char *dump;
	bool json;
	bool watch;
	struct qp_source_options source;
};

struct run {
	const struct options *options;
	struct qplug_model *model;
	struct qp_source *source;
	/* Each is NULL unless it was asked for. */
	struct qp_results *results;
	struct qp_tensor_file *output;
	struct qp_tensor_file *saved_input;
	struct qp_dump *dump;
	struct qplug_slot *slot;
	struct qp_watch *watch;
	uint64_t samples;
};

static bool names_tensor_file(const char *path)
{
	return qp_has_suffix(path, ".bin") || qp_has_suffix(path, ".npy") ||
	       strncmp(path, "/dev/", strlen("/dev/")) == 0;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->source;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_WATCH:
		options->watch = true;
		return 0;
	case OPTION_ISA:
		options->isa = argument;
		return 0;
	case OPTION_DUMP:
		options->dump = argument;
		return 0;
	case 'o':
		if (!names_tensor_file(argument))
			qp_usage_error(state, "-o takes a .bin or .npy file, not '%s'", argument);
		options->output = argument;
		return 0;
	case OPTION_SAVE_INPUT:
		if (!names_tensor_file(argument) && !qp_has_suffix(argument, ".png"))
			qp_usage_error(state,
			               "--save-input takes a .bin, .npy or .png file, not '%s'",
			               argument);
		options->saved_input = argument;
		return 0;
	case ARGP_KEY_ARG:
		if (options->plugin)
			return ARGP_ERR_UNKNOWN;
		options->plugin = argument;
		return 0;
	case ARGP_KEY_END:
		if (!options->plugin)
			qp_usage_error(state, "a PLUGIN is missing");
		if (options->watch && (options->dump || options->saved_input))
			qp_usage_error(state, "--dump and --save-input describe one plugin, so "
			                      "they do not go with --watch");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	{ "json", OPTION_JSON, .doc = "Print a line of JSON for each sample" },
	{ "output", 'o', "FILE", .doc = "Write the raw outputs to a .bin or .npy file" },
	{ "isa", OPTION_ISA, "NAME", .doc = "Use this CPU path instead of the best" },
	{ "save-input", OPTION_SAVE_INPUT, "FILE",
	  .doc = "Write what the model was given to a .bin, .npy or .png file" },
	{ "dump", OPTION_DUMP, "DIR",
	  .doc = "Write every tensor of a staged plugin to DIR as .npy" },
	{ "watch", OPTION_WATCH, .doc = "Swap to the new plugin whenever its file changes" },
	{ 0 },
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "PLUGIN INPUT...",
	.doc = QP_HELP(
		"Run a plugin. An INPUT is a picture, a folder, a .npy file, a .bin file of raw "
		"samples, or - for raw samples on standard input.",
		"qplug run model.so photos/ --json"),
	.children = (const struct argp_child[]){ { .argp = &qp_source_argp }, { 0 } },
};

/* Serves the batches that follow with `model`, which the run now owns. */
static void use_model(struct run *run, struct qplug_model *model)
{
	qp_results_close(run->results);
	if (run->watch)
		qp_watch_retire(run->watch, run->model);
	else
		qplug_model_close(run->model);
	run->model = model;
	run->results = NULL;
	if (model && (run->options->json || !run->options->output))
		run->results = qp_results_open(model, run->options->json);
}

static int start_watching(struct run *run, const struct qplug_options *load)
{
	const struct options *options = run->options;
	/* A printed result names its plugin, but all samples in an output file have one form. */
	const struct qplug_slot_options callers = { .load = *load,
		                                    .pixels = options->source.frame.width,
		                                    .any_outputs = !options->output };

	run->slot = qp_serve(options->plugin, &callers);
	if (!run->slot)
		return EXIT_FAILURE;
	use_model(run, qplug_slot_model(run->slot, QPLUG_INCUMBENT));
	qp_stop_on_signal();
	run->watch = qp_watch_start(run->slot, options->plugin, NULL);
	return 0;
}

static void follow_swaps(struct run *run)
{
	struct qplug_model *latest = qplug_slot_model(run->slot, QPLUG_INCUMBENT);

	if (latest == run->model)
		qplug_model_close(latest);
	else
		use_model(run, latest);
}

static int open_model(struct run *run)
{
	const struct qplug_options load = { .isa = run->options->isa,
		                            .threads = run->options->source.threads };
	struct qplug_model *model;
	struct qplug_error error;

	if (run->options->watch)
		return start_watching(run, &load);
	if (qplug_model_open(run->options->plugin, &load, &model, &error))
		return qp_fail("%s", error.message);
	use_model(run, model);
	return 0;
}

static int open_files(struct run *run)
{
	const struct options *options = run->options;
	const struct qplug_model_info *info = qplug_model_info(run->model);

	run->source =
		qp_source_open(&options->source, &(const struct qplug_model *){ run->model }, 1);
	if (!run->source)
		return EXIT_FAILURE;
	if (options->output) {
		run->output = qp_tensor_file_open(options->output, info->outputs,
		                                  info->output_count, NULL);
		if (!run->output)
			return EXIT_FAILURE;
	}
	if (options->saved_input) {
		if (!info->picture && qp_has_suffix(options->saved_input, ".png"))
			return qp_fail("%s: the plugin takes no pictures; write .npy instead",
			               options->saved_input);
		run->saved_input = qp_tensor_file_open(options->saved_input, info->inputs,
		                                       info->input_count, info->picture);
		if (!run->saved_input)
			return EXIT_FAILURE;
	}
	if (options->dump) {
		run->dump = qp_dump_open(options->dump, run->model);
		if (!run->dump)
			return EXIT_FAILURE;
	}
	return 0;
}

/* Fills outputs[i] with new memory that holds output i of every sample. */
static int infer(struct run *run, const struct qp_batch *batch, void **outputs)
{
	const struct qplug_model_info *info = qplug_model_info(run->model);
	struct qplug_buffer *in =
		qp_allocated(calloc(info->input_count + info->output_count, sizeof *in));
	struct qplug_buffer *out = in + info->input_count;
	const struct qplug_io io = { in, info->input_count, out, info->output_count };
	struct qplug_error error;
	int status = 0;

	for (size_t i = 0; i < info->input_count; i++)
		in[i] = (struct qplug_buffer){ (void *)batch->inputs[0][i],
			                       batch->count * info->inputs[i].bytes };
	for (size_t i = 0; i < info->output_count; i++) {
		out[i].bytes = batch->count * info->outputs[i].bytes;
		out[i].data = outputs[i] = qp_allocated(malloc(out[i].bytes));
	}
	if (run->dump)
		status = qp_dump_run(run->dump, &io);
	else if (qplug_model_run(run->model, &io, &error))
		status = qp_fail("%s", error.message);
	free(in);
	return status;
}

/* Results leave at once: the source never waits while it has a sample. */
static int serve_batch(struct run *run, const struct qp_batch *batch)
{
	size_t output_count = qplug_model_info(run->model)->output_count;
	void **outputs = qp_allocated(calloc(output_count, sizeof *outputs));
	const void *const *answers = (const void *const *)outputs;
	int status = infer(run, batch, outputs) ||
	             qp_tensor_file_write(run->saved_input, batch->inputs[0], batch->count) ||
	             qp_tensor_file_write(run->output, answers, batch->count);

	if (status == 0 && run->results) {
		qp_results_print(run->results, batch->samples, batch->count, answers);
		status = qp_flush_results();
	}
	for (size_t i = 0; i < output_count; i++)
		free(outputs[i]);
	free(outputs);
	return status;
}

static int serve(struct run *run)
{
	/* Results on a terminal are their own sign of progress. */
	bool show_progress = !run->results || !isatty(STDOUT_FILENO);

	while (qp_source_read(run->source)) {
		if (run->watch)
			follow_swaps(run);

		const struct qp_batch *batch =
			qp_source_prepare(run->source, &(const struct qplug_model *){ run->model });

		if (batch->count > 0 && serve_batch(run, batch))
			return EXIT_FAILURE;
		run->samples += batch->count;
		if (show_progress)
			qp_progress(run->samples);
	}
	return qp_source_aborted(run->source) ? EXIT_FAILURE : 0;
}

/* Without printed results, only its place says which input a row belongs to. */
static bool rows_would_mislead(const struct run *run)
{
	return !run->results && qp_source_has_gap(run->source) &&
	       !qp_tensor_file_is_direct(run->output);
}

int qp_command_run(int argc, char **argv)
{
	static char buffer[1 << 16];
	struct options options = { 0 };
	struct run run = { .options = &options };

	qp_parse_arguments(&argp, argc, argv, &options);
	setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

	int status = open_model(&run) || open_files(&run) || serve(&run);
	bool keep = status == 0 && run.samples > 0;

	if (status == 0)
		status = qp_source_status(run.source);
	if (keep && rows_would_mislead(&run)) {
		qp_fail("%s: not written, since its rows would not line up with the inputs; remove "
		        "the bad ones, or add --json, which names each row",
		        options.output);
		keep = false;
	}
	status |= qp_tensor_file_close(run.output, keep);
	status |= qp_tensor_file_close(run.saved_input, keep);
	status |= qp_dump_close(run.dump, keep);
	qp_source_close(run.source);
	if (run.watch && keep)
		qp_note("samples answered: %" PRIu64 ", the last by %.12s", run.samples,
		        qplug_file_sha256(qplug_model_file(run.model)));
	use_model(&run, NULL);
	qp_watch_stop(run.watch);
	qplug_slot_close(run.slot);
	return status;
}
