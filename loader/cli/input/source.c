#include "loader/cli/input/source.h"

#include "loader/cli/input/array.h"
#include "loader/cli/input/files.h"
#include "loader/cli/input/fit.h"
#include "loader/cli/input/prepare.h"
#include "loader/cli/input/records.h"

#include <inttypes.h>
#include <pthreadpool.h>
#include <stdlib.h>
#include <string.h>

/* A batch is long enough to keep the threads busy, and for records small enough to stay in cache.
 */
enum {
	PICTURES_PER_THREAD = 32,
	RECORD_BYTES_PER_THREAD = 512 << 10,
	MAX_BATCH_SAMPLES = 4096,
	MAX_BATCH_BYTES = 64 << 20,
};

/* A batch holds either picture files, or records of one file. */
struct qp_source {
	struct qp_input_files files;
	struct qp_input_file file; /* the next one, or the one that `records` reads; or no path */
	struct qp_records records;
	bool range_noted;

	struct qp_signature signatures[QP_SOURCE_MAX_MODELS]; /* as when it was opened */
	size_t tensor_bytes; /* of one sample: all models' inputs and outputs */
	unsigned threads;
	pthreadpool_t pool; /* started when first needed */

	struct qp_preparation preparation;
	size_t count; /* of samples read */
	struct qp_batch batch;

	uint64_t delivered, dropped;
	bool ended, aborted, has_gap, misfit_told;
};

static void add_model(struct qp_source *source, size_t m, const struct qplug_model_info *info)
{
	source->signatures[m] = qp_signature_of(info);
	for (size_t i = 0; i < info->input_count; i++) {
		source->tensor_bytes += info->inputs[i].bytes;
		if (m == 0)
			source->files.raw_sample_bytes += info->inputs[i].bytes;
	}
	for (size_t i = 0; i < info->output_count; i++)
		source->tensor_bytes += info->outputs[i].bytes;
	source->preparation.targets[m].tensors =
		qp_allocated(calloc(info->input_count, sizeof(uint8_t *)));
	source->batch.inputs[m] = (const void *const *)source->preparation.targets[m].tensors;
}

struct qp_source *qp_source_open(const struct qp_source_options *options,
                                 const struct qplug_model *const *models, size_t model_count)
{
	struct qp_source *source = qp_allocated(calloc(1, sizeof *source));
	struct qp_preparation *preparation = &source->preparation;
	const struct qp_frame_format *frame = &options->frame;

	source->files.arguments = options->inputs;
	source->files.argument_count = options->input_count;
	source->records.fd = -1;
	source->threads = options->threads;
	preparation->frame = *frame;
	preparation->target_count = model_count;
	preparation->samples = qp_allocated(calloc(MAX_BATCH_SAMPLES, sizeof(struct qp_sample)));
	preparation->outcomes = qp_allocated(calloc(MAX_BATCH_SAMPLES, sizeof(struct qp_outcome)));
	source->batch.samples = preparation->samples;
	for (size_t m = 0; m < model_count; m++)
		add_model(source, m, qplug_model_info(models[m]));
	if (frame->width)
		source->files.raw_sample_bytes =
			(size_t)frame->width * frame->height * frame->channels;

	for (size_t i = 0; i < options->input_count; i++)
		qp_protect_input(options->inputs[i]);
	for (size_t m = 0; m < model_count; m++) {
		const struct qplug_model_info *info = qplug_model_info(models[m]);
		const char *path = qplug_file_name(qplug_model_file(models[m]));

		qp_protect_input(path);
		if (frame->width && !info->picture) {
			qp_fail("%s: %s", path, info->no_picture);
			qp_source_close(source);
			return NULL;
		}
	}
	return source;
}

static void drop(struct qp_source *source, const char *name, const char *problem)
{
	qp_fail("%s: %s", strcmp(name, "-") == 0 ? "standard input" : name, problem);
	source->dropped++;
}

static size_t batch_capacity(const struct qp_source *source, size_t per_thread, size_t sample_bytes)
{
	size_t capacity = (per_thread ? per_thread : 1) * source->threads;

	if (capacity > MAX_BATCH_SAMPLES)
		capacity = MAX_BATCH_SAMPLES;
	if (capacity > MAX_BATCH_BYTES / sample_bytes)
		capacity = MAX_BATCH_BYTES / sample_bytes;
	return capacity ? capacity : 1;
}

static bool start_records(struct qp_source *source, struct qp_problem *problem)
{
	struct qp_preparation *preparation = &source->preparation;
	size_t models = preparation->target_count;
	uint64_t expected = QP_RECORDS_UNTIL_END;

	if (!qp_records_open(&source->records, source->file.path, problem))
		return false;
	if (source->file.kind == QP_INPUT_ARRAY) {
		if (!qp_records_read_npy(&source->records, problem) ||
		    !qp_all_take_array(source->signatures, models, &source->records.npy, &expected,
		                       problem))
			return false;
		preparation->form = QP_FORM_ARRAY;
		preparation->npy = source->records.npy;
		preparation->record_bytes =
			source->signatures->inputs->elements * preparation->npy.item_bytes;
	} else {
		preparation->form = preparation->frame.width ? QP_FORM_FRAME : QP_FORM_RAW;
		preparation->record_bytes = source->files.raw_sample_bytes;
		if (preparation->form == QP_FORM_RAW &&
		    !qp_all_take_raw(source->signatures, models, problem))
			return false;
	}

	/* In Fortran order each batch costs a read for each element, so batches are long. */
	size_t per_thread = source->records.npy.fortran_order
	                            ? MAX_BATCH_SAMPLES
	                            : RECORD_BYTES_PER_THREAD / preparation->record_bytes;
	size_t capacity = batch_capacity(source, per_thread,
	                                 preparation->record_bytes + source->tensor_bytes);
	qp_records_start(&source->records, preparation->record_bytes, capacity, expected);
	preparation->records = source->records.buffer;
	source->range_noted = false;
	return true;
}

static void finish_file(struct qp_source *source)
{
	qp_records_close(&source->records);
	free(source->file.path);
	source->file.path = NULL;
}

static void read_records(struct qp_source *source)
{
	struct qp_records *records = &source->records;
	struct qp_input_file *file = &source->file;

	if ((!records->buffer && !start_records(source, &file->problem)) ||
	    !qp_records_read(records, &file->problem))
		drop(source, file->path, file->problem.text);
	if (records->count == 0)
		finish_file(source);

	for (source->count = 0; source->count < records->count; source->count++)
		source->preparation.samples[source->count] = (struct qp_sample){
			.path = file->path,
			.argument_length = file->argument_length,
			.numbered = records->expected != 1,
			.number = records->first + source->count,
			.frame = source->preparation.form == QP_FORM_FRAME
			                 ? records->buffer + source->count * records->record_bytes
			                 : NULL,
		};
}

static bool has_file(struct qp_source *source)
{
	struct qp_input_file *file = &source->file;

	if (!file->path && !qp_input_files_next(&source->files, file))
		return false;
	if (source->preparation.target_count == 0 &&
	    (file->kind == QP_INPUT_PICTURE || file->kind == QP_INPUT_ARRAY)) {
		file->kind = QP_INPUT_BAD;
		qp_refuse(&file->problem,
		          "expected raw frames, in a .bin file or on standard input");
	}
	return true;
}

/* The samples take over the paths. */
static void gather_pictures(struct qp_source *source)
{
	size_t capacity = batch_capacity(source, PICTURES_PER_THREAD, source->tensor_bytes);

	source->preparation.form = QP_FORM_PICTURE;
	while (source->count < capacity && has_file(source) &&
	       source->file.kind == QP_INPUT_PICTURE) {
		source->preparation.samples[source->count++] = (struct qp_sample){
			.path = source->file.path,
			.argument_length = source->file.argument_length,
			.picture = true,
		};
		source->file.path = NULL;
	}
}

static void release_batch(struct qp_source *source)
{
	for (size_t i = 0; source->preparation.form == QP_FORM_PICTURE && i < source->count; i++)
		free((char *)source->preparation.samples[i].path);
	source->count = 0;
}

bool qp_source_read(struct qp_source *source)
{
	release_batch(source);
	while (!source->count && !source->ended && !qp_stop_requested() && has_file(source)) {
		if (source->file.kind == QP_INPUT_PICTURE) {
			gather_pictures(source);
		} else if (source->file.kind == QP_INPUT_ARRAY ||
		           source->file.kind == QP_INPUT_RAW) {
			read_records(source);
		} else {
			drop(source, source->file.path, source->file.problem.text);
			source->ended = source->aborted = source->file.kind == QP_INPUT_ALSO_OUTPUT;
			finish_file(source);
		}
	}
	return source->count > 0;
}

/* Why the model can take none of the batch, or NULL. */
static const char *find_misfit(const struct qp_source *source, const struct qp_signature *signature,
                               const struct qplug_model_info *info)
{
	enum qp_sample_form form = source->preparation.form;

	if (form == QP_FORM_PICTURE || form == QP_FORM_FRAME)
		return info->picture ? NULL : info->no_picture;
	if (!qp_reads_alike(signature, info->inputs, info->input_count))
		return "the plugin was swapped for one that reads tensors differently";
	return NULL;
}

/* Said once. Arrays may follow a folder's pictures, but a stream would go on as it is. */
static void drop_batch(struct qp_source *source, const struct qplug_model *model,
                       const char *misfit)
{
	bool pictures = source->preparation.form == QP_FORM_PICTURE;

	if (!pictures || !source->misfit_told) {
		char *problem = qp_text("%s%s: %s", qplug_file_name(qplug_model_file(model)),
		                        pictures ? " takes no pictures" : "", misfit);

		drop(source, source->preparation.samples->path, problem);
		free(problem);
	} else {
		source->dropped++;
	}
	source->misfit_told = true;
	if (pictures)
		source->dropped += source->count - 1;
	else
		source->ended = true;
}

static void report_outcome(struct qp_source *source, size_t index)
{
	const struct qp_outcome *outcome = &source->preparation.outcomes[index];
	double range[2];

	if (outcome->good && (!outcome->saturated || source->range_noted))
		return;

	char *name = qp_sample_name(&source->preparation.samples[index]);
	if (outcome->good) {
		qp_input_range(outcome->saturated, range);
		qp_note("%s: most values lie outside %.4g to %.4g, the input's range, and "
		        "saturate; "
		        "check their scale",
		        name, range[0], range[1]);
		source->range_noted = true;
	} else {
		drop(source, name, outcome->problem.text);
	}
	free(name);
}

static size_t convert_batch(struct qp_source *source)
{
	struct qp_preparation *preparation = &source->preparation;
	bool parallel =
		source->count > 1 && source->threads > 1 && preparation->form != QP_FORM_RAW;
	size_t good = 0;

	for (size_t m = 0; m < preparation->target_count; m++)
		qp_target_reserve(&preparation->targets[m], source->count);
	if (parallel && !source->pool)
		source->pool = pthreadpool_create(source->threads);
	pthreadpool_parallelize_1d(parallel ? source->pool : NULL, qp_prepare_sample, preparation,
	                           source->count, PTHREADPOOL_FLAG_YIELD_WORKERS);

	for (size_t i = 0; i < source->count; i++) {
		report_outcome(source, i);
		source->has_gap |= preparation->outcomes[i].good && source->dropped;
		if (preparation->outcomes[i].good && good++ < i)
			qp_move_sample(preparation, good - 1, i);
	}
	return good;
}

const struct qp_batch *qp_source_prepare(struct qp_source *source,
                                         const struct qplug_model *const *models)
{
	struct qp_preparation *preparation = &source->preparation;
	bool in_place = preparation->form == QP_FORM_RAW && source->signatures->input_count == 1;

	source->batch.count = 0;
	for (size_t m = 0; m < preparation->target_count; m++) {
		struct qp_target *target = &preparation->targets[m];

		target->info = qplug_model_info(models[m]);
		const char *misfit = find_misfit(source, &source->signatures[m], target->info);
		if (misfit) {
			drop_batch(source, models[m], misfit);
			return &source->batch;
		}
		if (in_place)
			target->tensors[0] = source->records.buffer;
	}
	source->has_gap |= in_place && source->dropped;
	source->batch.count = in_place ? source->count : convert_batch(source);
	source->delivered += source->batch.count;
	return &source->batch;
}

uint64_t qp_source_dropped(const struct qp_source *source)
{
	return source->dropped;
}

int qp_source_status(const struct qp_source *source)
{
	if (source->dropped > 1 && (source->delivered || !source->misfit_told))
		qp_note("%" PRIu64 " bad inputs were left out, and %" PRIu64 " samples were read",
		        source->dropped, source->delivered);
	return source->dropped ? EXIT_FAILURE : 0;
}

bool qp_source_has_gap(const struct qp_source *source)
{
	return source->has_gap;
}

bool qp_source_aborted(const struct qp_source *source)
{
	return source->aborted;
}

void qp_source_close(struct qp_source *source)
{
	if (!source)
		return;
	release_batch(source);
	finish_file(source);
	qp_input_files_close(&source->files);
	pthreadpool_destroy(source->pool);
	for (size_t m = 0; m < QP_SOURCE_MAX_MODELS; m++) {
		free(source->signatures[m].inputs);
		free(source->preparation.targets[m].storage);
		free(source->preparation.targets[m].tensors);
	}
	free(source->preparation.samples);
	free(source->preparation.outcomes);
	free(source);
}

char *qp_sample_name(const struct qp_sample *sample)
{
	if (sample->numbered)
		return qp_text("%s[%" PRIu64 "]", sample->path, sample->number);
	return qp_allocated(strdup(sample->path));
}
