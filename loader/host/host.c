#include "loader/host/host.h"

#include <stdlib.h>

static enum qplug_status open_as_it_is(void *context, const char *path, int stop_fd,
                                       struct qplug_file **file, struct qplug_error *error)
{
	(void)context;
	(void)stop_fd;
	return qplug_file_open(path, file, error);
}

/* If it is to be watched, `seen` takes the state that the file was in. */
static enum qplug_status open_file(const struct qplug_host_options *options, int side,
                                   struct stat *seen, struct qplug_file **file,
                                   struct qplug_error *error)
{
	if (options->watch)
		*seen = qp_watch_look(options->paths[side]);
	return options->opener.open(options->opener.context, options->paths[side], -1, file, error);
}

static enum qplug_status open_plugins(struct qplug_host *host, struct stat seen[2],
                                      struct qplug_error *error)
{
	const struct qplug_host_options *options = &host->options;
	const struct qplug_slot_options callers = { .load = options->load,
		                                    .pixels = options->source.frame_width,
		                                    .any_outputs = options->any_outputs,
		                                    .threshold = options->threshold,
		                                    .streams = true,
		                                    .candidate_outputs = true };
	struct qplug_file *files[2] = { NULL };
	enum qplug_status status = QPLUG_OK;

	for (int side = 0; !status && side < 2 && options->paths[side]; side++)
		status = open_file(options, side, &seen[side], &files[side], error);
	if (!status)
		status = options->watch || files[1]
		                 ? qplug_slot_open(files[0], &callers, &host->slot, error)
		                 : qplug_model_load(files[0], &options->load, &host->first, error);
	if (host->slot)
		host->first = qplug_slot_model(host->slot, QPLUG_INCUMBENT);
	if (!status && files[1])
		status = qp_add_candidate(host, files[1], error);
	qplug_file_close(files[0]);
	qplug_file_close(files[1]);
	return status;
}

static enum qplug_status start(struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_host_options *options = &host->options;
	/* A call on the slot prepares a frame for each version itself. */
	const size_t models = options->paths[1] && options->source.frame_width ? 0 : 1;
	struct stat seen[2];
	enum qplug_status status = open_plugins(host, seen, error);

	host->served = (struct qplug_served){ .version = 1, .model = host->first };
	if (!status && !options->paths[1])
		status = qplug_stream_open(host->first, &host->serving.stream, error);
	if (!status)
		status = qp_source_open(&options->source, &host->first, models, &host->source,
		                        error);
	if (!status && options->metrics)
		status = qp_metrics_open(options, host->slot, host->first, &host->metrics, error);
	for (int side = 0; !status && options->watch && side < 2 && options->paths[side]; side++)
		status = qp_watch_start(host->slot, options, host->metrics, side, &seen[side],
		                        &host->watches[side], error);
	return status;
}

enum qplug_status qplug_host_open(const struct qplug_host_options *options,
                                  struct qplug_host **host, struct qplug_error *error)
{
	*host = NULL;
	if (!options || !options->paths[0])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "a host needs the path of a plugin");

	struct qplug_host *opened = calloc(1, sizeof *opened);

	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	opened->options = *options;
	if (!options->opener.open)
		opened->options.opener.open = open_as_it_is;

	enum qplug_status status = start(opened, error);

	if (status)
		qplug_host_close(opened);
	else
		*host = opened;
	return status;
}

void qplug_host_close(struct qplug_host *host)
{
	if (!host)
		return;
	qp_watch_stop(host->watches[0]);
	qp_watch_stop(host->watches[1]);
	qp_metrics_close(host->metrics);
	qplug_reply_release(&host->reply);
	qp_clip_free(&host->clip.heard);
	qplug_comparison_close(host->comparison);
	qplug_source_close(host->source);
	qplug_slot_stream_close(host->stream);
	qplug_stream_close(host->serving.stream);
	qplug_stream_close(host->warming.stream);
	qplug_model_close(host->serving.model);
	qplug_model_close(host->warming.model);
	qplug_model_close(host->first);
	qplug_slot_close(host->slot);
	free(host->warming_inputs.storage);
	free(host->warming_outputs.storage);
	free(host->outputs.storage);
	free(host);
}

enum qplug_status qplug_host_step(struct qplug_host *host, const struct qplug_served **served,
                                  struct qplug_error *error)
{
	enum qplug_status status =
		host->options.paths[1] ? qp_serve_paired(host, error) : qp_serve_alone(host, error);

	*served = !status && host->served.count ? &host->served : NULL;
	qp_metrics_count(host->metrics, QP_ANSWERS, (int)host->served.side,
	                 *served ? host->served.count : 0);
	qp_metrics_count(host->metrics, QP_BAD_INPUTS, 0,
	                 host->source->stats.dropped - host->counted_bad_inputs);
	host->counted_bad_inputs = host->source->stats.dropped;
	return status;
}

struct qplug_source *qplug_host_source(const struct qplug_host *host)
{
	return host->source;
}

struct qplug_model *qplug_host_model(const struct qplug_host *host)
{
	return host->serving.model ? host->serving.model : host->first;
}

enum qplug_status qplug_host_report(const struct qplug_host *host, enum qplug_report_format format,
                                    FILE *stream, struct qplug_error *error)
{
	struct qp_stream_report totals = host->totals;
	struct qp_ab_report report = { .comparison = host->comparison,
		                       .dropped = host->source->stats.dropped,
		                       .stream = &totals,
		                       .out = stream };

	if (!host->options.paths[1])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL, "the host has no B to report on");
	qplug_slot_stats(host->slot, QPLUG_INCUMBENT, &totals.versions[0]);
	if (!qplug_slot_stats(host->slot, QPLUG_CANDIDATE, &totals.versions[1]))
		qplug_slot_stats(host->slot, QPLUG_WITHDRAWN, &totals.versions[1]);
	return qp_report_write(&report, format, error);
}
