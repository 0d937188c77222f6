#include "loader/cli/cli.h"
#include "loader/cli/common/host_options.h"
#include "loader/cli/models/open.h"
#include "loader/cli/output/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	OPTION_JSON = 256,
	OPTION_HTML,
	OPTION_GATE,
	OPTION_NO_LABELS,
	OPTION_WATCH,
	OPTION_SPLIT,
	OPTION_TRUTH,
};

struct ab_options {
	struct qplug_host_options host; /* Recorded data needs only its paths and its source. */
	struct qp_model_options model;
	const char *html;
	const char *truth;
	bool json;
	bool gate;
	bool no_labels;
};

struct ab_state {
	struct qp_output_file *page; /* or NULL */
	struct qplug_source *source;
	/* Either a host for a stream, which owns the source, or the rest for recorded data. */
	struct qplug_host *host;
	struct qplug_model *models[2];
	struct qplug_truth *truth;
	struct qplug_comparison *comparison;
	struct qplug_replay *replay;
};

static bool is_live(const struct ab_options *options)
{
	return options->host.watch || !options->host.share.shadow;
}

static void check_options(const struct argp_state *state, const struct ab_options *options)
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
	if (options->html && !options->host.share.shadow)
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
	struct ab_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->host;
		state->child_inputs[1] = &options->model;
		options->host.opener = qp_host_opener(&options->model);
		break;
	case OPTION_JSON:
		options->json = true;
		break;
	case OPTION_HTML:
		options->html = argument;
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
		check_options(state, options);
		qp_check_model_options(state, &options->model, options->host.paths, 2);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static int open_page(struct ab_state *ab, const struct ab_options *options)
{
	if (options->html)
		ab->page = qp_output_open(options->html);
	return options->html && !ab->page;
}

static enum qplug_status write_report(const struct ab_state *ab, enum qplug_report_format format,
                                      FILE *stream, struct qplug_error *error)
{
	if (ab->host)
		return qplug_host_report(ab->host, format, stream, error);
	return qplug_comparison_report(ab->comparison, ab->source, format, stream, error);
}

static int report(struct ab_state *ab, const struct ab_options *options)
{
	int status = qplug_source_stats(ab->source)->dropped > 0;
	struct qplug_error error;

	if (ab->page && write_report(ab, QPLUG_REPORT_HTML, qp_output_stream(ab->page), &error)) {
		status = qp_fail("%s: %s", options->html, error.message);
	} else if (ab->page) {
		status |= qp_output_commit(ab->page);
		ab->page = NULL;
	}
	qp_progress_clear();
	if (write_report(ab, options->json ? QPLUG_REPORT_JSON : QPLUG_REPORT_TEXT, stdout, &error))
		return qp_fail("%s", error.message);
	return status | qp_flush_results();
}

static int serve_stream(struct ab_state *ab, const struct ab_options *options)
{
	struct qp_results results = { .json = options->json, .threshold = options->host.threshold };
	const struct qplug_served *served = NULL;
	struct qplug_error error;

	if (qplug_host_open(&options->host, &ab->host, &error))
		return qp_fail("%s", error.message);
	ab->source = qplug_host_source(ab->host);
	results.read = qplug_source_stats(ab->source);

	int status = open_page(ab, options);

	qp_stop_on_signal(ab->source);
	while (status == 0) {
		if (qplug_host_step(ab->host, &served, &error))
			status = qp_fail("%s", error.message);
		if (!served)
			break;
		status = qp_results_print(&results, served);
	}
	qp_stop_on_signal(NULL);
	qp_results_free(&results);
	return status ? status : report(ab, options);
}

static bool open_recorded(struct ab_state *ab, const struct ab_options *options,
                          struct qplug_error *error)
{
	struct qplug_comparison_options wishes = { .thumbnails = options->html,
		                                   .threshold = options->host.threshold,
		                                   .clips = true };
	struct qplug_source_options source = options->host.source;
	struct qplug_tally_output first;

	/* The check also warms a model up, so that the first sample is timed fairly. */
	for (int side = 0; side < 2; side++)
		if (qp_open_model(options->host.paths[side], &options->model, NULL,
		                  &ab->models[side], error) ||
		    qplug_model_check(ab->models[side], error))
			return false;
	if (options->truth ? qplug_truth_open(options->truth, &ab->truth, error)
	                   : !options->no_labels && qplug_truth_from_folders(&ab->truth, error))
		return false;
	wishes.truth = ab->truth;
	if (qplug_comparison_open(ab->models, &wishes, &ab->comparison, error))
		return false;
	qplug_tally_output(qplug_comparison_tally(ab->comparison), 0, &first);
	source.uneven = first.kind == QPLUG_KIND_EVENTS;
	return !qplug_replay_open(ab->comparison, options->host.independent, &ab->replay, error) &&
	       !qplug_source_open(&source, ab->models, 2, &ab->source, error);
}

static int add_samples(struct ab_state *ab, const struct ab_options *options)
{
	FILE *lines = options->json ? stdout : NULL;
	/* Lines on a terminal would run into the count. */
	const bool show_progress = !lines || !isatty(STDOUT_FILENO);
	const struct qplug_batch *batch;
	struct qplug_error error;
	uint64_t samples = 0;

	while (!qplug_source_read(ab->source, &batch, &error)) {
		if (!batch)
			return qplug_replay_finish(ab->replay, lines, &error)
			               ? qp_fail("%s", error.message)
			               : 0;
		for (size_t i = 0; i < batch->count; i++) {
			if (qplug_replay_add(ab->replay, batch, i, lines, &error)) {
				qplug_truth_explain(ab->truth,
				                    qplug_comparison_tally(ab->comparison),
				                    &options->host.source, &error);
				return qp_fail("%s", error.message);
			}
			if (show_progress)
				qp_progress(++samples);
		}
		if (qp_flush_results())
			return EXIT_FAILURE;
	}
	return qp_fail("%s", error.message);
}

static struct qplug_tally_summary summary_of(const struct ab_state *ab)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(qplug_comparison_tally(ab->comparison), &summary);
	return summary;
}

static bool has_labels(const struct ab_state *ab)
{
	const struct qplug_tally_summary summary = summary_of(ab);

	return summary.labelled &&
	       (!isnan(summary.accuracy_difference.value) || summary.wake.hours > 0);
}

static int compare_recorded(struct ab_state *ab, const struct ab_options *options)
{
	struct qplug_error error;

	if (!open_recorded(ab, options, &error))
		return qp_fail("%s", error.message);
	if (open_page(ab, options) || add_samples(ab, options))
		return EXIT_FAILURE;

	const struct qplug_source_stats *read = qplug_source_stats(ab->source);

	if (!summary_of(ab).samples)
		return read->dropped ? EXIT_FAILURE : qp_fail("there are no samples to compare");
	if (options->truth && !has_labels(ab)) {
		qplug_comparison_warn(ab->comparison, &qp_notes);
		return qp_fail("%s: names none of the inputs, or gives them no box; it must give "
		               "the end of a file's path",
		               options->truth);
	}

	int status = report(ab, options);

	qplug_comparison_warn(ab->comparison, &qp_notes);
	if (!options->gate || !qplug_comparison_gate(ab->comparison, &error))
		return status;
	qp_note("%s", error.message);
	return error.status == QPLUG_ERROR_FAILED ? QP_EXIT_GATE : EXIT_FAILURE;
}

static void close_all(struct ab_state *ab)
{
	qp_output_discard(ab->page);
	if (!ab->host)
		qplug_source_close(ab->source);
	qplug_host_close(ab->host);
	qplug_replay_close(ab->replay);
	qplug_comparison_close(ab->comparison);
	qplug_truth_close(ab->truth);
	qplug_model_close(ab->models[0]);
	qplug_model_close(ab->models[1]);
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
		.doc = QP_HELP("Compare two plugins or models on the same inputs. Folders named by "
		               "label or by class index give the true classes.",
		               "qplug ab old.so new.so test-pictures --html report.html --gate"),
		.children = children,
	};
	struct ab_options options = { .host = { .share.shadow = true } };

	qp_parse_arguments(&argp, argc, argv, &options);
	qp_protect_input(options.host.paths[0]);
	qp_protect_input(options.host.paths[1]);

	struct ab_state ab = { 0 };
	int status =
		is_live(&options) ? serve_stream(&ab, &options) : compare_recorded(&ab, &options);

	close_all(&ab);
	return status;
}
