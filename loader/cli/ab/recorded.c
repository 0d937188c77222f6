#include "loader/base/clock.h"
#include "loader/cli/ab/ab.h"
#include "loader/cli/ab/report.h"
#include "loader/cli/ab/truth.h"

#include <stdlib.h>

/* One model's buffers for one sample. */
struct side {
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS];
};

struct contest {
	const struct qp_ab_options *options;
	struct qplug_model *models[2];
	struct side sides[2];
	struct qp_source *source;
	struct qp_output *page;
	struct qp_comparison *comparison;
	struct qp_truth truth;
	uint64_t samples;
};

static int open_contest(struct contest *contest)
{
	const struct qp_ab_options *options = contest->options;
	struct qplug_error error;

	for (int side = 0; side < 2; side++) {
		/* The check also warms the model up, so that the first sample is timed fairly. */
		if (qplug_model_open(options->paths[side], NULL, &contest->models[side], &error) ||
		    qplug_model_check(contest->models[side], &error))
			return qp_fail("%s", error.message);

		const struct qplug_model_info *info = qplug_model_info(contest->models[side]);

		for (size_t i = 0; i < info->output_count; i++)
			contest->sides[side].outputs[i] =
				(struct qplug_buffer){ qp_allocated(malloc(info->outputs[i].bytes)),
				                       info->outputs[i].bytes };
	}
	contest->comparison = qp_comparison_open(options->paths, contest->models, options->html);
	if (contest->comparison)
		contest->source = qp_source_open(
			&options->source, (const struct qplug_model *const *)contest->models, 2);
	if (contest->source && options->html)
		contest->page = qp_output_open(options->html);
	return !contest->source || (options->html && !contest->page);
}

static void close_contest(struct contest *contest)
{
	qp_truth_free(&contest->truth);
	qp_comparison_close(contest->comparison);
	qp_output_discard(contest->page);
	qp_source_close(contest->source);
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < QPLUG_ABI_MAX_BINDINGS; i++)
			free(contest->sides[side].outputs[i].data);
		qplug_model_close(contest->models[side]);
	}
}

static int run_timed(struct qplug_model *model, struct side *side, const void *const *inputs,
                     size_t index, uint64_t *nanoseconds)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	const struct qplug_io io = { side->inputs, info->input_count, side->outputs,
		                     info->output_count };
	struct qplug_error error;

	qp_sample_inputs(model, inputs, index, side->inputs);

	uint64_t start_ns = qp_now_ns();

	if (qplug_model_run(model, &io, &error))
		return qp_fail("%s", error.message);
	*nanoseconds = qp_now_ns() - start_ns;
	return 0;
}

/* The models take turns on one thread, so each meets the machine in the same state. */
static int compare_sample(struct contest *contest, const struct qp_batch *batch, size_t index)
{
	struct qp_observation seen = {
		.sample = &batch->samples[index],
		.pair = { .outputs = { contest->sides[0].outputs, contest->sides[1].outputs },
		          .truth = QPLUG_NO_CLASS },
		.model = qplug_model_info(contest->models[0]),
	};
	struct qplug_outcome outcome;

	if (contest->comparison->classifiers && !contest->options->no_labels &&
	    qp_truth_find(&contest->truth, contest->comparison->tally, seen.sample,
	                  &seen.pair.truth))
		return EXIT_FAILURE;
	seen.pair.labelled = seen.pair.truth != QPLUG_NO_CLASS;
	for (int side = 0; side < 2; side++)
		if (run_timed(contest->models[side], &contest->sides[side], batch->inputs[side],
		              index, &seen.pair.nanoseconds[side]))
			return EXIT_FAILURE;
	seen.input = contest->sides[0].inputs[0].data;
	if (qp_comparison_add(contest->comparison, &seen, &outcome))
		return EXIT_FAILURE;
	if (outcome.disagreed && contest->options->json) {
		qp_progress_clear();
		qp_print_json(qp_disagreement_json(contest->comparison, &seen, &outcome));
	}
	return 0;
}

static int compare_all(struct contest *contest)
{
	while (qp_source_read(contest->source)) {
		const struct qp_batch *batch = qp_source_prepare(
			contest->source, (const struct qplug_model *const *)contest->models);

		for (size_t i = 0; i < batch->count; i++) {
			if (compare_sample(contest, batch, i))
				return EXIT_FAILURE;
			qp_progress(++contest->samples);
		}
		if (qp_flush_results())
			return EXIT_FAILURE;
	}
	return qp_source_aborted(contest->source);
}

static int conclude(struct contest *contest)
{
	struct qp_report report =
		qp_report_make(contest->comparison, qp_source_dropped(contest->source));
	int status = qp_source_status(contest->source);

	if (!contest->samples)
		return status ? status : qp_fail("there are no samples to compare");
	if (contest->page)
		status |= qp_report_commit_html(contest->page, &report);
	contest->page = NULL;
	qp_progress_clear();
	if (contest->options->json)
		qp_print_json(qp_report_json(&report));
	else
		qp_report_print(&report);
	status |= qp_flush_results();
	for (int side = 0; side < 2; side++)
		if (report.summary.at_chance[side])
			qp_note("%s", qp_say_chance(&report.summary, side).text);

	if (contest->options->gate && !report.summary.labelled)
		return qp_fail(
			"--gate needs true classes: put the inputs in folders named by label");
	if (contest->options->gate && report.summary.verdict == QPLUG_VERDICT_A) {
		qp_note("the gate fails: %s is significantly less accurate",
		        contest->options->paths[1]);
		return QP_EXIT_GATE;
	}
	return status;
}

int qp_ab_recorded(const struct qp_ab_options *options)
{
	struct contest contest = { .options = options };
	int status =
		open_contest(&contest) || compare_all(&contest) ? EXIT_FAILURE : conclude(&contest);

	close_contest(&contest);
	return status;
}
