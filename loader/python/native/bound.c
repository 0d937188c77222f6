/* A stream bound to the arrays that it always reads and writes, which makes a call cheap. */
#include "loader/python/native/native.h"

#define BOUND_CAPSULE "qplug.bound"

struct bound {
	struct qplug_stream *stream;
	struct qp_arrays inputs, outputs;
	struct qplug_io io;
	/* Guarded by the GIL. Calls that overlapped would tear the state. */
	bool running;
};

static void free_bound(struct bound *bound)
{
	qplug_stream_close(bound->stream);
	qp_arrays_release(&bound->inputs);
	qp_arrays_release(&bound->outputs);
	PyMem_Free(bound);
}

static void close_bound(PyObject *capsule)
{
	free_bound(PyCapsule_GetPointer(capsule, BOUND_CAPSULE));
}

static struct bound *idle_bound(PyObject *capsule)
{
	struct bound *bound = PyCapsule_GetPointer(capsule, BOUND_CAPSULE);

	if (!bound || !bound->running)
		return bound;
	PyErr_SetString(PyExc_RuntimeError,
	                "another thread is running this interpreter; give each thread its own");
	return NULL;
}

QP_FUNCTION(bound_open)
{
	PyObject *inputs, *outputs, *capsule = NULL;
	struct qplug_model *model;
	struct qplug_error error;

	if (!PyArg_ParseTuple(arguments, "O&OO", qp_to_model, &model, &inputs, &outputs))
		return NULL;

	struct bound *bound = PyMem_Calloc(1, sizeof *bound);

	if (!bound)
		return PyErr_NoMemory();
	if (qplug_stream_open(model, &bound->stream, &error))
		qp_raise(&error);
	else if (qp_arrays_hold(&bound->inputs, inputs, false) &&
	         qp_arrays_hold(&bound->outputs, outputs, true))
		capsule = PyCapsule_New(bound, BOUND_CAPSULE, close_bound);
	bound->io = qp_io(&bound->inputs, &bound->outputs);
	if (!capsule)
		free_bound(bound);
	return capsule;
}

static PyObject *bound_run(PyObject *Py_UNUSED(module), PyObject *capsule)
{
	struct bound *bound = idle_bound(capsule);
	struct qplug_error error;
	enum qplug_status status;

	if (!bound)
		return NULL;
	bound->running = true;
	QP_WITHOUT_GIL(status, qplug_stream_run(bound->stream, &bound->io, &error));
	bound->running = false;
	return qp_none_or_raise(status, &error);
}

static PyObject *bound_reset(PyObject *Py_UNUSED(module), PyObject *capsule)
{
	struct bound *bound = idle_bound(capsule);
	struct qplug_error error;

	return bound ? qp_none_or_raise(qplug_stream_reset(bound->stream, &error), &error) : NULL;
}

struct trace {
	const struct qplug_stage *stages;
	PyObject *tensors;
};

static bool keep_tensors(void *context, size_t index, uint64_t Py_UNUSED(nanoseconds),
                         const void *const *data)
{
	struct trace *trace = context;
	const struct qplug_stage *stage = &trace->stages[index];

	for (size_t i = 0; data && trace->tensors && i < stage->tensor_count; i++) {
		const struct qplug_stage_tensor *written = &stage->tensors[i];

		if (written->index >= 0)
			qp_append(&trace->tensors,
			          Py_BuildValue("isy#", (int)written->index,
			                        qplug_type_name(written->tensor.type), data[i],
			                        (Py_ssize_t)written->tensor.bytes));
	}
	return trace->tensors != NULL;
}

/* Runs a staged plugin, with the GIL. Gives (index, type, bytes) for each tensor of the model's. */
static PyObject *bound_trace(PyObject *Py_UNUSED(module), PyObject *capsule)
{
	struct bound *bound = idle_bound(capsule);
	struct qplug_error error;

	if (!bound)
		return NULL;

	struct trace trace = { qplug_model_info(qplug_stream_model(bound->stream))->stages,
		               PyList_New(0) };

	bound->running = true;
	if (trace.tensors &&
	    qplug_stream_trace(bound->stream, &bound->io, keep_tensors, &trace, &error)) {
		Py_CLEAR(trace.tensors);
		qp_raise(&error);
	}
	bound->running = false;
	return trace.tensors;
}

PyMethodDef qp_bound_functions[] = {
	{ "bound_open", bound_open, METH_VARARGS, NULL },
	{ "bound_run", bound_run, METH_O, NULL },
	{ "bound_reset", bound_reset, METH_O, NULL },
	{ "bound_trace", bound_trace, METH_O, NULL },
	{ 0 },
};
