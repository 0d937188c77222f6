#include "loader/cli/ab/ab.h"

#include "loader/cli/cli.h"
#include "loader/cli/common/host_options.h"
#include "loader/cli/models/open.h"

#include <string.h>

enum {
	OPTION_JSON = 256,
	OPTION_HTML,
	OPTION_GATE,
	OPTION_NO_LABELS,
	OPTION_WATCH,
	OPTION_SPLIT,
	OPTION_TRUTH,
};

static bool is_live(const struct qp_ab_options *options)
{
	return options->host.watch || !options->host.share.shadow;
}

static void check_options(const struct argp_state *state, const struct qp_ab_options *options)
{
	if (options->gate && (is_live(options) || options->no_labels))
		qp_usage_error(state,
		               "--gate needs labelled, recorded data, so it does not go with "
		               "--watch, --split or --no-labels");
	if (options->truth && (is_live(options) || options->no_labels))
		qp_usage_error(state,
		               "--truth labels recorded data, so it does not go with --watch, "
		               "--split or --no-labels");
	if (options->host.metrics && !is_live(options))
		qp_usage_error(state, "--metrics follows a stream, so it needs --watch or --split");
	if (options->report.html && !options->host.share.shadow)
		qp_usage_error(state,
		               "--html needs both answers to each sample, and --split gives one");
	for (size_t i = 0; is_live(options) && i < options->host.source.input_count; i++) {
		const char *input = options->host.source.inputs[i];

		if (strcmp(input, "-") != 0 && !qp_has_suffix(input, ".bin"))
			qp_usage_error(
				state,
				"--watch and --split serve a stream, '-' or a .bin, not '%s'",
				input);
	}
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct qp_ab_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->host;
		state->child_inputs[1] = &options->model;
		options->host.opener = qp_host_opener(&options->model);
		break;
	case OPTION_JSON:
		options->report.json = true;
		break;
	case OPTION_HTML:
		options->report.html = argument;
		options->host.thumbnails = true;
		break;
	case OPTION_GATE:
		options->gate = true;
		break;
	case OPTION_NO_LABELS:
		options->no_labels = true;
		break;
	case OPTION_TRUTH:
		options->truth = argument;
		qp_protect_input(argument);
		break;
	case OPTION_WATCH:
		options->host.watch = true;
		break;
	case OPTION_SPLIT:
		options->host.share =
			(struct qplug_share){ .percent = qp_parse_real(state, "--split", argument,
			                                               0, 100) };
		break;
	case ARGP_KEY_ARG:
		if (options->host.paths[1])
			return ARGP_ERR_UNKNOWN;
		options->host.paths[options->host.paths[0] ? 1 : 0] = argument;
		break;
	case ARGP_KEY_SUCCESS:
		qp_check_order(state, options->host.paths, 2, &options->host.source);
		check_options(state, options);
		qp_check_model_options(state, &options->model, options->host.paths, 2);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

int qp_command_ab(int argc, char **argv)
{
	static const struct argp_option list[] = {
		{ "json", OPTION_JSON,
		  .doc = "Print each disagreement, then the report, as lines of JSON" },
		{ "html", OPTION_HTML, "FILE",
		  .doc = "Also write the report as one self-contained page" },
		{ "gate", OPTION_GATE,
		  .doc = "Exit with 3 if B is significantly less accurate than A, or if the "
		         "accuracies cannot be trusted" },
		{ "truth", OPTION_TRUTH, "FILE|DIR",
		  .doc = "Take true classes from a CSV file, or true boxes from COCO JSON, a "
		         "folder of YOLO text files or their data.yaml" },
		{ "no-labels", OPTION_NO_LABELS, .doc = "Do not take folders' names for classes" },
		{ "watch", OPTION_WATCH,
		  .doc = "Answer a stream from A with B in shadow, and swap either when its file "
		         "changes" },
		{ "split", OPTION_SPLIT, "PERCENT",
		  .doc = "Answer a stream, this share of it from B" },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &qp_host_argp },
		                                      QP_MODEL_OPTIONS_CHILD,
		                                      { 0 } };
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "A B INPUT...",
		.doc = QP_HELP(
			"Compare two plugins or models on the same inputs. Folders named by "
			"label or by class index give the true classes.",
			"qplug ab old.tflite new.tflite test-pictures --html report.html --gate"),
		.children = children,
	};
	struct qp_ab_options options = { .host = { .share.shadow = true } };

	qp_parse_arguments(&argp, argc, argv, &options);
	qp_protect_input(options.host.paths[0]);
	qp_protect_input(options.host.paths[1]);

	const int status = is_live(&options) ? qp_ab_live(&options) : qp_ab_recorded(&options);

	qp_report_output_close(&options.report);
	return status;
}
