/* Models, and the values that go in and out of them. */
#include "loader/python/native/native.h"

#define MODEL_CAPSULE "qplug.model"
#define STREAM_CAPSULE "qplug.stream"

int qp_to_model(PyObject *capsule, void *model)
{
	return qp_from_capsule(capsule, MODEL_CAPSULE, model);
}

static void close_model(PyObject *capsule)
{
	qplug_model_close(PyCapsule_GetPointer(capsule, MODEL_CAPSULE));
}

static PyObject *dimension(const void *shape, size_t index)
{
	return PyLong_FromUnsignedLong(((const uint32_t *)shape)[index]);
}

PyObject *qp_tensor_fields(const void *tensors, size_t index)
{
	const struct qplug_tensor *tensor = (const struct qplug_tensor *)tensors + index;

	return Py_BuildValue("NsNdi", qp_str(tensor->name), qplug_type_name(tensor->type),
	                     qp_list(tensor->rank, dimension, tensor->shape), (double)tensor->scale,
	                     (int)tensor->zero_point);
}

PyObject *qp_score_fields(const void *scores, size_t index)
{
	const struct qplug_score *score = (const struct qplug_score *)scores + index;

	return Py_BuildValue("nNd", (Py_ssize_t)score->index, qp_str(score->label), score->score);
}

static PyObject *box_fields(const void *context, size_t index)
{
	const struct qplug_findings *findings = context;
	const struct qplug_score *found = &findings->scores[index];
	const struct qplug_box *box = &findings->boxes[index];

	return Py_BuildValue("nNd(dddd)", (Py_ssize_t)found->index, qp_str(found->label),
	                     found->score, box->x, box->y, box->width, box->height);
}

PyObject *qp_boxes(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                   struct qplug_findings wishes)
{
	struct qplug_score scores[QPLUG_MAX_BOXES];
	struct qplug_box boxes[QPLUG_MAX_BOXES];

	wishes.scores = scores;
	wishes.boxes = boxes;
	wishes.capacity = QPLUG_MAX_BOXES;
	if (info->outputs[qplug_main_output(info)].detector)
		qplug_decode(info, outputs, qplug_main_output(info), &wishes);
	return qp_list(wishes.count, box_fields, &wishes);
}

int qp_to_threshold(PyObject *score, void *result)
{
	struct qplug_threshold *threshold = result;

	threshold->set = score != Py_None;
	threshold->score = threshold->set ? PyFloat_AsDouble(score) : 0;
	if (!isfinite(threshold->score))
		PyErr_SetString(PyExc_ValueError, "the threshold is not a number");
	return !PyErr_Occurred();
}

static PyObject *kind(const void *tensors, size_t index)
{
	return qp_str(qplug_kind_traits(((const struct qplug_tensor *)tensors)[index].kind)->name);
}

static PyObject *label(const void *labels, size_t index)
{
	return qp_str(((const char *const *)labels)[index]);
}

QP_FUNCTION(model_load)
{
	struct qplug_options options = { 0 };
	struct qplug_model *model;
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_file *file;

	if (!PyArg_ParseTuple(arguments, "O&O&", qp_to_file, &file, qp_to_options, &options))
		return NULL;
	QP_WITHOUT_GIL(status, qplug_model_load(file, &options, &model, &error));
	return status ? qp_raise(&error) : PyCapsule_New(model, MODEL_CAPSULE, close_model);
}

QP_FUNCTION(model_info)
{
	struct qplug_model *model;

	if (!PyArg_ParseTuple(arguments, "O&", qp_to_model, &model))
		return NULL;

	const struct qplug_model_info *info = qplug_model_info(model);
	const struct qplug_tensor *answer = &info->outputs[qplug_main_output(info)];
	const struct qplug_tensor *named = answer->detector ? answer : info->outputs;

	return Py_BuildValue("NsNNNNnNnI", qp_str(info->name), qplug_model_isa(model),
	                     qp_list(info->input_count, qp_tensor_fields, info->inputs),
	                     qp_list(info->output_count, qp_tensor_fields, info->outputs),
	                     qp_list(named->label_count, label, named->labels),
	                     qp_list(info->output_count, kind, info->outputs),
	                     (Py_ssize_t)qplug_main_output(info),
	                     qp_str(info->sound ? info->sound->wake_word : NULL),
	                     (Py_ssize_t)info->state_bytes, (unsigned)info->warm_up_samples);
}

static int to_stream(PyObject *capsule, void *stream)
{
	return qp_from_capsule(capsule, STREAM_CAPSULE, stream);
}

static void close_stream(PyObject *capsule)
{
	qplug_stream_close(PyCapsule_GetPointer(capsule, STREAM_CAPSULE));
}

QP_FUNCTION(stream_open)
{
	struct qplug_stream *stream;
	struct qplug_model *model;
	struct qplug_error error;
	enum qplug_status status;

	if (!PyArg_ParseTuple(arguments, "O&", qp_to_model, &model))
		return NULL;
	QP_WITHOUT_GIL(status, qplug_stream_open(model, &stream, &error));
	return status ? qp_raise(&error) : PyCapsule_New(stream, STREAM_CAPSULE, close_stream);
}

QP_FUNCTION(stream_reset)
{
	struct qplug_stream *stream;
	struct qplug_error error;
	enum qplug_status status;

	if (!PyArg_ParseTuple(arguments, "O&", to_stream, &stream))
		return NULL;
	QP_WITHOUT_GIL(status, qplug_stream_reset(stream, &error));
	return qp_none_or_raise(status, &error);
}

/* Takes a model or a stream. */
QP_FUNCTION(model_run)
{
	PyObject *runner, *input_arrays, *output_arrays;
	struct qplug_stream *stream = NULL;
	struct qp_arrays inputs, outputs;
	struct qplug_model *model = NULL;
	struct qplug_error error;
	enum qplug_status status;

	if (!PyArg_ParseTuple(arguments, "OOO", &runner, &input_arrays, &output_arrays) ||
	    !(PyCapsule_IsValid(runner, STREAM_CAPSULE) ? to_stream(runner, (void *)&stream)
	                                                : qp_to_model(runner, (void *)&model)) ||
	    !qp_arrays_hold(&inputs, input_arrays, false))
		return NULL;
	if (!qp_arrays_hold(&outputs, output_arrays, true)) {
		qp_arrays_release(&inputs);
		return NULL;
	}

	const struct qplug_io io = qp_io(&inputs, &outputs);
	QP_WITHOUT_GIL(status, stream ? qplug_stream_run(stream, &io, &error)
	                              : qplug_model_run(model, &io, &error));
	qp_arrays_release(&inputs);
	qp_arrays_release(&outputs);
	return qp_none_or_raise(status, &error);
}

QP_FUNCTION(model_prepare)
{
	struct qplug_pixels pixels;
	struct qplug_model *model;
	struct qplug_error error;
	enum qplug_status status;
	Py_buffer picture, input;
	PyObject *array, *result = NULL;

	if (!PyArg_ParseTuple(arguments, "O&Ow*", qp_to_model, &model, &array, &input))
		return NULL;

	const struct qplug_model_info *info = qplug_model_info(model);
	if ((size_t)input.len != info->inputs[0].bytes) {
		PyErr_BadArgument();
	} else if (qp_pixels_hold(array, &picture, &pixels)) {
		QP_WITHOUT_GIL(status, qplug_picture_prepare(info, &pixels, input.buf, &error));
		PyBuffer_Release(&picture);
		result = qp_none_or_raise(status, &error);
	}
	PyBuffer_Release(&input);
	return result;
}

/* One sigmoid has two classes. */
static size_t room_for(Py_ssize_t count, const struct qplug_tensor *output)
{
	return Py_MIN((size_t)Py_MAX(count, 0), output->elements + 1);
}

QP_FUNCTION(model_top)
{
	struct qplug_model *model;
	PyObject *result = NULL;
	Py_buffer output;
	Py_ssize_t count;

	if (!PyArg_ParseTuple(arguments, "O&y*n", qp_to_model, &model, &output, &count))
		return NULL;

	const struct qplug_model_info *info = qplug_model_info(model);
	const size_t wanted = room_for(count, info->outputs);
	struct qplug_score *top = PyMem_Calloc(wanted + 1, sizeof *top);
	if (!top)
		PyErr_NoMemory();
	else if ((size_t)output.len != info->outputs[0].bytes)
		PyErr_BadArgument();
	else
		result = qp_list(qplug_top(info, output.buf, top, wanted), qp_score_fields, top);
	PyMem_Free(top);
	PyBuffer_Release(&output);
	return result;
}

/* Holds one sample of each of the model's outputs. */
static bool hold_outputs(struct qp_arrays *outputs, PyObject *arrays,
                         const struct qplug_model_info *info)
{
	if (!qp_arrays_hold(outputs, arrays, false))
		return false;

	bool fits = outputs->count == info->output_count;

	for (size_t i = 0; fits && i < outputs->count; i++)
		fits = outputs->buffers[i].bytes == info->outputs[i].bytes;
	if (!fits) {
		qp_arrays_release(outputs);
		PyErr_BadArgument();
	}
	return fits;
}

static PyObject *decode(const struct qplug_model_info *info, const struct qp_arrays *outputs,
                        size_t output, Py_ssize_t count, struct qplug_findings findings)
{
	if (output >= info->output_count) {
		PyErr_BadArgument();
		return NULL;
	}
	findings.capacity = room_for(count, &info->outputs[output]);
	findings.scores = PyMem_Calloc(findings.capacity + 1, sizeof *findings.scores);
	if (!findings.scores)
		return PyErr_NoMemory();
	qplug_decode(info, outputs->buffers, output, &findings);

	PyObject *result =
		Py_BuildValue("Nnn", qp_list(findings.count, qp_score_fields, findings.scores),
	                      (Py_ssize_t)findings.passed, (Py_ssize_t)findings.tied);
	PyMem_Free(findings.scores);
	return result;
}

QP_FUNCTION(model_decode)
{
	struct qplug_findings findings = { 0 };
	struct qplug_model *model;
	struct qp_arrays outputs;
	Py_ssize_t output, count;
	PyObject *arrays;

	if (!PyArg_ParseTuple(arguments, "O&OnnO&", qp_to_model, &model, &arrays, &output, &count,
	                      qp_to_threshold, &findings.threshold) ||
	    !hold_outputs(&outputs, arrays, qplug_model_info(model)))
		return NULL;

	PyObject *result =
		decode(qplug_model_info(model), &outputs, (size_t)output, count, findings);
	qp_arrays_release(&outputs);
	return result;
}

QP_FUNCTION(model_boxes)
{
	struct qplug_findings wishes = { 0 };
	struct qplug_model *model;
	struct qp_arrays outputs;
	PyObject *arrays;

	if (!PyArg_ParseTuple(arguments, "O&OO&(II)", qp_to_model, &model, &arrays, qp_to_threshold,
	                      &wishes.threshold, &wishes.width, &wishes.height) ||
	    !hold_outputs(&outputs, arrays, qplug_model_info(model)))
		return NULL;

	PyObject *result = qp_boxes(qplug_model_info(model), outputs.buffers, wishes);
	qp_arrays_release(&outputs);
	return result;
}

PyMethodDef qp_model_functions[] = {
	{ "model_load", model_load, METH_VARARGS, NULL },
	{ "model_info", model_info, METH_VARARGS, NULL },
	{ "model_run", model_run, METH_VARARGS, NULL },
	{ "model_prepare", model_prepare, METH_VARARGS, NULL },
	{ "model_top", model_top, METH_VARARGS, NULL },
	{ "model_decode", model_decode, METH_VARARGS, NULL },
	{ "model_boxes", model_boxes, METH_VARARGS, NULL },
	{ "stream_open", stream_open, METH_VARARGS, NULL },
	{ "stream_reset", stream_reset, METH_VARARGS, NULL },
	{ 0 },
};
