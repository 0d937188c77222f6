/*
 * qplug._native: the C libraries' calls, one for one. Handles are capsules, which close when the
 * last reference goes, so none can close under a call. Arrays come in through the buffer protocol.
 */
#ifndef QP_PYTHON_NATIVE_H
#define QP_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <qplug/data.h>

/* Evaluates a call that may take long, while other Python threads run. */
#define QP_WITHOUT_GIL(status, call)                                                               \
	do {                                                                                       \
		PyThreadState *thread = PyEval_SaveThread();                                       \
		(status) = (call);                                                                 \
		PyEval_RestoreThread(thread);                                                      \
	} while (0)

/* The start of a function that takes its arguments as a tuple. */
#define QP_FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)

extern PyMethodDef qp_bound_functions[];
extern PyMethodDef qp_library_functions[];
extern PyMethodDef qp_media_functions[];
extern PyMethodDef qp_model_functions[];
extern PyMethodDef qp_slot_functions[];
extern PyMethodDef qp_sound_functions[];
extern PyMethodDef qp_tally_functions[];

/* Raises qplug.Error, and returns NULL. */
PyObject *qp_raise(const struct qplug_error *error);
/* None, or qp_raise(). */
PyObject *qp_none_or_raise(enum qplug_status status, const struct qplug_error *error);
/* For a struct qplug_log: keeps the last line as the message of a struct qplug_error. */
void qp_keep_line(void *error, const char *line);
/* Any bytes, or None for NULL. */
PyObject *qp_str(const char *text);

/* A list of item(context, 0) to item(context, count - 1). */
PyObject *qp_list(size_t count, PyObject *(*item)(const void *context, size_t index),
                  const void *context);
/* Takes the item over. If that is NULL or cannot be added, clears the list. */
void qp_append(PyObject **list, PyObject *item);

/* The fields of qplug.Tensor and of qplug.Score, for qp_list() over an array. */
PyObject *qp_tensor_fields(const void *tensors, size_t index);
PyObject *qp_score_fields(const void *scores, size_t index);

/* Those of qplug.Box, for each box in the main output. `wishes` has the size and threshold. */
PyObject *qp_boxes(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                   struct qplug_findings wishes);

/* Contiguous arrays, held so that they cannot move. */
struct qp_arrays {
	size_t count;
	struct qplug_buffer buffers[QPLUG_ABI_MAX_BINDINGS];
	Py_buffer views[QPLUG_ABI_MAX_BINDINGS];
};

/* On failure, raises and holds nothing. */
bool qp_arrays_hold(struct qp_arrays *arrays, PyObject *sequence, bool writable);
void qp_arrays_release(struct qp_arrays *arrays);
struct qplug_io qp_io(const struct qp_arrays *inputs, const struct qp_arrays *outputs);
/* An array of bytes, height by width by channels. The caller releases the view. */
bool qp_pixels_hold(PyObject *array, Py_buffer *view, struct qplug_pixels *pixels);

/* Converters for PyArg_ParseTuple's "O&". */
int qp_to_file(PyObject *capsule, void *file);
int qp_to_threshold(PyObject *score, void *result);
int qp_to_listener(PyObject *capsule, void *listener);
int qp_to_model(PyObject *capsule, void *model);
/* Fills `isa`, `threads` and `timeout_ms` of a struct qplug_options from a tuple of the three. */
int qp_to_options(PyObject *tuple, void *options);
int qp_from_capsule(PyObject *capsule, const char *name, void *handle);

#endif
