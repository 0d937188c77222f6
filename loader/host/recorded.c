/* Runs both models of a comparison on recorded data. */
#include "loader/base/clock.h"
#include "loader/host/clip.h"
#include "loader/host/place.h"
#include "loader/report/report.h"

#include <qplug/host.h>
#include <qplug/stream.h>
#include <stdlib.h>

struct qplug_replay {
	struct qplug_comparison *comparison;
	struct qplug_stream *streams[2];
	bool independent;
	struct qp_stream_place place;
	/* The clip so far, if the comparison is of clips. Its path is the place's. */
	struct clip {
		struct qp_clip heard;
		size_t input_length;
		const struct qplug_source_stats *stats; /* or NULL */
		uint64_t broken_before;
	} clip;
};

/* The part before a fault is no clip: the word may lie in the rest. */
static bool is_whole(const struct clip *clip)
{
	return clip->heard.scores[0].bytes && clip->heard.scores[1].bytes &&
	       !(clip->stats && clip->stats->broken > clip->broken_before);
}

static enum qplug_status run_timed(struct qplug_comparison *comparison, int side,
                                   struct qplug_stream *stream, const struct qplug_batch *batch,
                                   size_t index, struct qp_observation *seen,
                                   struct qplug_error *error)
{
	const struct qplug_model_info *info = qplug_model_info(comparison->models[side]);
	struct qp_buffers *outputs = &comparison->outputs[side];
	struct qplug_buffer inputs[QPLUG_ABI_MAX_BINDINGS];
	const struct qplug_io io = { inputs, info->input_count, outputs->list, info->output_count };

	if (!qp_buffers_reserve(outputs, info->outputs, info->output_count, 1))
		return QP_NO_MEMORY(error, NULL);
	qp_select_sample(inputs, batch->inputs[side], info->inputs, info->input_count, index);

	const uint64_t start_ns = qp_now_ns();
	const enum qplug_status status =
		stream ? qplug_stream_run(stream, &io, error)
		       : qplug_model_run(comparison->models[side], &io, error);

	seen->pair.nanoseconds[side] = qp_now_ns() - start_ns;
	seen->pair.outputs[side] = outputs->list;
	return status;
}

static enum qplug_status observe(struct qplug_comparison *comparison, struct qp_observation *seen,
                                 FILE *lines, struct qplug_error *error)
{
	struct qplug_outcome outcome;
	enum qplug_status status = QPLUG_OK;

	seen->model = qplug_model_info(comparison->models[0]);
	seen->pair.width = seen->sample->width;
	seen->pair.height = seen->sample->height;
	if (comparison->options.truth)
		status = qplug_truth_label(comparison->options.truth, comparison->tally,
		                           seen->sample, &seen->pair, error);
	if (!status)
		status = qp_comparison_observe(comparison, seen, &outcome, error);
	if (!status && lines && outcome.disagreed &&
	    !qp_write_disagreement(lines, comparison, seen, &outcome))
		return QP_NO_MEMORY(error, NULL);
	return status;
}

enum qplug_status qplug_replay_finish(struct qplug_replay *replay, FILE *lines,
                                      struct qplug_error *error)
{
	struct clip *clip = &replay->clip;
	const struct qplug_sample file = { replay->place.path, .input_length = clip->input_length };
	struct qp_observation seen = { &file, .pair = qp_clip_pair(&clip->heard) };
	const enum qplug_status status =
		is_whole(clip) ? observe(replay->comparison, &seen, lines, error) : QPLUG_OK;

	for (int side = 0; side < 2; side++)
		qp_clip_keep(&clip->heard, side, 0);
	return status;
}

static enum qplug_status follow_files(struct qplug_replay *replay,
                                      const struct qplug_sample *sample, FILE *lines,
                                      struct qplug_error *error)
{
	enum qplug_status status = qp_is_new_stream(&replay->place, sample)
	                                   ? qplug_replay_finish(replay, lines, error)
	                                   : QPLUG_OK;
	const bool fresh = qp_starts_stream(&replay->place, sample) || replay->independent;

	for (int side = 0; !status && fresh && side < 2; side++)
		status = qplug_stream_reset(replay->streams[side], error);
	return status;
}

/* The models take turns on one thread, so each meets the machine in the same state. */
static enum qplug_status add(struct qplug_comparison *comparison, struct qplug_replay *replay,
                             const struct qplug_batch *batch, size_t index, FILE *lines,
                             struct qplug_error *error)
{
	if (index >= batch->count || !batch->inputs[1])
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "the batch has no sample %zu for two models", index);

	const size_t input_bytes = qplug_model_info(comparison->models[0])->inputs->bytes;
	struct qp_observation seen = { &batch->samples[index],
		                       .input = (const char *)batch->inputs[0]->data +
		                                index * input_bytes };
	enum qplug_status status =
		replay ? follow_files(replay, seen.sample, lines, error) : QPLUG_OK;
	const bool in_clip = replay && comparison->of_clips;

	if (seen.sample->absent && !in_clip)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, seen.sample->path,
		               "only clips for wake words can be compared at different paces");
	if (in_clip)
		replay->clip.input_length = seen.sample->input_length;
	if (in_clip && batch->stats) {
		replay->clip.stats = batch->stats;
		replay->clip.broken_before = batch->stats->broken;
	}
	for (int side = 0; !status && side < 2; side++) {
		if (seen.sample->absent >> side & 1)
			continue;
		status = run_timed(comparison, side, replay ? replay->streams[side] : NULL, batch,
		                   index, &seen, error);
		if (!status && in_clip &&
		    !qp_clip_extend(&replay->clip.heard, side, seen.pair.outputs[side],
		                    seen.pair.nanoseconds[side]))
			status = QP_NO_MEMORY(error, NULL);
	}
	return status || in_clip ? status : observe(comparison, &seen, lines, error);
}

enum qplug_status qplug_comparison_add(struct qplug_comparison *comparison,
                                       const struct qplug_batch *batch, size_t index, FILE *lines,
                                       struct qplug_error *error)
{
	for (int side = 0; side < 2; side++)
		if (qplug_model_info(comparison->models[side])->state_bytes || comparison->of_clips)
			return QP_FAIL(
				error, QPLUG_ERROR_ARGUMENT, comparison->paths[side],
				"has state, so it is compared only in a replay; open one with "
				"qplug_replay_open()");
	return add(comparison, NULL, batch, index, lines, error);
}

enum qplug_status qplug_replay_open(struct qplug_comparison *comparison, bool independent,
                                    struct qplug_replay **replay, struct qplug_error *error)
{
	struct qplug_replay *opened = calloc(1, sizeof *opened);
	enum qplug_status status = QPLUG_OK;

	*replay = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, NULL);
	opened->comparison = comparison;
	opened->independent = independent;
	for (int side = 0; !status && side < 2; side++)
		status = qplug_stream_open(comparison->models[side], &opened->streams[side], error);
	if (status)
		qplug_replay_close(opened);
	else
		*replay = opened;
	return status;
}

void qplug_replay_close(struct qplug_replay *replay)
{
	if (!replay)
		return;
	qplug_stream_close(replay->streams[0]);
	qplug_stream_close(replay->streams[1]);
	qp_clip_free(&replay->clip.heard);
	free(replay);
}

enum qplug_status qplug_replay_add(struct qplug_replay *replay, const struct qplug_batch *batch,
                                   size_t index, FILE *lines, struct qplug_error *error)
{
	return add(replay->comparison, replay, batch, index, lines, error);
}
