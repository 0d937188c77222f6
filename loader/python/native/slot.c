#include "loader/python/native/native.h"

#define SLOT_CAPSULE "qplug.slot"
#define STREAM_CAPSULE "qplug.slot_stream"

/* What is called: one of the two. */
struct callee {
	struct qplug_slot *slot;
	struct qplug_slot_stream *stream;
	struct qplug_listener *listener; /* that stream's, or NULL */
};

static int to_slot(PyObject *capsule, void *slot)
{
	return qp_from_capsule(capsule, SLOT_CAPSULE, slot);
}

static int to_stream(PyObject *capsule, void *stream)
{
	return qp_from_capsule(capsule, STREAM_CAPSULE, stream);
}

static int to_callee(PyObject *capsule, void *result)
{
	struct callee *callee = result;

	*callee = (struct callee){ 0 };
	return PyCapsule_IsValid(capsule, STREAM_CAPSULE)
	               ? to_stream(capsule, (void *)&callee->stream)
	               : to_slot(capsule, (void *)&callee->slot);
}

/* None stands for a shadow, and a number for a percentage. */
static int to_share(PyObject *percent, void *result)
{
	struct qplug_share *share = result;

	share->shadow = percent == Py_None;
	share->percent = share->shadow ? 0 : PyFloat_AsDouble(percent);
	return !PyErr_Occurred();
}

static void close_slot(PyObject *capsule)
{
	qplug_slot_close(PyCapsule_GetPointer(capsule, SLOT_CAPSULE));
}

/* Returns the slot, the inputs of its first version, and whether that has state. */
QP_FUNCTION(slot_open)
{
	struct qplug_slot_options options = { 0 };
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_file *file;
	struct qplug_slot *slot;
	int pixels, any_outputs, streams;

	if (!PyArg_ParseTuple(arguments, "O&O&pppO&", qp_to_file, &file, qp_to_options,
	                      &options.load, &pixels, &any_outputs, &streams, qp_to_threshold,
	                      &options.threshold))
		return NULL;
	options.pixels = pixels;
	options.any_outputs = any_outputs;
	options.streams = streams;
	QP_WITHOUT_GIL(status, qplug_slot_open(file, &options, &slot, &error));
	if (status)
		return qp_raise(&error);

	struct qplug_model *model = qplug_slot_model(slot, QPLUG_INCUMBENT);
	const struct qplug_model_info *info = qplug_model_info(model);
	PyObject *inputs = qp_list(info->input_count, qp_tensor_fields, info->inputs);
	PyObject *has_state = PyBool_FromLong(info->state_bytes > 0);
	qplug_model_close(model);
	return Py_BuildValue("NNN", PyCapsule_New(slot, SLOT_CAPSULE, close_slot), inputs,
	                     has_state);
}

/* The context is the slot's capsule, since the slot must close last. */
static void close_stream(PyObject *capsule)
{
	qplug_slot_stream_close(PyCapsule_GetPointer(capsule, STREAM_CAPSULE));
	Py_DecRef(PyCapsule_GetContext(capsule));
}

QP_FUNCTION(slot_stream_open)
{
	struct qplug_slot_stream *stream;
	struct qplug_error error;
	struct qplug_slot *slot;
	Py_ssize_t key_bytes;
	PyObject *owner;
	const char *key;

	if (!PyArg_ParseTuple(arguments, "Oz#", &owner, &key, &key_bytes) ||
	    !to_slot(owner, (void *)&slot))
		return NULL;
	if (qplug_slot_stream_open(slot, key, key_bytes, &stream, &error))
		return qp_raise(&error);

	PyObject *capsule = PyCapsule_New(stream, STREAM_CAPSULE, close_stream);
	if (capsule)
		PyCapsule_SetContext(capsule, Py_NewRef(owner));
	else
		qplug_slot_stream_close(stream);
	return capsule;
}

QP_FUNCTION(slot_stream_reset)
{
	struct qplug_slot_stream *stream;

	if (!PyArg_ParseTuple(arguments, "O&", to_stream, &stream))
		return NULL;
	qplug_slot_stream_reset(stream);
	Py_RETURN_NONE;
}

static PyObject *output_fields(const void *context, size_t index)
{
	const struct qplug_answer *answer = context;
	const struct qplug_model_info *info = qplug_model_info(answer->model);

	return Py_BuildValue("NN", qp_tensor_fields(info->outputs, index),
	                     PyByteArray_FromStringAndSize(answer->outputs[index].data,
	                                                   info->outputs[index].bytes));
}

static PyObject *answer_fields(const struct qplug_answer *answer, const struct qplug_pixels *pixels,
                               struct qplug_threshold threshold)
{
	if (!answer->version)
		Py_RETURN_NONE;

	const struct qplug_model_info *info = qplug_model_info(answer->model);
	struct qplug_score best;
	struct qplug_findings findings = { &best, 1, .threshold = threshold };

	qplug_decode(info, answer->outputs, qplug_main_output(info), &findings);
	return Py_BuildValue(
		"KsNNN", (unsigned long long)answer->version, answer->sha256,
		qp_list(info->output_count, output_fields, answer),
		findings.count ? qp_score_fields(&best, 0) : Py_NewRef(Py_None),
		qp_boxes(info, answer->outputs,
	                 (struct qplug_findings){ .threshold = threshold,
	                                          .width = pixels ? pixels->width : 0,
	                                          .height = pixels ? pixels->height : 0 }));
}

static PyObject *call(struct callee callee, struct qplug_request request, const char *key,
                      Py_ssize_t key_bytes, struct qplug_threshold threshold)
{
	struct qplug_error error;
	struct qplug_reply reply;
	enum qplug_status status;

	request.key = key;
	request.key_bytes = key_bytes;
	QP_WITHOUT_GIL(status,
	               callee.stream
	                       ? qplug_slot_stream_call(callee.stream, &request, &reply, &error)
	                       : qplug_slot_call(callee.slot, &request, &reply, &error));
	if (status)
		return qp_raise(&error);

	const bool event = callee.listener &&
	                   qplug_listen(callee.listener, qplug_model_info(reply.answer.model),
	                                reply.answer.outputs);
	PyObject *result =
		Py_BuildValue("NNNNNN", answer_fields(&reply.answer, request.pixels, threshold),
	                      answer_fields(&reply.shadow, request.pixels, threshold),
	                      PyBool_FromLong(reply.from_candidate), PyBool_FromLong(reply.agreed),
	                      PyBool_FromLong(reply.withdrew), PyBool_FromLong(event));
	qplug_reply_release(&reply);
	return result;
}

QP_FUNCTION(slot_run)
{
	struct qplug_threshold threshold;
	struct qp_arrays inputs;
	struct callee callee;
	Py_ssize_t key_bytes;
	PyObject *arrays;
	const char *key;

	if (!PyArg_ParseTuple(arguments, "O&Oz#O&|O&", to_callee, &callee, &arrays, &key,
	                      &key_bytes, qp_to_threshold, &threshold, qp_to_listener,
	                      &callee.listener) ||
	    !qp_arrays_hold(&inputs, arrays, false))
		return NULL;

	const struct qplug_request request = { .inputs = inputs.buffers,
		                               .input_count = inputs.count };
	PyObject *result = call(callee, request, key, key_bytes, threshold);
	qp_arrays_release(&inputs);
	return result;
}

QP_FUNCTION(slot_run_pixels)
{
	struct qplug_threshold threshold;
	struct qplug_pixels pixels;
	struct callee callee;
	Py_ssize_t key_bytes;
	PyObject *array;
	const char *key;
	Py_buffer view;

	if (!PyArg_ParseTuple(arguments, "O&Oz#O&", to_callee, &callee, &array, &key, &key_bytes,
	                      qp_to_threshold, &threshold) ||
	    !qp_pixels_hold(array, &view, &pixels))
		return NULL;

	PyObject *result = call(callee, (struct qplug_request){ .pixels = &pixels }, key, key_bytes,
	                        threshold);
	PyBuffer_Release(&view);
	return result;
}

QP_FUNCTION(slot_swap)
{
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_slot *slot;
	struct qplug_file *file;

	if (!PyArg_ParseTuple(arguments, "O&O&", to_slot, &slot, qp_to_file, &file))
		return NULL;
	QP_WITHOUT_GIL(status, qplug_slot_swap(slot, file, &error));
	return qp_none_or_raise(status, &error);
}

/* With no file, changes the share of the candidate that is there. */
QP_FUNCTION(slot_stage)
{
	struct qplug_file *file = NULL;
	struct qplug_share share;
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_slot *slot;

	if (!PyArg_ParseTuple(arguments, "O&O&|O&", to_slot, &slot, to_share, &share, qp_to_file,
	                      &file))
		return NULL;
	QP_WITHOUT_GIL(status, file ? qplug_slot_stage(slot, file, share, &error)
	                            : qplug_slot_share(slot, share, &error));
	return qp_none_or_raise(status, &error);
}

static PyObject *change_roles(PyObject *arguments,
                              enum qplug_status (*change)(struct qplug_slot *,
                                                          struct qplug_error *))
{
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_slot *slot;

	if (!PyArg_ParseTuple(arguments, "O&", to_slot, &slot))
		return NULL;
	QP_WITHOUT_GIL(status, change(slot, &error));
	return qp_none_or_raise(status, &error);
}

QP_FUNCTION(slot_promote)
{
	return change_roles(arguments, qplug_slot_promote);
}

QP_FUNCTION(slot_withdraw)
{
	return change_roles(arguments, qplug_slot_withdraw);
}

QP_FUNCTION(slot_rollback)
{
	return change_roles(arguments, qplug_slot_rollback);
}

static PyObject *stats_fields(struct qplug_slot *slot, enum qplug_role role)
{
	struct qplug_version_stats stats;

	if (!qplug_slot_stats(slot, role, &stats))
		Py_RETURN_NONE;
	return Py_BuildValue("NsNNNNNNNN", PyLong_FromUnsignedLongLong(stats.version), stats.sha256,
	                     PyLong_FromUnsignedLongLong(stats.calls),
	                     PyLong_FromUnsignedLongLong(stats.errors),
	                     PyLong_FromUnsignedLongLong(stats.shadow_calls),
	                     PyLong_FromUnsignedLongLong(stats.agreements),
	                     PyLong_FromUnsignedLongLong(stats.p50_ns),
	                     PyLong_FromUnsignedLongLong(stats.p90_ns),
	                     PyLong_FromUnsignedLongLong(stats.p99_ns),
	                     qp_str(stats.errors ? stats.last_error.message : NULL));
}

QP_FUNCTION(slot_stats)
{
	struct qplug_slot *slot;

	if (!PyArg_ParseTuple(arguments, "O&", to_slot, &slot))
		return NULL;
	return Py_BuildValue("{sNsNsNsN}", "incumbent", stats_fields(slot, QPLUG_INCUMBENT),
	                     "candidate", stats_fields(slot, QPLUG_CANDIDATE), "previous",
	                     stats_fields(slot, QPLUG_PREVIOUS), "withdrawn",
	                     stats_fields(slot, QPLUG_WITHDRAWN));
}

PyMethodDef qp_slot_functions[] = {
	{ "slot_open", slot_open, METH_VARARGS, NULL },
	{ "slot_run", slot_run, METH_VARARGS, NULL },
	{ "slot_run_pixels", slot_run_pixels, METH_VARARGS, NULL },
	{ "slot_swap", slot_swap, METH_VARARGS, NULL },
	{ "slot_stage", slot_stage, METH_VARARGS, NULL },
	{ "slot_promote", slot_promote, METH_VARARGS, NULL },
	{ "slot_withdraw", slot_withdraw, METH_VARARGS, NULL },
	{ "slot_rollback", slot_rollback, METH_VARARGS, NULL },
	{ "slot_stats", slot_stats, METH_VARARGS, NULL },
	{ "slot_stream_open", slot_stream_open, METH_VARARGS, NULL },
	{ "slot_stream_reset", slot_stream_reset, METH_VARARGS, NULL },
	{ 0 },
};
