/* Files, and libraries of any origin. */
#include "loader/python/native/native.h"

#define FILE_CAPSULE "qplug.file"
#define LIBRARY_CAPSULE "qplug.library"

int qp_to_file(PyObject *capsule, void *file)
{
	return qp_from_capsule(capsule, FILE_CAPSULE, file);
}

static int to_library(PyObject *capsule, void *library)
{
	return qp_from_capsule(capsule, LIBRARY_CAPSULE, library);
}

static void close_file(PyObject *capsule)
{
	qplug_file_close(PyCapsule_GetPointer(capsule, FILE_CAPSULE));
}

static void close_library(PyObject *capsule)
{
	qplug_library_close(PyCapsule_GetPointer(capsule, LIBRARY_CAPSULE));
}

QP_FUNCTION(file_open)
{
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_file *file;
	const char *name, *content;
	Py_ssize_t size;

	if (!PyArg_ParseTuple(arguments, "yz#", &name, &content, &size))
		return NULL;
	QP_WITHOUT_GIL(status, content ? qplug_file_from_memory(name, content, size, &file, &error)
	                               : qplug_file_open(name, &file, &error));
	return status ? qp_raise(&error) : PyCapsule_New(file, FILE_CAPSULE, close_file);
}

QP_FUNCTION(file_content)
{
	Py_ssize_t most_bytes = PY_SSIZE_T_MAX;
	struct qplug_file *file;

	if (!PyArg_ParseTuple(arguments, "O&|n", qp_to_file, &file, &most_bytes))
		return NULL;
	return PyBytes_FromStringAndSize(qplug_file_bytes(file),
	                                 Py_MIN((Py_ssize_t)qplug_file_size(file), most_bytes));
}

QP_FUNCTION(file_sha256)
{
	struct qplug_file *file;

	if (!PyArg_ParseTuple(arguments, "O&", qp_to_file, &file))
		return NULL;
	return qp_str(qplug_file_sha256(file));
}

/* The tuple lends the names and signatures. The caller frees the result. */
static struct qplug_import *read_imports(PyObject *tuple)
{
	struct qplug_import *imports = PyMem_Calloc(PyTuple_GET_SIZE(tuple) + 1, sizeof *imports);

	if (!imports)
		PyErr_NoMemory();
	for (Py_ssize_t i = 0; imports && i < PyTuple_GET_SIZE(tuple); i++) {
		unsigned long long address;

		if (!PyArg_ParseTuple(PyTuple_GET_ITEM(tuple, i), "ssK", &imports[i].name,
		                      &imports[i].signature, &address)) {
			PyMem_Free(imports);
			return NULL;
		}
		imports[i].function = (void (*)(void))(uintptr_t)address;
	}
	return imports;
}

/* Constants come as the bytes of 32-bit words, which a bytes object keeps aligned. */
QP_FUNCTION(library_load)
{
	struct qplug_options options = { 0 };
	struct qplug_library *library;
	struct qplug_error error;
	enum qplug_status status;
	struct qplug_file *file;
	Py_ssize_t constant_bytes;
	PyObject *tuple;

	if (!PyArg_ParseTuple(arguments, "O&O&y#O!", qp_to_file, &file, qp_to_options, &options,
	                      &options.constants, &constant_bytes, &PyTuple_Type, &tuple))
		return NULL;

	struct qplug_import *imports = read_imports(tuple);
	if (!imports)
		return NULL;
	options.constant_count = constant_bytes / sizeof(uint32_t);
	options.imports = imports;
	options.import_count = PyTuple_GET_SIZE(tuple);
	QP_WITHOUT_GIL(status, qplug_library_load(file, &options, &library, &error));
	PyMem_Free(imports);
	return status ? qp_raise(&error) : PyCapsule_New(library, LIBRARY_CAPSULE, close_library);
}

static PyObject *export_name(const void *exports, size_t index)
{
	return qp_str(((const struct qplug_export *)exports)[index].name);
}

QP_FUNCTION(library_exports)
{
	struct qplug_library *library;

	if (!PyArg_ParseTuple(arguments, "O&", to_library, &library))
		return NULL;

	const struct qplug_library_info *info = qplug_library_info(library);
	return qp_list(info->export_count, export_name, info->exports);
}

QP_FUNCTION(library_find)
{
	struct qplug_library *library;
	struct qplug_error error;
	const char *name;
	size_t ordinal;

	if (!PyArg_ParseTuple(arguments, "O&s", to_library, &library, &name))
		return NULL;
	if (qplug_library_find(library, name, &ordinal, &error))
		return qp_raise(&error);
	return PyLong_FromSize_t(ordinal);
}

QP_FUNCTION(library_dispatch)
{
	struct qplug_dispatch dispatch = { 0 };
	struct qplug_library *library;
	Py_ssize_t ordinal, constant_bytes;
	struct qp_arrays bindings;
	struct qplug_error error;
	enum qplug_status status;
	PyObject *arrays;

	if (!PyArg_ParseTuple(arguments, "O&nOy#(III)", to_library, &library, &ordinal, &arrays,
	                      &dispatch.constants, &constant_bytes, &dispatch.workgroups[0],
	                      &dispatch.workgroups[1], &dispatch.workgroups[2]) ||
	    !qp_arrays_hold(&bindings, arrays, true))
		return NULL;
	dispatch.ordinal = ordinal;
	dispatch.constant_count = constant_bytes / sizeof(uint32_t);
	dispatch.bindings = bindings.buffers;
	dispatch.binding_count = bindings.count;
	QP_WITHOUT_GIL(status, qplug_library_dispatch(library, &dispatch, &error));
	qp_arrays_release(&bindings);
	return qp_none_or_raise(status, &error);
}

PyMethodDef qp_library_functions[] = {
	{ "file_open", file_open, METH_VARARGS, NULL },
	{ "file_content", file_content, METH_VARARGS, NULL },
	{ "file_sha256", file_sha256, METH_VARARGS, NULL },
	{ "library_load", library_load, METH_VARARGS, NULL },
	{ "library_exports", library_exports, METH_VARARGS, NULL },
	{ "library_find", library_find, METH_VARARGS, NULL },
	{ "library_dispatch", library_dispatch, METH_VARARGS, NULL },
	{ 0 },
};
