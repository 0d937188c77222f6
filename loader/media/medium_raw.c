/* The two media that have no header: raw tensors, and raw video frames. */
#include "loader/media/medium.h"
#include "loader/media/suffix.h"

#include <inttypes.h>

size_t qp_raw_sample_bytes(const struct qp_reading *reading)
{
	const struct qplug_source_options *options = reading->options;
	size_t bytes = 0;

	if (options->frame_width)
		return (size_t)options->frame_width * options->frame_height *
		       options->frame_channels;
	for (size_t i = 0; i < reading->models[0]->input_count; i++)
		bytes += reading->models[0]->inputs[i].bytes;
	return bytes;
}

struct qplug_pixels qp_frame_pixels(const struct qplug_source_options *options, const void *frame)
{
	return (struct qplug_pixels){ .data = frame,
		                      .width = options->frame_width,
		                      .height = options->frame_height,
		                      .channels = options->frame_channels };
}

const char *qp_misfit_for_tensors(const struct qplug_model_info *version,
                                  const struct qplug_model_info *first)
{
	if (version == first ||
	    !qplug_inputs_match(version->name, version, first->name, first, NULL))
		return NULL;
	return "the plugin was swapped for one that reads tensors differently";
}

const char *qp_misfit_for_pixels(const struct qplug_model_info *version,
                                 const struct qplug_model_info *first)
{
	(void)first;
	return version->picture ? NULL : version->no_picture;
}

bool qp_models_read_alike(const struct qp_reading *reading, struct qplug_error *problem)
{
	for (size_t m = 1; m < reading->model_count; m++)
		if (qp_misfit_for_tensors(reading->models[m], reading->models[0]))
			return qp_refuse(problem,
			                 "the plugins read raw values differently; give "
			                 "pictures, --pixels frames or float32 .npy files");
	return true;
}

static bool is_named(const char *path)
{
	return qp_has_suffix(path, ".bin");
}

static bool start(struct qp_reading *reading, struct qplug_error *problem)
{
	reading->records.record_bytes = qp_raw_sample_bytes(reading);
	reading->records.expected = QP_RECORDS_UNTIL_END;
	return reading->options->frame_width || qp_models_read_alike(reading, problem);
}

static bool read_samples(struct qp_reading *reading, struct qplug_error *problem)
{
	struct qp_record_file *records = &reading->records;

	if (!qp_records_read(records, problem))
		return false;
	if (!records->ended || records->count > 0)
		return true;
	if (records->filled_bytes == 0)
		return records->first > 0 || qp_refuse(problem, "it is empty");
	if (records->first == 0)
		return qp_refuse(problem, "it is %zu bytes, expected %zu for each sample",
		                 records->filled_bytes, records->record_bytes);
	return qp_refuse(problem,
	                 "it ends inside a sample: after %" PRIu64
	                 " whole, %zu bytes of %zu are left",
	                 records->first, records->filled_bytes, records->record_bytes);
}

static bool convert_tensors(const struct qp_conversion *conversion)
{
	for (size_t m = 0; m < conversion->reading->model_count; m++) {
		const uint8_t *next = conversion->record;

		for (size_t i = 0; i < conversion->models[m]->input_count; i++) {
			const struct qplug_buffer *input = &conversion->inputs[m][i];

			memcpy(input->data, next, input->bytes);
			next += input->bytes;
		}
	}
	return true;
}

static bool convert_frame(const struct qp_conversion *conversion)
{
	const struct qplug_pixels pixels =
		qp_frame_pixels(conversion->reading->options, conversion->record);

	for (size_t m = 0; m < conversion->reading->model_count; m++)
		if (qplug_picture_prepare(conversion->models[m], &pixels,
		                          conversion->inputs[m][0].data, conversion->problem))
			return false;
	return true;
}

const struct qp_medium qp_medium_tensors = {
	.plural = "raw samples",
	.is_named = is_named,
	.start = start,
	.read = read_samples,
	.misfit = qp_misfit_for_tensors,
	.convert = convert_tensors,
	.only_copies = true,
	.is_tensors = true,
};

const struct qp_medium qp_medium_frames = {
	.plural = "frames",
	.is_named = is_named,
	.start = start,
	.read = read_samples,
	.misfit = qp_misfit_for_pixels,
	.convert = convert_frame,
};
