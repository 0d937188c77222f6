/* The first half of a read: the files, or the records of one file, that make the next batch. */
#include "loader/media/table.h"
#include "loader/source/source.h"

#include <stdlib.h>
#include <sys/param.h>

/* A batch is long enough to keep the threads busy. One of records also stays in cache. */
enum {
	FILES_PER_THREAD = 32,
	RECORD_BYTES_PER_THREAD = 512 << 10,
	MAX_BATCH_BYTES = 64 << 20,
};

static size_t batch_capacity(const struct qplug_source *source, size_t per_thread,
                             size_t sample_bytes)
{
	size_t capacity = (per_thread ? per_thread : 1) * source->threads.count;

	if (capacity > QP_MAX_BATCH_SAMPLES)
		capacity = QP_MAX_BATCH_SAMPLES;
	if (capacity > MAX_BATCH_BYTES / sample_bytes)
		capacity = MAX_BATCH_BYTES / sample_bytes;
	return capacity ? capacity : 1;
}

static void finish_file(struct qplug_source *source)
{
	qp_records_close(&source->reading.records);
	if (source->reading.state)
		source->file.medium->release(source->reading.state);
	free(source->file.path);
	source->reading.state = NULL;
	source->file.path = NULL;
	source->file_has_samples = false;
}

static void drop_file(struct qplug_source *source)
{
	/* The fault is then the model's or an option's, and the same for each file. */
	const bool is_misfit = source->file.medium == &qp_medium_sound &&
	                       source->file.problem.status == QPLUG_ERROR_ARGUMENT;

	if (!is_misfit || !source->file_misfit_told)
		qp_log(&source->options.log, "%s: %s", qp_input_name(source->file.path),
		       source->file.problem.message);
	source->file_misfit_told |= is_misfit;
	source->stats.dropped++;
	source->stats.broken += source->file_has_samples;
	finish_file(source);
}

static bool start_records(struct qplug_source *source, struct qplug_error *problem)
{
	struct qp_record_file *records = &source->reading.records;

	if (!qp_records_open(records, source->file.path, source->stop_event, problem))
		return false;
	if (source->file.is_stream && source->file.medium == &qp_medium_tensors)
		source->medium = source->file.medium = qp_medium_of_stream(&source->reading);

	const struct qp_medium *medium = source->file.medium;

	if (!medium->start(&source->reading, problem))
		return false;

	bool long_batches =
		medium->wants_long_batches && medium->wants_long_batches(&source->reading);
	size_t per_thread = long_batches ? QP_MAX_BATCH_SAMPLES
	                                 : RECORD_BYTES_PER_THREAD / records->record_bytes;

	source->file_noted = false;
	return qp_records_reserve(
		records,
		batch_capacity(source, per_thread, records->record_bytes + source->tensor_bytes),
		problem);
}

/* A picture that is piped in would otherwise pass for raw samples. */
static bool is_unmarked(const struct qp_record_file *records, struct qplug_error *problem)
{
	uint8_t head[QP_HEAD_BYTES] = { 0 };

	memcpy(head, records->buffer, MIN(records->filled_bytes, sizeof head));
	return qp_check_unmarked(head, problem);
}

static bool read_records(struct qplug_source *source, struct qplug_error *problem)
{
	const struct qp_record_file *records = &source->reading.records;

	if (!records->buffer && !start_records(source, problem))
		return false;

	bool read = source->file.medium->read(&source->reading, problem);
	bool starts_raw =
		records->first == 0 && source->file.medium == qp_raw_medium(&source->options);

	return (!starts_raw || is_unmarked(records, problem)) && read;
}

static void gather_records(struct qplug_source *source)
{
	const struct qp_record_file *records = &source->reading.records;

	if (!read_records(source, &source->file.problem))
		drop_file(source);
	else if (records->count == 0)
		finish_file(source);
	else
		source->file_has_samples = true;

	for (source->count = 0; source->count < records->count; source->count++) {
		source->samples[source->count] = (struct qplug_sample){
			.path = source->file.path,
			.input_length = source->file.input_length,
			.numbered = records->expected != 1,
			.number = records->first + source->count,
		};
		if (source->medium == &qp_medium_frames) {
			source->samples[source->count].width = source->options.frame_width;
			source->samples[source->count].height = source->options.frame_height;
			source->samples[source->count].frame =
				qp_source_record(source, source->count);
		}
		if (source->medium->describe)
			source->medium->describe(qp_source_record(source, source->count),
			                         &source->samples[source->count]);
	}
}

static bool has_file(struct qplug_source *source)
{
	struct qp_input_file *file = &source->file;

	if (!file->path && !qp_input_files_next(&source->files, file))
		return qp_lacks_memory(&source->failure);
	if (source->reading.model_count == 0 && file->medium && file->medium != &qp_medium_frames) {
		file->medium = NULL;
		qp_refuse(&file->problem,
		          "expected raw frames, in a .bin file or on standard input");
	}
	if (source->options.standardize && file->medium && file->medium != &qp_medium_tables &&
	    !(file->is_stream && file->medium == &qp_medium_tensors)) {
		qp_refuse(&file->problem, "--standardize is for tables, and not for %s",
		          file->medium->plural);
		file->medium = NULL;
	}
	return file->path;
}

static void gather_files(struct qplug_source *source)
{
	size_t capacity = batch_capacity(source, FILES_PER_THREAD, source->tensor_bytes);

	while (source->count < capacity && has_file(source) &&
	       source->file.medium == source->medium && !source->file.is_output) {
		source->samples[source->count++] = (struct qplug_sample){
			.path = source->file.path,
			.input_length = source->file.input_length,
		};
		source->file.path = NULL;
	}
}

static void release_samples(struct qplug_source *source)
{
	for (size_t i = 0; i < source->count && !source->medium->read; i++)
		free((char *)source->samples[i].path);
	source->count = 0;
}

bool qp_source_gather(struct qplug_source *source)
{
	release_samples(source);
	while (!source->count && !source->failure.status && !source->stopped && has_file(source)) {
		source->medium = source->file.medium;
		if (source->file.is_output)
			qp_error_set(&source->failure, QPLUG_ERROR_ARGUMENT, source->file.path,
			             "this is also an input; choose another name for the output");
		else if (!source->medium)
			drop_file(source);
		else if (source->medium->read)
			gather_records(source);
		else
			gather_files(source);
	}
	return source->count > 0;
}

void qp_source_release(struct qplug_source *source)
{
	release_samples(source);
	finish_file(source);
	qp_input_files_close(&source->files);
}
