/* A .npy file holds one sample or a batch. Its records are the samples, each in C order. */
#include "loader/media/arrays/array.h"
#include "loader/media/arrays/npy.h"
#include "loader/media/medium.h"
#include "loader/media/suffix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct npy_file {
	struct qplug_array array; /* without its data */
	size_t data_offset;
};

static enum qp_match match(const uint8_t *head, const char **format)
{
	*format = ".npy";
	return memcmp(head, QP_NPY_SIGNATURE, strlen(QP_NPY_SIGNATURE)) == 0 ? QP_MATCH_STRONG
	                                                                     : QP_MATCH_NONE;
}

static bool is_named(const char *path)
{
	return qp_has_suffix(path, ".npy");
}

static bool read_header(int fd, struct npy_file *file, struct qplug_error *problem)
{
	uint8_t head[QP_NPY_MAX_HEADER_BYTES];
	ssize_t bytes = read(fd, head, sizeof head);

	if (bytes < 0)
		return qp_cannot_read(problem);
	if (!qp_npy_parse(head, (size_t)bytes, &file->array, problem))
		return false;
	file->data_offset = (size_t)bytes - file->array.bytes;
	file->array.data = NULL;
	return lseek(fd, (off_t)file->data_offset, SEEK_SET) >= 0 || qp_cannot_read(problem);
}

static bool start(struct qp_reading *reading, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;
	struct npy_file *file = reading->state = calloc(1, sizeof *file);
	const size_t elements = reading->models[0]->inputs->elements;

	if (!file)
		return qp_lacks_memory(problem);
	if (!read_header(records->fd, file, problem))
		return false;
	for (size_t m = 0; m < reading->model_count; m++) {
		const struct qplug_model_info *model = reading->models[m];

		if (model->input_count != 1)
			return qp_refuse(problem,
			                 "the plugin has %zu inputs, and an array fills one; "
			                 "give a .bin file with all of them in order",
			                 model->input_count);
		if (qplug_array_samples(&file->array, model->inputs, &records->expected, problem))
			return false;
		if (records->expected == 0)
			return qp_refuse(problem, "the array holds no samples");
		if (model->inputs->elements != elements)
			return qp_refuse(problem, "the plugins take arrays of different shapes");
	}
	records->record_bytes = elements * file->array.item_bytes;
	return file->array.kind == 'f' || qp_models_read_alike(reading, problem);
}

/* In that order each batch costs a read for each element. */
static bool is_in_fortran_order(const struct qp_reading *reading)
{
	return ((const struct npy_file *)reading->state)->array.fortran_order;
}

static bool read_fortran_order(struct qp_record_file *records, const struct npy_file *file,
                               struct qplug_error *problem)
{
	struct stat status;

	records->first += records->count;
	records->count = 0;

	uint64_t remaining = records->expected - records->first;
	size_t count = remaining < records->capacity ? (size_t)remaining : records->capacity;

	if (count == 0)
		return true;
	if (fstat(records->fd, &status))
		return qp_cannot_read(problem);
	/* Every sample reaches the end of such a file, so a cut one has none that is whole. */
	if (!qp_array_check_size((uint64_t)status.st_size - file->data_offset, records->expected,
	                         records->record_bytes, problem))
		return false;

	/* Some of the samples have a run of bytes for each element; all of them are one run. */
	size_t item_bytes = file->array.item_bytes;
	size_t runs = count == records->expected ? 1 : records->record_bytes / item_bytes;
	size_t run_bytes = count * records->record_bytes / runs;
	uint8_t *stored = malloc(runs * run_bytes);
	ssize_t bytes = (ssize_t)run_bytes;

	if (!stored)
		return qp_lacks_memory(problem);
	for (size_t run = 0; run < runs && bytes == (ssize_t)run_bytes; run++)
		bytes = pread(records->fd, stored + run * run_bytes, run_bytes,
		              (off_t)(file->data_offset +
		                      (run * records->expected + records->first) * item_bytes));
	if (bytes == (ssize_t)run_bytes) {
		qp_array_transpose(&file->array, records->expected, records->record_bytes, stored,
		                   count, records->buffer);
		records->count = count;
	}
	free(stored);
	return records->count > 0 ||
	       (bytes < 0 ? qp_cannot_read(problem) : qp_refuse(problem, QP_CUT_ARRAY));
}

static bool read_samples(struct qp_reading *reading, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;

	if (is_in_fortran_order(reading))
		return read_fortran_order(records, reading->state, problem);
	if (!qp_records_read(records, problem))
		return false;
	if (records->first == records->expected)
		return records->filled_bytes == 0 || qp_refuse(problem, QP_LONG_ARRAY);
	return !records->ended || qp_refuse(problem,
	                                    "the array is cut short after %" PRIu64
	                                    " of its %" PRIu64 " samples; save it again",
	                                    records->first, records->expected);
}

static bool convert(const struct qp_conversion *conversion)
{
	const struct npy_file *file = conversion->reading->state;

	for (size_t m = 0; m < conversion->reading->model_count; m++)
		if (!qp_array_convert(&file->array, conversion->record,
		                      conversion->models[m]->inputs, conversion->inputs[m][0].data,
		                      conversion->note, conversion->problem))
			return false;
	return true;
}

const struct qp_medium qp_medium_arrays = {
	.plural = "arrays",
	.match = match,
	.overrides_name = true,
	.is_named = is_named,
	.start = start,
	.read = read_samples,
	.release = free,
	.wants_long_batches = is_in_fortran_order,
	.misfit = qp_misfit_for_tensors,
	.convert = convert,
};
