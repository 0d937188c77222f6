/* The host with no B. A model runs a batch faster than its samples, so a swap waits for the next.
 */
#include "loader/host/host.h"

static void follow_swaps(struct qplug_host *host)
{
	struct qplug_model *incumbent = qplug_slot_model(host->slot, QPLUG_INCUMBENT);

	if (incumbent == host->served.model) {
		qplug_model_close(incumbent);
		return;
	}
	qp_watch_retire(host->watches[0], host->latest);
	host->served.model = host->latest = incumbent;
	host->served.version++;
}

static enum qplug_status trace(const struct qplug_host *host, struct qplug_error *error)
{
	const struct qplug_served *served = &host->served;
	const struct qplug_model_info *info = qplug_model_info(served->model);
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS], outputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io one = { inputs, info->input_count, outputs, info->output_count };
	enum qplug_status status = QPLUG_OK;

	for (size_t i = 0; !status && i < served->count; i++) {
		qp_select_sample(inputs, served->io.inputs, info->inputs, info->input_count, i);
		qp_select_sample(outputs, served->io.outputs, info->outputs, info->output_count, i);
		status = qplug_model_trace(served->model, &one, host->options.observer,
		                           host->options.observer_context, error);
	}
	return status;
}

enum qplug_status qp_serve_alone(struct qplug_host *host, struct qplug_error *error)
{
	struct qplug_served *served = &host->served;
	const struct qplug_batch *batch = &host->source->batch;

	served->count = 0;
	do {
		if (!qp_source_gather(host->source))
			return qp_source_finish(host->source, error);
		if (host->slot)
			follow_swaps(host);
	} while (!qp_source_prepare(host->source, &served->model));

	const struct qplug_model_info *info = qplug_model_info(served->model);

	if (!qp_buffers_reserve(&host->outputs, info->outputs, info->output_count, batch->count))
		return QP_NO_MEMORY(error, NULL);
	served->count = batch->count;
	served->samples = batch->samples;
	served->io = (struct qplug_io){ batch->inputs[0], info->input_count, host->outputs.list,
		                        info->output_count };
	return host->options.observer ? trace(host, error)
	                              : qplug_model_run(served->model, &served->io, error);
}
