#include <qplug/stream.h>

#include <stdalign.h>
#include <stdlib.h>

#include "loader/base/error.h"
#include "loader/model/run.h"

struct qplug_stream {
	struct qplug_model *model;
	alignas(QPLUG_ABI_BINDING_ALIGNMENT) char state[];
};

enum qplug_status qplug_stream_open(struct qplug_model *model, struct qplug_stream **stream,
                                    struct qplug_error *error)
{
	struct qplug_stream *opened =
		aligned_alloc(alignof(struct qplug_stream),
	                      sizeof(*opened) + qp_aligned(model->info->state_bytes));
	enum qplug_status status;

	*stream = NULL;
	if (!opened)
		return QP_NO_MEMORY(error, model->library->file->name);
	opened->model = qp_model_hold(model);
	status = qplug_stream_reset(opened, error);
	if (status)
		qplug_stream_close(opened);
	else
		*stream = opened;
	return status;
}

void qplug_stream_close(struct qplug_stream *stream)
{
	if (stream)
		qplug_model_close(stream->model);
	free(stream);
}

struct qplug_model *qplug_stream_model(const struct qplug_stream *stream)
{
	return stream->model;
}

enum qplug_status qplug_stream_reset(struct qplug_stream *stream, struct qplug_error *error)
{
	return qp_model_reset(stream->model, stream->state, error);
}

enum qplug_status qplug_stream_run(struct qplug_stream *stream, const struct qplug_io *io,
                                   struct qplug_error *error)
{
	return qp_model_run(stream->model, stream->state, io, error);
}

enum qplug_status qplug_stream_trace(struct qplug_stream *stream, const struct qplug_io *io,
                                     qplug_observer observer, void *context,
                                     struct qplug_error *error)
{
	return qp_model_trace(stream->model, stream->state, io, observer, context, error);
}
