/*
 * A stream is one run of samples through a model, such as one microphone's or one file's. It owns
 * the state that the model carries from each sample to the next. A model without state has streams
 * too, so a host needs only one way to run both kinds.
 *
 * Any number of streams may run on one model at once. A stream may move between threads, but takes
 * one call at a time.
 */
#ifndef QPLUG_STREAM_H
#define QPLUG_STREAM_H

#include <qplug/model.h>

QPLUG_BEGIN

struct qplug_stream;

/* Starts from the model's initial state. The model stays loaded until all its streams close. */
enum qplug_status qplug_stream_open(struct qplug_model *model, struct qplug_stream **stream,
                                    struct qplug_error *error);
void qplug_stream_close(struct qplug_stream *stream);

struct qplug_model *qplug_stream_model(const struct qplug_stream *stream);

/* Goes back to the initial state. */
enum qplug_status qplug_stream_reset(struct qplug_stream *stream, struct qplug_error *error);

/*
 * As qplug_model_run(), with the samples in order. How they are cut into calls does not change the
 * results. A wrong call leaves the state as it was; after QPLUG_ERROR_FAILED, reset the stream.
 */
enum qplug_status qplug_stream_run(struct qplug_stream *stream, const struct qplug_io *io,
                                   struct qplug_error *error);

/* As qplug_model_trace(). With state, the sample runs to its end even if the observer stops. */
enum qplug_status qplug_stream_trace(struct qplug_stream *stream, const struct qplug_io *io,
                                     qplug_observer observer, void *context,
                                     struct qplug_error *error);

QPLUG_END

#endif
