/*
 * The host with no B. A model runs a batch faster than its samples, so this bypasses the slot's
 * calls: a new version warms up on whole batches, and takes over between two.
 */
#include "loader/host/host.h"

#include "loader/base/clock.h"
#include "loader/media/table.h"

#include <sys/param.h>

static void retire(struct qplug_host *host, struct qp_host_version *version)
{
	qplug_stream_close(version->stream);
	qp_watch_retire(host->watches[0], version->model);
	*version = (struct qp_host_version){ 0 };
}

static enum qplug_status start_warm_up(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_model_info *info = qplug_model_info(host->warming.model);

	host->cold_samples = info->state_bytes ? info->warm_up_samples : 0;
	return qplug_stream_open(host->warming.model, &host->warming.stream, error);
}

static enum qplug_status follow_swaps(struct qplug_host *host, struct qplug_error *error)
{
	struct qplug_model *incumbent = qplug_slot_model(host->slot, QPLUG_INCUMBENT);
	const bool fresh = host->options.independent || host->source->samples[0].number == 0;

	if (incumbent == host->served.model || incumbent == host->warming.model) {
		qplug_model_close(incumbent);
	} else {
		retire(host, &host->warming);
		host->warming.model = incumbent;
	}
	if (!host->warming.model)
		return QPLUG_OK;

	const enum qplug_status status =
		host->warming.stream ? QPLUG_OK : start_warm_up(host, error);

	if (status || (host->cold_samples && !fresh))
		return status;
	retire(host, &host->serving);
	host->serving = host->warming;
	host->warming = (struct qp_host_version){ 0 };
	host->served.model = host->serving.model;
	host->served.version++;
	return QPLUG_OK;
}

/* Raw tensors fit every version, but each prepares frames in its own way. */
static enum qplug_status prepare_frames(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_model_info *info = qplug_model_info(host->warming.model);
	enum qplug_status status = QPLUG_OK;

	if (!qp_buffers_reserve(&host->warming_inputs, info->inputs, 1, host->served.count))
		return QP_NO_MEMORY(error, NULL);
	for (size_t i = 0; !status && i < host->served.count; i++) {
		const struct qplug_pixels frame =
			qp_frame_pixels(&host->options.source, qp_source_record(host->source, i));
		struct qplug_buffer input;

		qp_select_sample(&input, host->warming_inputs.list, info->inputs, 1, i);
		status = qplug_picture_prepare(info, &frame, input.data, error);
	}
	return status;
}

/* A version that fails here starts its warm-up again, and the old one goes on answering. */
static void warm_up(struct qplug_host *host)
{
	const struct qplug_model_info *info = qplug_model_info(host->warming.model);
	const bool frames = host->source->medium == &qp_medium_frames;
	const size_t count = host->served.count;
	const struct qplug_io io = { frames ? host->warming_inputs.list : host->served.io.inputs,
		                     info->input_count, host->warming_outputs.list,
		                     info->output_count };
	struct qplug_error failure = { .message = "out of memory" };

	if (qp_buffers_reserve(&host->warming_outputs, info->outputs, info->output_count, count) &&
	    !(frames && prepare_frames(host, &failure)) &&
	    !qplug_stream_run(host->warming.stream, &io, &failure)) {
		host->cold_samples -= MIN(host->cold_samples, count);
		return;
	}
	qp_log(&host->options.source.log, "the new version starts its warm-up again: %s",
	       failure.message);
	qplug_stream_close(host->warming.stream);
	host->warming.stream = NULL;
}

static enum qplug_status run_each(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_served *served = &host->served;
	const struct qplug_model_info *info = qplug_model_info(served->model);
	struct qplug_stream *stream = host->serving.stream;
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS], outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io one = { inputs, info->input_count, outputs, info->output_count };
	enum qplug_status status = QPLUG_OK;

	for (size_t i = 0; !status && i < served->count; i++) {
		qp_select_sample(inputs, served->io.inputs, info->inputs, info->input_count, i);
		qp_select_sample(outputs, served->io.outputs, info->outputs, info->output_count, i);
		if (qp_starts_stream(&host->place, &served->samples[i]) ||
		    host->options.independent)
			status = qplug_stream_reset(stream, error);
		if (!status && host->options.observer)
			status = qplug_stream_trace(stream, &one, host->options.observer,
			                            host->options.observer_context, error);
		else if (!status)
			status = qplug_stream_run(stream, &one, error);
	}
	return status;
}

/* A batch holds either whole files, each a stream of one sample, or samples of one file. */
static enum qplug_status run_batch(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_served *served = &host->served;
	const struct qplug_sample *last = &served->samples[served->count - 1];
	const bool unrelated = host->options.independent || last->number == 0;
	enum qplug_status status = QPLUG_OK;

	if (host->options.observer || (unrelated && qplug_model_info(served->model)->state_bytes))
		return run_each(host, error);
	if (qp_starts_stream(&host->place, served->samples))
		status = qplug_stream_reset(host->serving.stream, error);
	host->place.number = last->number;
	return status ? status : qplug_stream_run(host->serving.stream, &served->io, error);
}

enum qplug_status qp_serve_alone(struct qplug_host *host, struct qplug_error *error)
{
	struct qplug_served *served = &host->served;
	const struct qplug_batch *batch = &host->source->batch;

	served->count = 0;
	do {
		if (!qp_source_gather(host->source))
			return qp_source_finish(host->source, error);

		const enum qplug_status status = host->slot ? follow_swaps(host, error) : QPLUG_OK;

		if (status)
			return status;
	} while (!qp_source_prepare(host->source, &served->model));

	const struct qplug_model_info *info = qplug_model_info(served->model);

	if (!qp_buffers_reserve(&host->outputs, info->outputs, info->output_count, batch->count))
		return QP_NO_MEMORY(error, NULL);
	served->count = batch->count;
	served->samples = batch->samples;
	served->io = (struct qplug_io){ batch->inputs[0], info->input_count, host->outputs.list,
		                        info->output_count };
	if (host->warming.model)
		warm_up(host);

	const uint64_t start_ns = qp_now_ns();
	const enum qplug_status status = run_batch(host, error);

	if (!status)
		qp_metrics_time(host->metrics, 0, served->count, qp_now_ns() - start_ns);
	return status;
}
