/* A stream served from a slot, with A as its incumbent and B as its candidate. */
#include "loader/cli/ab/ab.h"
#include "loader/cli/ab/report.h"
#include "loader/cli/results.h"
#include "loader/cli/watch.h"

#include <stdlib.h>

struct side {
	struct qp_watch *watch;
	uint64_t answered;
	struct qp_results *results; /* For this version. */
	uint64_t results_version;
	uint64_t compared_version;
};

struct host {
	const struct qp_ab_options *options;
	struct qplug_slot *slot;
	struct side sides[2];
	/* The first A, whose raw tensors every version reads alike. The slot prepares frames
	 * itself. */
	struct qplug_model *raw_model;
	struct qp_source *source;
	struct qp_output *page;
	struct qp_comparison *comparison; /* Of the latest two versions, or NULL. */
	uint64_t samples, disagreements;
};

static int stage_b(struct host *host)
{
	struct qplug_file *file = NULL;
	struct qplug_error error;
	int status = 0;

	if (qplug_file_open(host->options->paths[1], &file, &error) ||
	    qplug_slot_stage(host->slot, file, host->options->share, &error))
		status = qp_fail("%s", error.message);
	qplug_file_close(file);
	return status;
}

/* Figures for a mixture of versions would describe none of them, so each pair starts afresh. */
static void start_comparison(struct host *host, struct qplug_model *a, struct qplug_model *b)
{
	struct qp_comparison *old = host->comparison;

	if (old) {
		struct qplug_tally_summary summary = qp_report_make(old, 0).summary;

		if (summary.samples)
			qp_note("%s and %s had %s in %s; a new comparison starts", old->ids[0],
			        old->ids[1],
			        qp_say_count(summary.disagreements, "disagreement").text,
			        qp_say_count(summary.samples, "sample").text);
		qp_comparison_close(old);
	}
	host->comparison = qp_comparison_open(
		host->options->paths, (struct qplug_model *[]){ a, b }, host->options->html);
}

static int open_host(struct host *host)
{
	const struct qp_ab_options *options = host->options;
	bool frames = options->source.frame.width;

	host->slot =
		qp_serve(options->paths[0],
	                 &(struct qplug_slot_options){ .pixels = frames, .any_outputs = true });
	if (!host->slot || stage_b(host))
		return EXIT_FAILURE;

	struct qplug_model *a = qplug_slot_model(host->slot, QPLUG_INCUMBENT);
	struct qplug_model *b = qplug_slot_model(host->slot, QPLUG_CANDIDATE);

	if (options->share.shadow)
		start_comparison(host, a, b);
	host->sides[0].compared_version = 1;
	host->sides[1].compared_version = 2;
	qplug_model_close(b);
	if (frames)
		qplug_model_close(a);
	else
		host->raw_model = a;
	if (options->share.shadow && !host->comparison)
		return EXIT_FAILURE;

	host->source = qp_source_open(
		&options->source, &(const struct qplug_model *){ host->raw_model }, frames ? 0 : 1);
	if (host->source && options->html)
		host->page = qp_output_open(options->html);
	return !host->source || (options->html && !host->page);
}

static void close_host(struct host *host)
{
	for (int side = 0; side < 2; side++) {
		qp_watch_stop(host->sides[side].watch);
		qp_results_close(host->sides[side].results);
	}
	qp_comparison_close(host->comparison);
	qp_output_discard(host->page);
	qp_source_close(host->source);
	qplug_model_close(host->raw_model);
	qplug_slot_close(host->slot);
}

static int print_answer(struct side *side, const struct qp_sample *sample,
                        const struct qplug_answer *answer, bool json)
{
	const void *outputs[QPLUG_ABI_MAX_BINDINGS];

	if (side->results_version != answer->version) {
		qp_results_close(side->results);
		side->results = qp_results_open(answer->model, json);
		side->results_version = answer->version;
	}
	for (size_t i = 0; i < qplug_model_info(answer->model)->output_count; i++)
		outputs[i] = answer->outputs[i].data;
	qp_results_print(side->results, sample, 1, outputs);
	side->answered++;
	return qp_flush_results();
}

static int compare(struct host *host, const struct qp_sample *sample,
                   const struct qplug_request *request, const struct qplug_reply *reply)
{
	const struct qplug_answer *a = &reply->answer;
	const struct qplug_answer *b = &reply->shadow;
	const struct qp_observation seen = {
		.sample = sample,
		.pair = { .outputs = { a->outputs, b->outputs },
		          .nanoseconds = { a->nanoseconds, b->nanoseconds } },
		.pixels = request->pixels,
		.model = qplug_model_info(a->model),
		.input = request->inputs[0].data,
	};
	struct qplug_outcome outcome;

	if (host->sides[0].compared_version != a->version ||
	    host->sides[1].compared_version != b->version) {
		host->sides[0].compared_version = a->version;
		host->sides[1].compared_version = b->version;
		start_comparison(host, a->model, b->model);
	}
	/* Versions that cannot be compared are no reason to stop answering. */
	if (!host->comparison)
		return 0;
	if (qp_comparison_add(host->comparison, &seen, &outcome))
		return EXIT_FAILURE;
	host->disagreements += outcome.disagreed;
	return 0;
}

static int serve_sample(struct host *host, const struct qp_batch *batch, size_t index)
{
	const struct qp_frame_format *frame = &host->options->source.frame;
	const struct qp_sample *sample = &batch->samples[index];
	const struct qplug_pixels pixels = { sample->frame, frame->width, frame->height,
		                             frame->channels, 0 };
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS] = { 0 };
	struct qplug_request request = { .pixels = sample->frame ? &pixels : NULL,
		                         .inputs = inputs };
	struct qplug_version_stats withdrawn;
	struct qplug_reply reply;
	struct qplug_error error;

	if (host->raw_model)
		request.input_count =
			qp_sample_inputs(host->raw_model, batch->inputs[0], index, inputs);
	if (qplug_slot_call(host->slot, &request, &reply, &error))
		return qp_fail("%s", error.message);
	host->samples++;

	int status = print_answer(&host->sides[reply.from_candidate], sample, &reply.answer,
	                          host->options->json) ||
	             (reply.shadow.version && compare(host, sample, &request, &reply));

	if (reply.withdrew && qplug_slot_stats(host->slot, QPLUG_WITHDRAWN, &withdrawn))
		qp_note("B is withdrawn, and A answers alone: %s", withdrawn.last_error.message);
	qplug_reply_release(&reply);
	return status;
}

static int serve(struct host *host)
{
	const struct qp_ab_options *options = host->options;

	qp_stop_on_signal();
	for (int side = 0; options->watch && side < 2; side++)
		host->sides[side].watch = qp_watch_start(host->slot, options->paths[side],
		                                         side ? &options->share : NULL);
	while (qp_source_read(host->source)) {
		const struct qp_batch *batch = qp_source_prepare(
			host->source, &(const struct qplug_model *){ host->raw_model });

		for (size_t i = 0; i < batch->count; i++)
			if (serve_sample(host, batch, i))
				return EXIT_FAILURE;
	}
	return qp_source_aborted(host->source);
}

static int conclude(struct host *host)
{
	struct qp_stream_report stream = { .samples = host->samples,
		                           .disagreements = host->disagreements };
	struct qp_report latest = { 0 };
	int status = qp_source_status(host->source);

	if (host->comparison)
		latest = qp_report_make(host->comparison, qp_source_dropped(host->source));
	if (latest.summary.samples)
		stream.latest = &latest;
	for (int side = 0; side < 2; side++)
		stream.answered[side] = host->sides[side].answered;
	qplug_slot_stats(host->slot, QPLUG_INCUMBENT, &stream.versions[0]);
	if (!qplug_slot_stats(host->slot, QPLUG_CANDIDATE, &stream.versions[1]))
		qplug_slot_stats(host->slot, QPLUG_WITHDRAWN, &stream.versions[1]);

	if (host->page && stream.latest) {
		status |= qp_report_commit_html(host->page, &latest);
		host->page = NULL;
	} else if (host->page) {
		status = qp_fail("%s: not written, since no sample was compared",
		                 host->options->html);
	}
	if (host->options->json)
		qp_print_json(qp_stream_report_json(&stream));
	else
		qp_stream_report_print(&stream);
	return status | qp_flush_results();
}

int qp_ab_live(const struct qp_ab_options *options)
{
	struct host host = { .options = options };
	int status = open_host(&host) || serve(&host) || conclude(&host);

	close_host(&host);
	return status;
}
