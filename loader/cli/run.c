#include "loader/cli/cli.h"
#include "loader/cli/common/host_options.h"
#include "loader/cli/models/open.h"
#include "loader/cli/output/drawings.h"
#include "loader/cli/output/dump.h"
#include "loader/cli/output/results.h"
#include "loader/cli/output/tensor_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	OPTION_JSON = 0x100,
	OPTION_ISA,
	OPTION_DRAW,
	OPTION_DUMP,
	OPTION_WATCH,
	OPTION_SAVE_INPUT
};

struct run_options {
	struct qplug_host_options host;
	struct qp_model_options model;
	const char *output;
	const char *saved_input;
	const char *dump;
	const char *draw;
	bool json;
};

struct run_state {
	struct qplug_host *host;
	bool prints;
	struct qp_results results;
	struct qp_drawings drawings;
	/* Each is NULL unless it was asked for. */
	struct qp_tensor_file *output;
	struct qp_tensor_file *saved_input;
	struct qp_dump *dump;
};

static bool names_tensor_file(const char *path)
{
	return qp_has_suffix(path, ".bin") || qp_has_suffix(path, ".npy") ||
	       strncmp(path, "/dev/", strlen("/dev/")) == 0;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct run_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->host;
		state->child_inputs[1] = &options->model;
		options->host.opener = qp_host_opener(&options->model);
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_WATCH:
		options->host.watch = true;
		return 0;
	case OPTION_ISA:
		options->host.load.isa = options->model.pack.isas = argument;
		return 0;
	case OPTION_DRAW:
		options->draw = argument;
		return 0;
	case OPTION_DUMP:
		options->dump = argument;
		options->model.pack.staged = true;
		return 0;
	case 'o':
		if (!names_tensor_file(argument) &&
		    qp_take_output_kind(state, argument, &options->model))
			return 0;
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
		if (options->host.paths[0])
			return ARGP_ERR_UNKNOWN;
		options->host.paths[0] = argument;
		return 0;
	case ARGP_KEY_END:
		if (!options->host.paths[0])
			qp_usage_error(state, "a MODEL or PLUGIN is missing");
		if (options->host.watch && (options->dump || options->saved_input))
			qp_usage_error(state, "--dump and --save-input describe one plugin, so "
			                      "they do not go with --watch");
		if (options->host.any_outputs && options->output)
			qp_usage_error(state,
			               "all samples in the file of -o have one form, so it does "
			               "not go with --any-outputs");
		qp_check_order(state, options->host.paths, 1, &options->host.source);
		qp_check_model_options(state, &options->model, options->host.paths, 1);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	{ "json", OPTION_JSON, .doc = "Print a line of JSON for each sample" },
	{ "output", 'o', "FILE", .doc = "Write the raw outputs to a .bin or .npy file" },
	{ "draw", OPTION_DRAW, "DIR",
	  .doc = "Write each picture to DIR, with a detector's boxes on it" },
	{ "isa", OPTION_ISA, "NAME", .doc = "Use this CPU path instead of the best" },
	{ "save-input", OPTION_SAVE_INPUT, "FILE",
	  .doc = "Write what the model was given to a .bin, .npy or .png file" },
	{ "dump", OPTION_DUMP, "DIR",
	  .doc = "Write every tensor of a model or a staged plugin to DIR as .npy" },
	{ "watch", OPTION_WATCH, .doc = "Swap to the new version whenever its file changes" },
	{ 0 },
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "MODEL|PLUGIN INPUT...",
	.doc = QP_HELP("Run a model, which is packed on first use, or a plugin. An INPUT is a "
	               "picture, a recording, a table of readings, a folder, a .npy file, a .bin "
	               "file of raw samples, or - for standard input.",
	               "qplug run model.tflite photos/ --json"),
	.children = (const struct argp_child[]){ { .argp = &qp_host_argp },
	                                         QP_MODEL_OPTIONS_CHILD,
	                                         { 0 } },
};

static int open_host(struct run_state *run, const struct run_options *options)
{
	struct qplug_host_options host = options->host;
	struct qplug_error error;

	host.load.threads = host.source.threads;
	host.observer = options->dump ? qp_dump_stage : NULL;
	host.observer_context = (void *)&run->dump;
	qp_protect_input(host.paths[0]);
	if (qplug_host_open(&host, &run->host, &error))
		return qp_fail("%s", error.message);
	run->results.read = qplug_source_stats(qplug_host_source(run->host));
	if (host.watch)
		qp_stop_on_signal(qplug_host_source(run->host));
	return 0;
}

static int open_files(struct run_state *run, const struct run_options *options)
{
	struct qplug_model *model = qplug_host_model(run->host);
	const struct qplug_model_info *info = qplug_model_info(model);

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
		                                       info->input_count, info);
		if (!run->saved_input)
			return EXIT_FAILURE;
	}
	if (options->dump) {
		run->dump = qp_dump_open(options->dump, model);
		if (!run->dump)
			return EXIT_FAILURE;
	}
	return qp_drawings_open(&run->drawings, model);
}

/* Results leave at once: the host never waits while it has a sample. */
static int write_results(struct run_state *run, const struct qplug_served *served)
{
	return qp_dump_status(run->dump) ||
	       qp_tensor_file_write(run->saved_input, served->io.inputs, served->count) ||
	       qp_tensor_file_write(run->output, served->io.outputs, served->count) ||
	       qp_drawings_write(&run->drawings, served) ||
	       (run->prints && qp_results_print(&run->results, served));
}

static int serve(struct run_state *run)
{
	/* Results on a terminal are their own sign of progress. */
	const bool show_progress = !run->prints || !isatty(STDOUT_FILENO);
	const struct qplug_served *served;
	struct qplug_error error;

	while (!qplug_host_step(run->host, &served, &error)) {
		if (!served)
			return 0;
		if (write_results(run, served))
			return EXIT_FAILURE;
		if (show_progress)
			qp_progress(qplug_source_stats(qplug_host_source(run->host))->samples);
	}
	return qp_fail("%s", error.message);
}

int qp_command_run(int argc, char **argv)
{
	static char buffer[1 << 16];
	struct run_options options = { 0 };
	struct qplug_source_stats read = { 0 };

	qp_parse_arguments(&argp, argc, argv, &options);
	setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

	struct run_state run = { .prints = options.json || !options.output,
		                 .drawings = { .folder = options.draw, .options = &options.host },
		                 .results = { .json = options.json,
		                              .threshold = options.host.threshold } };
	int status = open_host(&run, &options) || open_files(&run, &options) || serve(&run);

	if (status == 0)
		read = *qplug_source_stats(qplug_host_source(run.host));

	bool keep = read.samples > 0;

	/* Without printed results, only its place says which input a row belongs to. */
	if (keep && !run.prints && read.has_gap && !qp_tensor_file_is_direct(run.output)) {
		qp_fail("%s: not written, since its rows would not line up with the inputs; remove "
		        "the bad ones, or add --json, which names each row",
		        options.output);
		keep = false;
	}
	status |= read.dropped > 0;
	status |= qp_tensor_file_close(run.output, keep);
	status |= qp_tensor_file_close(run.saved_input, keep);
	status |= qp_dump_close(run.dump, keep);
	if (options.host.watch && keep)
		qp_note("samples answered: %" PRIu64 ", the last by %.12s", read.samples,
		        qplug_file_sha256(qplug_model_file(qplug_host_model(run.host))));
	qp_results_free(&run.results);
	qp_drawings_close(&run.drawings);
	qp_stop_on_signal(NULL);
	qplug_host_close(run.host);
	return status;
}
