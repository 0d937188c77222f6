/* A table of readings. A record is a window: its first row's time, and then its rows as floats. */
#include "loader/media/arrays/array.h"
#include "loader/media/medium.h"
#include "loader/media/sliding.h"
#include "loader/media/suffix.h"
#include "loader/media/tables/rows.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum {
	/* How much of a pipe is looked at to tell text from raw samples. */
	MIN_TEXT_BYTES = 32,
	MAX_TEXT_BYTES = 4096
};

struct table_file {
	struct qp_rows rows;
	struct qp_sliding readings, times;
	float *row;
	struct qplug_array window;  /* without its data */
	struct qplug_error failure; /* told after the windows that came before it */
};

static bool is_named(const char *path)
{
	return qp_has_suffix(path, ".csv") || qp_has_suffix(path, ".tsv");
}

static bool is_clutter(const struct qplug_model_info *model)
{
	return model->picture || model->sound;
}

/* A slow signal may stay among the printable bytes, but cannot reach a line feed from there. */
static bool looks_like_table(const uint8_t *bytes, size_t count)
{
	size_t digits = 0, ends = 0, wide = 0;
	const bool is_utf16 =
		memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0;

	for (size_t i = 0; i < count; i++) {
		const bool is_end = bytes[i] == '\n' || bytes[i] == '\r';

		if (bytes[i] < ' ' && !is_end && bytes[i] != '\t' && (bytes[i] || !is_utf16))
			return false;
		digits += bytes[i] >= '0' && bytes[i] <= '9';
		wide += bytes[i] >= 0x80;
		ends += is_end;
	}
	return ends > 0 && digits > 0 && wide <= count / 8;
}

/* Waits for no more than one raw sample. */
static bool claims_stream(struct qp_reading *reading)
{
	struct qp_record_file *records = &reading->records;
	struct qplug_error problem;

	if (reading->options->hop || reading->options->standardize)
		return true;
	return !is_clutter(reading->models[0]) &&
	       qp_records_look_ahead(records, MIN(qp_raw_sample_bytes(reading), MAX_TEXT_BYTES),
	                             &problem) &&
	       records->ahead_bytes >= MIN_TEXT_BYTES &&
	       looks_like_table(records->ahead, MIN(records->ahead_bytes, MAX_TEXT_BYTES));
}

/* The channels of an input of rows and channels, give or take axes of length 1; or 0. */
static size_t count_columns(const struct qplug_model_info *model)
{
	const struct qplug_tensor *input = model->inputs;
	size_t axes = 0, last = 1;

	for (uint32_t i = 0; i < input->rank; i++) {
		axes += input->shape[i] > 1;
		last = input->shape[i] > 1 ? input->shape[i] : last;
	}
	if (model->input_count != 1 || axes > 2)
		return 0;
	return axes == 1 ? input->shape[input->rank - 1] : last;
}

static bool check_models(const struct qp_reading *reading, const struct qplug_array *window,
                         struct qplug_error *problem)
{
	for (size_t m = 0; m < reading->model_count; m++) {
		const struct qplug_model_info *model = reading->models[m];
		uint64_t samples;

		if (count_columns(model) == 0)
			return qp_refuse(problem,
			                 "a table fills one input of rows and channels, and %s "
			                 "takes something else; give a .npy or .bin file",
			                 model->name);
		if (count_columns(model) != window->shape[1] ||
		    model->inputs->elements != reading->models[0]->inputs->elements)
			return qp_refuse(problem, "the plugins take windows of different shapes");
		if (model->state_bytes && reading->options->hop &&
		    reading->options->hop != window->shape[0])
			return qp_refuse(
				problem,
				"%s has state, and must see each row once; leave out --hop",
				model->name);
		if (qplug_array_samples(window, model->inputs, &samples, problem))
			return false;
	}
	return true;
}

static bool start(struct qp_reading *reading, struct qplug_error *problem)
{
	const size_t columns = MAX(count_columns(reading->models[0]), 1);
	const size_t rows = reading->models[0]->inputs->elements / columns;
	const size_t hop = reading->options->hop ? reading->options->hop : rows;
	struct table_file *file = reading->state = calloc(1, sizeof *file);

	if (!file)
		return qp_lacks_memory(problem);
	file->rows = (struct qp_rows){ .lines.file = &reading->records, .columns = columns };
	file->window = (struct qplug_array){
		.kind = 'f', .item_bytes = sizeof(float), .rank = 2, .shape = { rows, columns }
	};
	if (!check_models(reading, &file->window, problem))
		return false;
	if (reading->options->standardize && rows < 2)
		return qp_refuse(problem,
		                 "--standardize needs a window of several rows, and %s takes one "
		                 "row at a time",
		                 reading->models[0]->name);
	reading->records.expected = QP_RECORDS_UNTIL_END;
	reading->records.record_bytes = sizeof(struct qp_row_time) + rows * columns * sizeof(float);
	file->row = calloc(columns, sizeof *file->row);
	return (file->row && qp_sliding_open(&file->readings, columns * sizeof(float), rows, hop) &&
	        qp_sliding_open(&file->times, sizeof(struct qp_row_time), rows, hop)) ||
	       qp_lacks_memory(problem);
}

static void release(void *state)
{
	struct table_file *file = state;

	qp_rows_free(&file->rows);
	free(file->readings.data);
	free(file->times.data);
	free(file->row);
	free(file);
}

static double reading_at(const struct qp_sliding *window, size_t row, size_t column)
{
	float value;

	memcpy(&value, window->data + row * window->row_bytes + column * sizeof value,
	       sizeof value);
	return value;
}

/* The deviation is the population's. A column that does not change becomes zeros. */
static void standardize(const struct qp_sliding *window, size_t column, uint8_t *result)
{
	double mean = 0, variance = 0;

	for (size_t row = 0; row < window->rows; row++)
		mean += reading_at(window, row, column);
	mean /= (double)window->rows;
	for (size_t row = 0; row < window->rows; row++) {
		const double distance = reading_at(window, row, column) - mean;

		variance += distance * distance;
	}

	const double deviation = sqrt(variance / (double)window->rows);

	for (size_t row = 0; row < window->rows; row++) {
		const double distance = reading_at(window, row, column) - mean;
		const float value = deviation > 0 ? (float)(distance / deviation) : 0;

		memcpy(result + row * window->row_bytes + column * sizeof value, &value,
		       sizeof value);
	}
}

static void add_record(struct qp_reading *reading, const struct table_file *file)
{
	struct qp_record_file *records = &reading->records;
	uint8_t *record = records->buffer + records->count++ * records->record_bytes;
	uint8_t *readings = mempcpy(record, file->times.data, sizeof(struct qp_row_time));

	if (!reading->options->standardize)
		memcpy(readings, file->readings.data,
		       file->readings.rows * file->readings.row_bytes);
	for (size_t i = 0; reading->options->standardize && i < file->rows.columns; i++)
		standardize(&file->readings, i, readings);
}

static bool read_windows(struct qp_reading *reading, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;
	struct table_file *file = reading->state;
	enum qp_progress progress = QP_GOT_ONE;
	struct qp_row_time time = { 0 };

	records->first += records->count;
	records->count = 0;
	while (records->count < records->capacity && !file->failure.status &&
	       (progress = qp_rows_next(&file->rows, records->count == 0, file->row, &time,
	                                &file->failure)) == QP_GOT_ONE) {
		qp_sliding_add(&file->times, &time);
		if (qp_sliding_add(&file->readings, file->row) &&
		    qp_pace_check(&file->rows.pace, &file->failure))
			add_record(reading, file);
	}
	if (progress == QP_ENDED && !records->stopped && file->rows.count < file->readings.rows)
		return qp_refuse(problem,
		                 "it has %" PRIu64
		                 " rows of readings, and the model takes %zu at a time",
		                 file->rows.count, file->readings.rows);
	if (records->count > 0 || !file->failure.status)
		return true;
	*problem = file->failure;
	return false;
}

static void describe(const uint8_t *record, struct qplug_sample *sample)
{
	const char *text = (const char *)record + offsetof(struct qp_row_time, text);
	struct qp_row_time time;

	memcpy(&time, record, sizeof time);
	sample->timed = time.is_known;
	sample->time = time.value;
	sample->time_text = *text ? text : NULL;
}

static bool convert(const struct qp_conversion *conversion)
{
	const struct table_file *file = conversion->reading->state;

	for (size_t m = 0; m < conversion->reading->model_count; m++)
		if (!qp_array_convert(&file->window,
		                      conversion->record + sizeof(struct qp_row_time),
		                      conversion->models[m]->inputs, conversion->inputs[m][0].data,
		                      conversion->note, conversion->problem))
			return false;
	if (file->rows.passed_numbers && !conversion->note->status)
		qp_refuse(conversion->note, "the first row counts from 0, and was taken for a "
		                            "header; if it holds readings, put names above it");
	if (file->rows.axes_run_backwards && !conversion->note->status)
		qp_refuse(conversion->note,
		          "the header's axes are not in the order x, y, z; columns are read by "
		          "place, so check that this is the model's order");
	return true;
}

const struct qp_medium qp_medium_tables = {
	.plural = "tables",
	.is_named = is_named,
	.is_clutter = is_clutter,
	.claims_stream = claims_stream,
	.start = start,
	.read = read_windows,
	.describe = describe,
	.release = release,
	.misfit = qp_misfit_for_tensors,
	.convert = convert,
};
