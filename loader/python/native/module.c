#include "loader/python/native/native.h"

static PyObject *error_class;

PyObject *qp_str(const char *text)
{
	if (!text)
		Py_RETURN_NONE;
	return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *qp_raise(const struct qplug_error *error)
{
	PyObject *message = qp_str(error->message);

	if (message)
		PyErr_SetObject(error_class, message);
	Py_XDECREF(message);
	return NULL;
}

PyObject *qp_none_or_raise(enum qplug_status status, const struct qplug_error *error)
{
	return status ? qp_raise(error) : Py_NewRef(Py_None);
}

void qp_keep_line(void *error, const char *line)
{
	struct qplug_error *kept = error;

	snprintf(kept->message, sizeof kept->message, "%s", line);
}

PyObject *qp_list(size_t count, PyObject *(*item)(const void *context, size_t index),
                  const void *context)
{
	PyObject *list = PyList_New((Py_ssize_t)count);

	for (size_t i = 0; list && i < count; i++) {
		PyObject *value = item(context, i);

		if (value)
			PyList_SET_ITEM(list, i, value);
		else
			Py_CLEAR(list);
	}
	return list;
}

void qp_append(PyObject **list, PyObject *item)
{
	if (!item || PyList_Append(*list, item))
		Py_CLEAR(*list);
	Py_XDECREF(item);
}

bool qp_arrays_hold(struct qp_arrays *arrays, PyObject *sequence, bool writable)
{
	const Py_ssize_t count = PySequence_Size(sequence);

	arrays->count = 0;
	if (count > QPLUG_ABI_MAX_BINDINGS) {
		PyErr_Format(error_class, "%zd arrays were given; the limit is %d", count,
		             QPLUG_ABI_MAX_BINDINGS);
		return false;
	}
	for (Py_ssize_t i = 0; i < count; i++) {
		Py_buffer *view = &arrays->views[i];
		PyObject *array = PySequence_GetItem(sequence, i);
		const bool held =
			array &&
			!PyObject_GetBuffer(array, view, writable ? PyBUF_WRITABLE : PyBUF_SIMPLE);

		Py_XDECREF(array);
		if (!held) {
			qp_arrays_release(arrays);
			return false;
		}
		arrays->buffers[arrays->count++] = (struct qplug_buffer){ view->buf, view->len };
	}
	return count >= 0;
}

void qp_arrays_release(struct qp_arrays *arrays)
{
	while (arrays->count)
		PyBuffer_Release(&arrays->views[--arrays->count]);
}

struct qplug_io qp_io(const struct qp_arrays *inputs, const struct qp_arrays *outputs)
{
	return (struct qplug_io){ inputs->buffers, inputs->count, outputs->buffers,
		                  outputs->count };
}

bool qp_pixels_hold(PyObject *array, Py_buffer *view, struct qplug_pixels *pixels)
{
	if (PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS))
		return false;
	if (view->ndim != 3 || view->itemsize != 1 ||
	    (size_t)(view->shape[0] | view->shape[1] | view->shape[2]) > UINT32_MAX) {
		PyBuffer_Release(view);
		PyErr_SetString(error_class,
		                "one picture is (height, width) or (height, width, channels)");
		return false;
	}
	*pixels = (struct qplug_pixels){ .data = view->buf,
		                         .height = view->shape[0],
		                         .width = view->shape[1],
		                         .channels = view->shape[2] };
	return true;
}

int qp_from_capsule(PyObject *capsule, const char *name, void *handle)
{
	void *pointer = PyCapsule_GetPointer(capsule, name);

	memcpy(handle, &pointer, sizeof pointer);
	return pointer != NULL;
}

int qp_to_options(PyObject *tuple, void *options)
{
	struct qplug_options *load = options;
	int threads, timeout_ms;

	if (!PyArg_ParseTuple(tuple, "zii", &load->isa, &threads, &timeout_ms))
		return 0;
	if (threads < 1 || timeout_ms < 0) {
		PyErr_SetString(error_class,
		                "threads must be at least 1, and a timeout not negative");
		return 0;
	}
	load->threads = threads;
	load->timeout_ms = timeout_ms;
	return 1;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "qplug._native",
		                                 .m_size = -1 };
	PyObject *module = PyModule_Create(&definition);

	if (!module)
		return NULL;
	error_class = PyErr_NewExceptionWithDoc(
		"qplug.Error", "Whatever qplug refuses or fails to do, with the reason.", NULL,
		NULL);
	if (PyModule_AddObjectRef(module, "Error", error_class) ||
	    PyModule_AddStringConstant(module, "VERSION", qplug_version()) ||
	    PyModule_AddIntConstant(module, "BINDING_ALIGNMENT", QPLUG_ABI_BINDING_ALIGNMENT) ||
	    PyModule_AddFunctions(module, qp_bound_functions) ||
	    PyModule_AddFunctions(module, qp_library_functions) ||
	    PyModule_AddFunctions(module, qp_media_functions) ||
	    PyModule_AddFunctions(module, qp_model_functions) ||
	    PyModule_AddFunctions(module, qp_slot_functions) ||
	    PyModule_AddFunctions(module, qp_sound_functions) ||
	    PyModule_AddFunctions(module, qp_tally_functions))
		Py_CLEAR(module);
	return module;
}
