#include "loader/cli/ab/ab.h"
#include "loader/cli/models/open.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

struct recorded {
	struct qplug_model *models[2];
	struct qplug_truth *truth;
	struct qplug_comparison *comparison;
	struct qplug_replay *replay;
	struct qplug_source *source;
};

static bool open_all(struct recorded *ab, const struct qp_ab_options *options,
                     struct qplug_error *error)
{
	struct qplug_comparison_options wishes = { .thumbnails = options->host.thumbnails,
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

static int add_samples(struct recorded *ab, const struct qp_ab_options *options)
{
	FILE *lines = options->report.json ? stdout : NULL;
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

static struct qplug_tally_summary summary_of(const struct recorded *ab)
{
	struct qplug_tally_summary summary;

	qplug_tally_summarize(qplug_comparison_tally(ab->comparison), &summary);
	return summary;
}

static bool has_labels(const struct recorded *ab)
{
	const struct qplug_tally_summary summary = summary_of(ab);

	return summary.labelled &&
	       (!isnan(summary.accuracy_difference.value) || summary.wake.hours > 0);
}

static enum qplug_status write_report(const void *subject, enum qplug_report_format format,
                                      FILE *stream, struct qplug_error *error)
{
	const struct recorded *ab = subject;

	return qplug_comparison_report(ab->comparison, ab->source, format, stream, error);
}

static int compare(struct recorded *ab, struct qp_ab_options *options)
{
	struct qplug_error error;

	if (!open_all(ab, options, &error))
		return qp_fail("%s", error.message);
	if (qp_report_output_open(&options->report) || add_samples(ab, options))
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

	const int status =
		qp_report_output_write(&options->report, write_report, ab) | (read->dropped > 0);

	qplug_comparison_warn(ab->comparison, &qp_notes);
	if (!options->gate || !qplug_comparison_gate(ab->comparison, &error))
		return status;
	qp_note("%s", error.message);
	return error.status == QPLUG_ERROR_FAILED ? QP_EXIT_GATE : EXIT_FAILURE;
}

int qp_ab_recorded(struct qp_ab_options *options)
{
	struct recorded ab = { 0 };
	const int status = compare(&ab, options);

	qplug_source_close(ab.source);
	qplug_replay_close(ab.replay);
	qplug_comparison_close(ab.comparison);
	qplug_truth_close(ab.truth);
	qplug_model_close(ab.models[0]);
	qplug_model_close(ab.models[1]);
	return status;
}
