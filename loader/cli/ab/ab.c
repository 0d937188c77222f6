#include "loader/cli/ab/ab.h"

#include <string.h>

enum {
	OPTION_JSON = 256,
	OPTION_HTML,
	OPTION_GATE,
	OPTION_NO_LABELS,
	OPTION_WATCH,
	OPTION_SPLIT
};

static bool is_live(const struct qp_ab_options *options)
{
	return options->watch || !options->share.shadow;
}

static void check_options(const struct argp_state *state, const struct qp_ab_options *options)
{
	if (options->gate && (is_live(options) || options->no_labels))
		qp_usage_error(state,
		               "--gate needs labelled, recorded data, so it does not go with "
		               "--watch, --split or --no-labels");
	if (options->html && !options->share.shadow)
		qp_usage_error(state,
		               "--html needs both answers to each sample, and --split gives one");
	for (size_t i = 0; is_live(options) && i < options->source.input_count; i++) {
		const char *input = options->source.inputs[i];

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
		state->child_inputs[0] = &options->source;
		break;
	case OPTION_JSON:
		options->json = true;
		break;
	case OPTION_HTML:
		options->html = argument;
		break;
	case OPTION_GATE:
		options->gate = true;
		break;
	case OPTION_NO_LABELS:
		options->no_labels = true;
		break;
	case OPTION_WATCH:
		options->watch = true;
		break;
	case OPTION_SPLIT:
		options->share = (struct qplug_share){ .percent = qp_parse_real(state, "--split",
			                                                        argument, 0, 100) };
		break;
	case ARGP_KEY_ARG:
		if (options->paths[1])
			return ARGP_ERR_UNKNOWN;
		options->paths[options->paths[0] ? 1 : 0] = argument;
		break;
	case ARGP_KEY_SUCCESS:
		check_options(state, options);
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
		  .doc = "Exit with 3 if B is significantly less accurate than A" },
		{ "no-labels", OPTION_NO_LABELS, .doc = "Do not take folders' names for classes" },
		{ "watch", OPTION_WATCH,
		  .doc = "Answer a stream from A with B in shadow, and swap either when its file "
		         "changes" },
		{ "split", OPTION_SPLIT, "PERCENT",
		  .doc = "Answer a stream, this share of it from B" },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &qp_source_argp }, { 0 } };
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "A.so B.so INPUT...",
		.doc = QP_HELP(
			"Compare two plugins on the same inputs. Folders named by label or by "
			"class index give the true classes.",
			"qplug ab old.so new.so test-pictures --html report.html --gate"),
		.children = children,
	};
	struct qp_ab_options options = { .share.shadow = true };

	qp_parse_arguments(&argp, argc, argv, &options);
	qp_protect_input(options.paths[0]);
	qp_protect_input(options.paths[1]);
	return is_live(&options) ? qp_ab_live(&options) : qp_ab_recorded(&options);
}
