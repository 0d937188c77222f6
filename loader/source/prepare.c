/* The second half of a read: what was gathered becomes each model's tensors, on all threads. */
#include "loader/source/source.h"

#include <stdlib.h>

static void select_inputs(const struct qplug_source *source, size_t m, size_t index,
                          struct qplug_buffer *inputs)
{
	qp_select_sample(inputs, source->inputs[m].list, source->versions[m]->inputs,
	                 source->versions[m]->input_count, index);
}

/* The structs are large and a sample can be tiny, so only what will be read is set. */
static void convert_sample(void *context, size_t index)
{
	struct qplug_source *source = context;
	struct qp_sample_outcome *outcome = &source->outcomes[index];
	struct qp_conversion conversion;
	struct qplug_error note, problem;

	note.status = QPLUG_OK;
	conversion.reading = &source->reading;
	conversion.sample = &source->samples[index];
	conversion.record = source->medium->read ? qp_source_record(source, index) : NULL;
	conversion.models = source->versions;
	conversion.note = &note;
	conversion.problem = &problem;
	for (size_t m = 0; m < source->reading.model_count; m++)
		select_inputs(source, m, index, conversion.inputs[m]);

	outcome->good = source->medium->convert(&conversion);
	outcome->message = NULL;
	if (!outcome->good || note.status)
		outcome->message = strdup(outcome->good ? note.message : problem.message);
}

static void tell_outcome(struct qplug_source *source, size_t index)
{
	const struct qp_sample_outcome *outcome = &source->outcomes[index];

	if (!outcome->good || (outcome->message && !source->file_noted)) {
		char *name = qp_sample_name(&source->samples[index]);

		qp_log(&source->options.log, "%s: %s", name ? name : source->samples[index].path,
		       outcome->message ? outcome->message : "out of memory");
		free(name);
		source->file_noted |= outcome->good && source->medium->read;
	}
	source->stats.dropped += !outcome->good;
	free(outcome->message);
}

/* Closes the gap that a bad sample left. The two trade places, so that no path is lost. */
static void move_sample(struct qplug_source *source, size_t to, size_t from)
{
	struct qplug_sample bad = source->samples[to];

	source->samples[to] = source->samples[from];
	source->samples[from] = bad;
	for (size_t m = 0; m < source->reading.model_count; m++) {
		for (size_t i = 0; i < source->versions[m]->input_count; i++) {
			uint8_t *tensors = source->inputs[m].list[i].data;
			size_t bytes = source->versions[m]->inputs[i].bytes;

			memcpy(tensors + to * bytes, tensors + from * bytes, bytes);
		}
	}
}

/* Returns how many samples are good. */
static size_t convert_batch(struct qplug_source *source)
{
	size_t good = 0;

	for (size_t m = 0; m < source->reading.model_count; m++)
		if (!qp_buffers_reserve(&source->inputs[m], source->versions[m]->inputs,
		                        source->versions[m]->input_count, source->count))
			return qp_lacks_memory(&source->failure);

	struct qp_threads *pool =
		source->medium->only_copies ? NULL : qp_threads_take(&source->threads);

	qp_threads_run(pool, convert_sample, source, (unsigned)source->count, false);
	qp_threads_return(pool);

	for (size_t i = 0; i < source->count; i++) {
		tell_outcome(source, i);
		source->stats.has_gap |= source->outcomes[i].good && source->stats.dropped;
		if (source->outcomes[i].good && good++ < i)
			move_sample(source, good - 1, i);
	}
	return good;
}

/* Records that are already the only input, or frames that no model here takes, need no copy. */
static bool lend_records(struct qplug_source *source)
{
	const size_t models = source->reading.model_count;

	if (models && !(source->medium->is_tensors && source->versions[0]->input_count == 1))
		return false;
	for (size_t m = 0; m < models; m++)
		source->inputs[m].list[0].data = source->reading.records.buffer;
	source->stats.has_gap |= source->stats.dropped > 0;
	return true;
}

/* Said once. Other media may follow a folder's pictures, but a stream would go on as it is. */
static void drop_batch(struct qplug_source *source, const char *plugin, const char *misfit)
{
	const char *input = qp_input_name(source->samples->path);

	if (source->medium->read) {
		qp_log(&source->options.log, "%s: %s: %s", input, plugin, misfit);
		source->stopped = true;
	} else if (!source->misfit_told) {
		qp_log(&source->options.log, "%s: %s takes no %s: %s", input, plugin,
		       source->medium->plural, misfit);
	}
	source->misfit_told = true;
	source->stats.dropped += source->medium->read ? 1 : source->count;
}

bool qp_source_prepare(struct qplug_source *source, struct qplug_model *const *versions)
{
	struct qplug_batch *batch = &source->batch;

	batch->count = 0;
	for (size_t m = 0; m < source->reading.model_count; m++) {
		source->versions[m] = versions[m] == source->models[m]
		                              ? source->reading.models[m]
		                              : qplug_model_info(versions[m]);

		const char *misfit =
			source->medium->misfit(source->versions[m], source->reading.models[m]);

		if (misfit) {
			drop_batch(source, qplug_file_name(qplug_model_file(versions[m])), misfit);
			return false;
		}
	}
	batch->count = lend_records(source) ? source->count : convert_batch(source);
	for (size_t m = 0; m < source->reading.model_count; m++)
		for (size_t i = 0; i < source->versions[m]->input_count; i++)
			source->inputs[m].list[i].bytes =
				batch->count * source->versions[m]->inputs[i].bytes;
	for (size_t m = 0; batch->count && batch->samples->width && m < source->reading.model_count;
	     m++)
		source->stats.borrowed[m] |= source->versions[m]->twin_input != NULL;
	source->stats.samples += batch->count;
	return batch->count > 0;
}
