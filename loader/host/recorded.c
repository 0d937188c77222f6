/* Runs both models of a comparison on recorded data. */
#include "loader/base/clock.h"
#include "loader/report/report.h"

static enum qplug_status run_timed(struct qplug_comparison *comparison, int side,
                                   const struct qplug_batch *batch, size_t index,
                                   struct qp_observation *seen, struct qplug_error *error)
{
	const struct qplug_model_info *info = qplug_model_info(comparison->models[side]);
	struct qp_buffers *outputs = &comparison->outputs[side];
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs->list, info->output_count };

	if (!qp_buffers_reserve(outputs, info->outputs, info->output_count, 1))
		return QP_NO_MEMORY(error, NULL);
	qp_select_sample(inputs, batch->inputs[side], info->inputs, info->input_count, index);

	const uint64_t start_ns = qp_now_ns();
	const enum qplug_status status = qplug_model_run(comparison->models[side], &io, error);

	seen->pair.nanoseconds[side] = qp_now_ns() - start_ns;
	seen->pair.outputs[side] = outputs->list;
	return status;
}

/* The models take turns on one thread, so each meets the machine in the same state. */
enum qplug_status qplug_comparison_add(struct qplug_comparison *comparison,
                                       const struct qplug_batch *batch, size_t index, FILE *lines,
                                       struct qplug_error *error)
{
	struct qp_observation seen = { .pair.truth = QPLUG_NO_CLASS,
		                       .model = qplug_model_info(comparison->models[0]) };
	struct qplug_outcome outcome;
	enum qplug_status status = QPLUG_OK;

	if (index >= batch->count || !batch->inputs[1])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the batch has no sample %zu for two models", index);
	seen.sample = &batch->samples[index];
	seen.input = (const char *)batch->inputs[0]->data + index * seen.model->inputs->bytes;
	if (comparison->options.truth)
		status = qplug_truth_find(comparison->options.truth, comparison->tally, seen.sample,
		                          &seen.pair.truth, error);
	seen.pair.labelled = seen.pair.truth != QPLUG_NO_CLASS;
	for (int side = 0; !status && side < 2; side++)
		status = run_timed(comparison, side, batch, index, &seen, error);
	if (!status)
		status = qp_comparison_observe(comparison, &seen, &outcome, error);
	if (!status && lines && outcome.disagreed &&
	    !qp_write_disagreement(lines, comparison, &seen, &outcome))
		return QP_NO_MEMORY(error, NULL);
	return status;
}
