#include "loader/source/source.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const struct qplug_model_info *info_of(struct qplug_model *const *models, size_t model_count,
                                              size_t m, struct qp_twin *room)
{
	return model_count == 2 ? qp_twin_borrow(models, (int)m, room)
	                        : qplug_model_info(models[m]);
}

static enum qplug_status check_frames(const struct qplug_source_options *options,
                                      struct qplug_model *const *models, size_t model_count,
                                      struct qplug_error *error)
{
	const uint64_t width = options->frame_width, height = options->frame_height;

	if (!width)
		return QPLUG_OK;
	if (!height || width > QPLUG_MAX_PICTURE_SIDE || height > QPLUG_MAX_PICTURE_SIDE ||
	    width * height > QPLUG_MAX_PICTURE_PIXELS ||
	    (options->frame_channels != 1 && options->frame_channels != 3))
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "frames have 1 or 3 channels, and a size within a picture's limits");
	for (size_t m = 0; m < model_count; m++)
		if (!info_of(models, model_count, m, &(struct qp_twin){ 0 })->picture)
			return QP_FAIL(error, QPLUG_ERROR_ARGUMENT,
			               qplug_file_name(qplug_model_file(models[m])), "%s",
			               qplug_model_info(models[m])->no_picture);
	return QPLUG_OK;
}

static void add_model(struct qplug_source *source, struct qplug_model *model,
                      const struct qplug_model_info *info)
{
	const size_t m = source->reading.model_count++;

	source->models[m] = model;
	source->reading.models[m] = info;
	source->batch.inputs[m] = source->inputs[m].list;
	for (size_t i = 0; i < info->input_count; i++)
		source->tensor_bytes += info->inputs[i].bytes;
	for (size_t i = 0; i < info->output_count; i++)
		source->tensor_bytes += info->outputs[i].bytes;
}

enum qplug_status qp_source_open(const struct qplug_source_options *options,
                                 struct qplug_model *const *models, size_t model_count,
                                 struct qplug_source **result, struct qplug_error *error)
{
	enum qplug_status status = check_frames(options, models, model_count, error);

	*result = NULL;
	if (status)
		return status;

	struct qplug_source *source = calloc(1, sizeof *source);

	if (!source)
		return QP_NO_MEMORY(error, NULL);
	source->stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (source->stop_event < 0) {
		free(source);
		return QP_FAIL(error, QPLUG_ERROR_SYSTEM, NULL, "cannot wait for input: %m");
	}
	source->options = *options;
	source->threads.count = qp_threads_count(options->threads);
	source->reading.options = &source->options;
	source->reading.records.fd = -1;
	source->batch.samples = source->samples;
	source->batch.stats = &source->stats;
	for (size_t m = 0; m < model_count; m++)
		add_model(source, models[m], info_of(models, model_count, m, &source->twin));
	source->files.options = &source->options;
	source->files.model = source->reading.models[0];
	source->files.raw_sample_bytes = qp_raw_sample_bytes(&source->reading);
	*result = source;
	return QPLUG_OK;
}

enum qplug_status qplug_source_open(const struct qplug_source_options *options,
                                    struct qplug_model *const *models, size_t model_count,
                                    struct qplug_source **source, struct qplug_error *error)
{
	*source = NULL;
	if (!options || model_count < 1 || model_count > QPLUG_SOURCE_MAX_MODELS)
		return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, NULL,
		               "a source needs options, and from 1 to %d models",
		               QPLUG_SOURCE_MAX_MODELS);
	return qp_source_open(options, models, model_count, source, error);
}

void qplug_source_close(struct qplug_source *source)
{
	if (!source)
		return;
	qp_source_release(source);
	qp_threads_free(&source->threads);
	for (size_t m = 0; m < QPLUG_SOURCE_MAX_MODELS; m++)
		free(source->inputs[m].storage);
	close(source->stop_event);
	free(source);
}

enum qplug_status qp_source_finish(struct qplug_source *source, struct qplug_error *error)
{
	const struct qplug_source_stats *stats = &source->stats;

	if (source->failure.status)
		return qp_pass_on(&source->failure, NULL, error);
	if (!source->ended && stats->dropped > 1 && (stats->samples || !source->misfit_told))
		qp_log(&source->options.log,
		       "%" PRIu64 " bad inputs were left out, and %" PRIu64 " samples were read",
		       stats->dropped, stats->samples);
	source->ended = true;
	return QPLUG_OK;
}

enum qplug_status qplug_source_read(struct qplug_source *source, const struct qplug_batch **batch,
                                    struct qplug_error *error)
{
	*batch = &source->batch;
	while (qp_source_gather(source))
		if (qp_source_prepare(source, source->models))
			return QPLUG_OK;
	*batch = NULL;
	return qp_source_finish(source, error);
}

void qplug_source_stop(struct qplug_source *source)
{
	const int saved_errno = errno;

	source->stopped = true;
	eventfd_write(source->stop_event, 1);
	errno = saved_errno;
}

const struct qplug_source_stats *qplug_source_stats(const struct qplug_source *source)
{
	return &source->stats;
}
