/* The host with a B, in shadow or answering a share. */
#include "loader/host/host.h"

/* Figures for a mixture of versions would describe none of them, so each pair has its own. */
static enum qplug_status start_comparison(struct qplug_host *host, struct qplug_model *a,
                                          struct qplug_model *b, struct qplug_error *error)
{
	const struct qplug_comparison_options options = { .thumbnails = host->options.thumbnails,
		                                          .threshold = host->options.threshold,
		                                          .clips = true };
	struct qplug_comparison *old = host->comparison;
	struct qplug_tally_summary summary = { 0 };

	if (old)
		qplug_tally_summarize(old->tally, &summary);
	if (summary.samples)
		qp_log(&host->options.source.log, "%s and %s had %s in %s; a new comparison starts",
		       old->ids[0], old->ids[1],
		       qp_say_count(summary.disagreements, "disagreement").text,
		       qp_say_count(summary.samples, "sample").text);
	qplug_comparison_close(old);
	return qplug_comparison_open((struct qplug_model *[]){ a, b }, &options, &host->comparison,
	                             error);
}

enum qplug_status qp_add_candidate(struct qplug_host *host, struct qplug_file *file,
                                   struct qplug_error *error)
{
	enum qplug_status status = qplug_slot_stage(host->slot, file, host->options.share, error);

	if (status || !host->options.share.shadow)
		return status;

	struct qplug_model *b = qplug_slot_model(host->slot, QPLUG_CANDIDATE);

	host->compared_versions[0] = 1;
	host->compared_versions[1] = 2;
	status = start_comparison(host, host->first, b, error);
	qplug_model_close(b);
	return status;
}

static enum qplug_status observe(struct qplug_host *host, const struct qp_observation *seen,
                                 struct qplug_error *error)
{
	struct qplug_outcome outcome;
	const enum qplug_status status =
		qp_comparison_observe(host->comparison, seen, &outcome, error);

	if (status)
		return status;
	host->totals.disagreements += outcome.disagreed;
	qp_metrics_count(host->metrics, QP_COMPARISONS, 0, 1);
	qp_metrics_count(host->metrics, QP_DISAGREED, 0, outcome.disagreed);
	return QPLUG_OK;
}

/* Compares what two wake word models have heard since the last cut, if that is anything. */
static enum qplug_status cut_clip(struct qplug_host *host, bool goes_on, struct qplug_error *error)
{
	struct qp_live_clip *clip = &host->clip;
	struct qp_observation seen = { &clip->first, qp_clip_pair(&clip->heard),
		                       .model = qplug_model_info(host->first) };
	enum qplug_status status = QPLUG_OK;

	if (clip->samples) {
		seen.pair.nanoseconds[0] /= clip->samples;
		seen.pair.nanoseconds[1] /= clip->samples;
		status = observe(host, &seen, error);
	}
	qp_live_clip_cut(clip, goes_on);
	return status;
}

static enum qplug_status compare_events(struct qplug_host *host, struct qplug_error *error)
{
	if (!qp_live_clip_extend(&host->clip, host->served.samples, &host->reply,
	                         host->options.threshold))
		return QP_NO_MEMORY(error, NULL);
	return qp_live_clip_is_due(&host->clip, qplug_model_info(host->reply.answer.model))
	               ? cut_clip(host, true, error)
	               : QPLUG_OK;
}

static enum qplug_status compare(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_answer *a = &host->reply.answer;
	const struct qplug_answer *b = &host->reply.shadow;
	const struct qp_observation seen = {
		.sample = host->served.samples,
		.pair = { .outputs = { a->outputs, b->outputs },
		          .nanoseconds = { a->nanoseconds, b->nanoseconds },
		          .width = host->served.samples->width,
		          .height = host->served.samples->height },
		.pixels = host->frame.data ? &host->frame : NULL,
		.model = qplug_model_info(a->model),
		.input = host->inputs[0].data,
	};

	if (host->compared_versions[0] != a->version || host->compared_versions[1] != b->version) {
		const enum qplug_status status = cut_clip(host, false, error);
		struct qplug_error refusal;

		if (status)
			return status;
		host->compared_versions[0] = a->version;
		host->compared_versions[1] = b->version;
		/* Versions that cannot be compared are no reason to stop answering. */
		if (start_comparison(host, a->model, b->model, &refusal))
			qp_log(&host->options.source.log, "%s", refusal.message);
	}
	if (!host->comparison)
		return QPLUG_OK;
	return host->comparison->of_clips ? compare_events(host, error)
	                                  : observe(host, &seen, error);
}

/* Done a step late, so that no answer waits for its comparison. */
static enum qplug_status settle_reply(struct qplug_host *host, struct qplug_error *error)
{
	enum qplug_status status = host->reply.shadow.version ? compare(host, error) : QPLUG_OK;
	struct qplug_version_stats withdrawn;

	qp_metrics_time(host->metrics, host->reply.from_candidate, 1,
	                host->reply.answer.nanoseconds);
	qp_metrics_time(host->metrics, 1, 1, host->reply.shadow.nanoseconds);
	if (host->reply.withdrew)
		qp_metrics_announce(host->metrics, QP_WITHDRAWALS, 0);
	if (host->reply.withdrew && qplug_slot_stats(host->slot, QPLUG_WITHDRAWN, &withdrawn))
		qp_log(&host->options.source.log, "B is withdrawn, and A answers alone: %s",
		       withdrawn.last_error.message);
	qplug_reply_release(&host->reply);
	host->reply = (struct qplug_reply){ 0 };
	return status;
}

/* With state a split divides the files. Without, it divides the samples. */
static enum qplug_status follow_files(struct qplug_host *host, const struct qplug_sample *sample,
                                      struct qplug_error *error)
{
	const bool starts = qp_starts_stream(&host->place, sample);

	if (!host->stream)
		return qplug_slot_stream_open(host->slot, NULL, 0, &host->stream, error);
	if (starts || host->options.independent)
		qplug_slot_stream_reset(host->stream);
	qplug_slot_stream_redraw(host->stream);
	return starts ? cut_clip(host, false, error) : QPLUG_OK;
}

static enum qplug_status call_slot(struct qplug_host *host, size_t index, struct qplug_error *error)
{
	const struct qplug_model_info *first = qplug_model_info(host->first);
	const struct qplug_answer *answer = &host->reply.answer;
	struct qplug_request request = { .inputs = host->inputs };

	if (host->options.source.frame_width) {
		host->frame = qp_frame_pixels(&host->options.source,
		                              qp_source_record(host->source, index));
		request.pixels = &host->frame;
	} else {
		qp_select_sample(host->inputs, host->source->batch.inputs[0], first->inputs,
		                 first->input_count, index);
		request.input_count = first->input_count;
	}

	enum qplug_status status = follow_files(host, &host->source->batch.samples[index], error);

	if (!status)
		status = qplug_slot_stream_call(host->stream, &request, &host->reply, error);
	if (status)
		return status;
	host->totals.samples++;
	host->totals.answered[host->reply.from_candidate]++;
	host->served = (struct qplug_served){
		.count = 1,
		.samples = &host->source->batch.samples[index],
		.side = host->reply.from_candidate,
		.version = answer->version,
		.model = answer->model,
		.io = { request.inputs, request.input_count, answer->outputs,
		        qplug_model_info(answer->model)->output_count },
	};
	return QPLUG_OK;
}

enum qplug_status qp_serve_paired(struct qplug_host *host, struct qplug_error *error)
{
	enum qplug_status status = settle_reply(host, error);

	host->served.count = 0;
	if (status)
		return status;
	while (host->next_sample == host->source->batch.count) {
		if (!qp_source_gather(host->source)) {
			status = cut_clip(host, false, error);
			return status ? status : qp_source_finish(host->source, error);
		}
		qp_source_prepare(host->source, &host->first);
		host->next_sample = 0;
	}
	return call_slot(host, host->next_sample++, error);
}
