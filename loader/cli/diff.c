#include "loader/cli/cli.h"
#include "loader/cli/common/inputs.h"
#include "loader/cli/models/open.h"
#include "loader/cli/output/report.h"

#include <stdlib.h>
#include <string.h>

enum {
	OPTION_JSON = 256,
	OPTION_HTML,
	OPTION_AGAINST,
	OPTION_INDEPENDENT,
	OPTION_INPUTS_OF,
};

struct diff_options {
	const char *paths[2];
	struct qp_model_options model;
	struct qplug_source_options source;
	struct qplug_diff_options diff;
	struct qp_report_output report;
	const char *against;
};

struct diff_state {
	struct qplug_model *models[2];
	struct qplug_source *source;
	/* One of the two. */
	struct qplug_diff *diff;
	struct qplug_board *board;
};

static void check_options(const struct argp_state *state, const struct diff_options *options)
{
	const size_t count = options->against ? 1 : 2;

	if (!options->paths[0])
		qp_usage_error(state, "a MODEL is missing");
	if (options->against && (options->report.html || options->diff.inputs))
		qp_usage_error(state, "--%s is for two models, so it does not go with --against",
		               options->report.html ? "html" : "inputs-of");
	if (options->against && options->source.input_count &&
	    qp_is_model(options->source.inputs[0]))
		qp_usage_error(state, "--against takes one model, and '%s' is a second",
		               options->source.inputs[0]);
	if (!options->against && options->paths[1] && !options->source.input_count)
		qp_usage_error(
			state,
			"expected two models and an INPUT, or one with an INPUT and --against DIR");
	qp_check_order(state, options->paths, count, &options->source);
	qp_check_model_options(state, &options->model, options->paths, count);
}

/* argp gives all options before the first argument. */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct diff_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->source;
		state->child_inputs[1] = &options->model;
		return 0;
	case OPTION_JSON:
		options->report.json = true;
		return 0;
	case OPTION_HTML:
		options->report.html = argument;
		return 0;
	case OPTION_AGAINST:
		options->against = argument;
		return 0;
	case OPTION_INDEPENDENT:
		options->diff.independent = true;
		return 0;
	case OPTION_INPUTS_OF:
		if (strcasecmp(argument, "a") != 0 && strcasecmp(argument, "b") != 0)
			qp_usage_error(state, "--inputs-of takes A or B, not '%s'", argument);
		options->diff.inputs =
			strcasecmp(argument, "a") ? QPLUG_INPUTS_OF_B : QPLUG_INPUTS_OF_A;
		return 0;
	case ARGP_KEY_ARG:
		if (options->paths[options->against ? 0 : 1])
			return ARGP_ERR_UNKNOWN;
		options->paths[options->paths[0] ? 1 : 0] = argument;
		qp_protect_input(argument);
		return 0;
	case ARGP_KEY_END:
		check_options(state, options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static bool open_board(struct diff_state *state, const struct diff_options *options,
                       struct qplug_error *error)
{
	struct qp_model_options other = options->model;
	const char *path = options->paths[0];

	if (qp_open_model(path, &options->model, NULL, &state->models[0], error))
		return false;
	other.packing.arithmetic = qplug_model_info(state->models[0])->other_arithmetic;
	if (other.packing.arithmetic && qp_is_model(path) &&
	    qp_open_model(path, &other, NULL, &state->models[1], error))
		return false;

	const struct qplug_board_options wishes = { state->models[1],
		                                    .independent = options->diff.independent };

	return !qplug_board_open(state->models[0], options->against, &wishes, &state->board,
	                         error) &&
	       !qplug_source_open(&options->source, state->models, 1, &state->source, error);
}

static bool open_twins(struct diff_state *state, struct diff_options *options,
                       struct qplug_error *error)
{
	struct qplug_diff_options *wishes = &options->diff;
	bool hears[2];

	for (int side = 0; side < 2; side++) {
		if (qp_open_model(options->paths[side], &options->model, NULL, &state->models[side],
		                  error))
			return false;
		hears[side] = qplug_model_info(state->models[side])->sound;
	}
	/* The model without a front end takes the features that the other is given. */
	if (!wishes->inputs && hears[0] != hears[1])
		wishes->inputs = hears[0] ? QPLUG_INPUTS_OF_A : QPLUG_INPUTS_OF_B;
	wishes->threads = options->source.threads;
	return !qplug_diff_open(state->models, wishes, &state->diff, error) &&
	       !qplug_source_open(&options->source,
	                          state->models + (wishes->inputs == QPLUG_INPUTS_OF_B),
	                          wishes->inputs ? 1 : 2, &state->source, error);
}

static bool add_samples(struct diff_state *state, struct qplug_error *error)
{
	const struct qplug_batch *batch;

	while (!qplug_source_read(state->source, &batch, error)) {
		if (!batch)
			return true;
		if (state->board ? qplug_board_add(state->board, batch, error)
		                 : qplug_diff_add(state->diff, batch, error))
			break;
		qp_progress(batch->stats->samples);
	}
	return false;
}

static void suggest_inputs_of(const struct diff_state *state, const struct diff_options *options)
{
	bool raw = false;

	for (size_t i = 0; i < options->source.input_count; i++)
		raw |= qp_has_suffix(options->source.inputs[i], ".bin") ||
		       qp_has_suffix(options->source.inputs[i], ".npy") ||
		       strcmp(options->source.inputs[i], "-") == 0;
	if (raw && !options->diff.inputs &&
	    qplug_inputs_match("", qplug_model_info(state->models[0]), "",
	                       qplug_model_info(state->models[1]), NULL))
		qp_note("to give one model's raw values, say whose they are with --inputs-of A or "
		        "--inputs-of B");
}

static enum qplug_status write_report(const void *subject, enum qplug_report_format format,
                                      FILE *stream, struct qplug_error *error)
{
	const struct diff_state *state = subject;

	return state->board ? qplug_board_report(state->board, format, stream, error)
	                    : qplug_diff_report(state->diff, state->source, format, stream, error);
}

static int report_twins(const struct diff_state *state, struct diff_options *options)
{
	const struct qplug_source_stats *read = qplug_source_stats(state->source);

	if (!read->samples && read->dropped) {
		suggest_inputs_of(state, options);
		return EXIT_FAILURE;
	}
	return qp_report_output_write(&options->report, write_report, state) | (read->dropped > 0);
}

static int report_board(const struct diff_state *state, struct diff_options *options)
{
	/* The samples after a bad input would not line up with the board's. */
	if (qplug_source_stats(state->source)->dropped ||
	    qp_report_output_write(&options->report, write_report, state))
		return EXIT_FAILURE;
	return qplug_board_differs(state->board) ? QP_EXIT_GATE : 0;
}

static int compare(struct diff_state *state, struct diff_options *options)
{
	struct qplug_error error;

	if (qp_report_output_open(&options->report))
		return EXIT_FAILURE;
	options->model.pack.staged = true;
	if (!(options->against ? open_board(state, options, &error)
	                       : open_twins(state, options, &error)) ||
	    !add_samples(state, &error))
		return qp_fail("%s", error.message);
	return options->against ? report_board(state, options) : report_twins(state, options);
}

int qp_command_diff(int argc, char **argv)
{
	static const struct argp_option list[] = {
		{ "against", OPTION_AGAINST, "DIR|LOG",
		  .doc = "Compare with a board's tensors: files whose names end in their indices, "
		         "or one log. Exit with 3 if any differs" },
		{ "json", OPTION_JSON, .doc = "Print the report as JSON" },
		{ "html", OPTION_HTML, "FILE",
		  .doc = "Also write the report as one page, with a plot" },
		{ "inputs-of", OPTION_INPUTS_OF, "A|B",
		  .doc = "Read the inputs for this model, and give the other their real values" },
		{ "independent", OPTION_INDEPENDENT,
		  .doc = "Reset a model's state before every sample" },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &qp_inputs_argp },
		                                      QP_MODEL_OPTIONS_CHILD,
		                                      { 0 } };
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "A B INPUT...\nMODEL INPUT... --against DIR|LOG",
		.doc = QP_HELP(
			"Show what quantization costs in each layer, or find the first "
			"operator that a board gets wrong. A plugin in place of a model must "
			"have been packed with --stages.",
			"qplug diff float.tflite int8.tflite photos/ --html layers.html"),
		.children = children,
	};
	struct diff_options options = { 0 };
	struct diff_state state = { 0 };

	qp_parse_arguments(&argp, argc, argv, &options);

	const int status = compare(&state, &options);

	qp_report_output_close(&options.report);
	qplug_source_close(state.source);
	qplug_diff_close(state.diff);
	qplug_board_close(state.board);
	qplug_model_close(state.models[0]);
	qplug_model_close(state.models[1]);
	return status;
}
