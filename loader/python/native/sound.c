/* Front ends and listeners. Calls on one must not overlap, so those keep the GIL. */
#include "loader/python/native/native.h"

#define FRONT_END_CAPSULE "qplug.front_end"
#define LISTENER_CAPSULE "qplug.listener"

static int to_front_end(PyObject *capsule, void *front_end)
{
	return qp_from_capsule(capsule, FRONT_END_CAPSULE, front_end);
}

int qp_to_listener(PyObject *capsule, void *listener)
{
	return qp_from_capsule(capsule, LISTENER_CAPSULE, listener);
}

static void close_front_end(PyObject *capsule)
{
	qplug_front_end_close(PyCapsule_GetPointer(capsule, FRONT_END_CAPSULE));
}

static void close_listener(PyObject *capsule)
{
	PyMem_Free(PyCapsule_GetPointer(capsule, LISTENER_CAPSULE));
}

QP_FUNCTION(front_end_open)
{
	struct qplug_front_end *front_end;
	struct qplug_model *model;
	struct qplug_error error;
	unsigned hop;

	if (!PyArg_ParseTuple(arguments, "O&I", qp_to_model, &model, &hop))
		return NULL;
	if (qplug_front_end_open(qplug_model_info(model), hop, &front_end, &error))
		return qp_raise(&error);
	return PyCapsule_New(front_end, FRONT_END_CAPSULE, close_front_end);
}

/* Adds (input, time) to the list, or else clears that. */
static void add_sample(PyObject **list, const struct qplug_model *model, const void *input,
                       double time)
{
	qp_append(list, Py_BuildValue("y#d", input,
	                              (Py_ssize_t)qplug_model_info(model)->inputs->bytes, time));
}

/* The model is the one that the front end was opened for. */
QP_FUNCTION(front_end_feed)
{
	struct qplug_front_end *front_end;
	struct qplug_model *model;
	const void *input;
	Py_buffer view;
	int last;

	if (!PyArg_ParseTuple(arguments, "O&O&y*p", to_front_end, &front_end, qp_to_model, &model,
	                      &view, &last))
		return NULL;

	struct qplug_pcm pcm = { view.buf, view.len / sizeof *pcm.values };
	PyObject *list = PyList_New(0);

	while (list && (input = qplug_front_end_next(front_end, &pcm)))
		add_sample(&list, model, input, qplug_front_end_time(front_end));
	if (list && last && (input = qplug_front_end_pad(front_end)))
		add_sample(&list, model, input, qplug_front_end_time(front_end));
	PyBuffer_Release(&view);
	return list;
}

QP_FUNCTION(sound_read)
{
	struct qplug_error error, logged = { .status = QPLUG_ERROR_DAMAGED };
	const char *path;
	struct qplug_source_options options = { &path, 1, .log = { qp_keep_line, &logged } };
	const struct qplug_batch *batch = NULL;
	struct qplug_source *source;
	struct qplug_model *model;
	enum qplug_status status = QPLUG_OK;

	if (!PyArg_ParseTuple(arguments, "O&yI", qp_to_model, &model, &path, &options.hop))
		return NULL;
	if (qplug_source_open(&options, &model, 1, &source, &error))
		return qp_raise(&error);

	const size_t bytes = qplug_model_info(model)->inputs->bytes;
	PyObject *list = PyList_New(0);

	do {
		QP_WITHOUT_GIL(status, qplug_source_read(source, &batch, &error));
		for (size_t i = 0; list && !status && batch && i < batch->count; i++)
			add_sample(&list, model, (const char *)batch->inputs[0]->data + i * bytes,
			           batch->samples[i].time);
	} while (list && !status && batch);
	if (list && (status || qplug_source_stats(source)->dropped)) {
		Py_CLEAR(list);
		qp_raise(status ? &error : &logged);
	}
	qplug_source_close(source);
	return list;
}

QP_FUNCTION(listener_open)
{
	struct qplug_threshold threshold;

	if (!PyArg_ParseTuple(arguments, "O&", qp_to_threshold, &threshold))
		return NULL;

	struct qplug_listener *listener = PyMem_Calloc(1, sizeof *listener);

	if (!listener)
		return PyErr_NoMemory();
	listener->threshold = threshold;
	return PyCapsule_New(listener, LISTENER_CAPSULE, close_listener);
}

/* Gives (index, mean score) for each of several samples at which the word fires. */
QP_FUNCTION(listen_to)
{
	struct qplug_listener *listener;
	struct qplug_model *model;
	Py_buffer view;

	if (!PyArg_ParseTuple(arguments, "O&O&y*", qp_to_listener, &listener, qp_to_model, &model,
	                      &view))
		return NULL;

	const struct qplug_model_info *info = qplug_model_info(model);
	const size_t bytes = info->outputs->bytes;
	PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < view.len / bytes; i++)
		if (qplug_listen(listener, info,
		                 &(struct qplug_buffer){ (char *)view.buf + i * bytes, bytes }))
			qp_append(&list, Py_BuildValue("nd", (Py_ssize_t)i, listener->score));
	PyBuffer_Release(&view);
	return list;
}

PyMethodDef qp_sound_functions[] = {
	{ "front_end_open", front_end_open, METH_VARARGS, NULL },
	{ "front_end_feed", front_end_feed, METH_VARARGS, NULL },
	{ "sound_read", sound_read, METH_VARARGS, NULL },
	{ "listener_open", listener_open, METH_VARARGS, NULL },
	{ "listen", listen_to, METH_VARARGS, NULL },
	{ 0 },
};
